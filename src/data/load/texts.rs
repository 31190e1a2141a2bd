//! Reads all the texts for training.

use std::slice;

use super::roles::Roles;
use super::streams::{TextColumns, TextStream, open_table};
use super::{Purpose, ReadOptions, column_texts, number_groups, visible_labels};
use crate::Result;
use crate::data::columns::Survey;
use crate::data::dataset::{Dataset, Examples, Input, Origin, Schema, Skipped, Texts};
use crate::data::formats::{Folder, added_ids};
use crate::data::io::Source;
use crate::data::labels::{Ids, RawLabels};
use crate::data::strings::{list, quote};

pub fn load_text_folder(folder: Folder, options: &ReadOptions) -> Result<Dataset> {
    let source = &folder.source.clone();
    let folder = folder.into_texts()?;
    let added = open_unlabeled(options, TextColumns::default())?;
    let added_ids =
        added.iter().zip(&options.unlabeled).map(|(more, path)| added_ids(path, more.folder(), more.count()));
    let ids = Vec::from_iter(folder.ids().into_iter().chain(added_ids.flatten()));
    let mut raw = folder.labels(&ids, &options.labels, options.purpose == Purpose::Training)?;
    let mut streams = Vec::from_iter([TextStream::of_folder(folder)].into_iter().chain(added));
    let (texts, is_read) = read_all(source, &mut streams, options)?;
    if let Some(folder) = streams[0].folder() {
        folder.report_unused_labels(&raw, &is_read, &options.labels);
    }
    let origin = origin(Some(ids), &raw, &streams, &is_read);
    raw.retain(&is_read);
    let (labels, classes) = visible_labels(source, &raw, options, true)?;
    let schema = Schema::new(Input::Text { column: None }, classes);
    Ok(Dataset { schema, examples: Examples::Texts(texts), labels, groups: None, origin })
}

pub fn load_text_table(source: &Source, name: &str, options: &ReadOptions) -> Result<Dataset> {
    let named = TextColumns { named: Some(name), target: options.target.as_deref(), ..Default::default() };
    let (table, column) = open_table(source, options.sheet.as_deref(), named, &Roles::names(options))?;
    let roles = Roles::find(&table, options)?;
    let name = table.header[column].clone();
    if roles.target == Some(column) || options.ignore.iter().any(|ignored| table.find(ignored) == Some(column)) {
        let problem = format!("the column {} is given to --text and to --target or --ignore", quote(&name));
        return Err(table.error(format!("{problem}; give it one role")));
    }
    let unused = table.header.iter().enumerate().filter(|&(i, _)| i != column && !roles.taken.contains(&i));
    let unused = Vec::from_iter(unused.map(|(_, name)| name).filter(|name| !name.is_empty()));
    let left_out =
        unused.iter().map(|&name| Skipped { name: name.clone(), reason: "not the column of texts".into() }).collect();
    if !unused.is_empty() {
        log::info!("only the column {} is learned from; left out {}", quote(&name), list(&unused));
    }
    let [target, id, group] = [roles.target, roles.id, roles.group].map(|it| it.map(|it| table.header[it].clone()));

    let own = TextStream::of_table(Survey::new(table)?.require_rows()?, column, None)?;
    let added = open_unlabeled(options, TextColumns { trained: Some(&name), ..Default::default() })?;
    let mut streams = Vec::from_iter([own].into_iter().chain(added));
    let mut raw = RawLabels::blank(streams.iter().map(TextStream::count).sum());
    if let (Some(survey), Some(target)) = (streams[0].survey(), roles.target) {
        raw.add_target(survey, target)?;
    }
    let ids = id.as_ref().map(|id| cells(&streams, id)).transpose()?;
    raw.add_files(&options.labels, streams[0].count(), &Ids::column(ids.as_deref()))?;

    let (texts, is_read) = read_all(source, &mut streams, options)?;
    let origin = Origin { left_out, ..origin(ids, &raw, &streams, &is_read) };
    raw.retain(&is_read);
    let (labels, classes) = visible_labels(source, &raw, options, true)?;
    let groups = group.as_ref().map(|group| {
        let cells = cells(&streams, group)?.into_iter().zip(&is_read).filter(|&(_, &is_read)| is_read);
        Ok(number_groups(group, &cells.map(|(cell, _)| cell).collect::<Vec<_>>()))
    });
    let groups = groups.transpose()?;
    let schema = Schema { input: Input::Text { column: Some(name) }, target, classes, id, group, array_width: None };
    Ok(Dataset { schema, examples: Examples::Texts(texts), labels, groups, origin })
}

fn open_unlabeled(options: &ReadOptions, columns: TextColumns) -> Result<Vec<TextStream>> {
    options.unlabeled.iter().map(|more| TextStream::open(more, None, columns)).collect()
}

fn origin(ids: Option<Vec<String>>, raw: &RawLabels, streams: &[TextStream], is_read: &[bool]) -> Origin {
    Origin::new(ids, raw).without(is_read, streams.iter().filter_map(|stream| Some(stream.unreadable()?.1)))
}

/// One column's cells across all streams; blank where one lacks it.
fn cells(streams: &[TextStream], name: &str) -> Result<Vec<String>> {
    let mut cells = Vec::new();
    for stream in streams {
        cells.extend(match stream.survey() {
            Some(survey) => column_texts(slice::from_ref(survey), name)?,
            None => vec![String::new(); stream.count()],
        });
    }
    Ok(cells)
}

/// The texts that can be read, and for every example whether it is among them.
fn read_all(source: &Source, streams: &mut [TextStream], options: &ReadOptions) -> Result<(Texts, Vec<bool>)> {
    let (mut texts, mut is_read) = (Texts::default(), Vec::new());
    let total = streams.iter().map(TextStream::count).sum();
    for stream in streams {
        let end = is_read.len() + stream.count();
        while is_read.len() < end {
            let chunk = stream.read(end - is_read.len())?;
            if chunk.texts.is_empty() {
                return Err(source.error("the data changed while it was being read; run again"));
            }
            chunk
                .texts
                .iter()
                .zip(&chunk.unreadable)
                .filter(|(_, lost)| !**lost)
                .for_each(|(text, _)| texts.push(text));
            is_read.extend(chunk.unreadable.iter().map(|lost| !lost));
            options.progress.iter().try_for_each(|progress| progress.report(is_read.len(), total))?;
        }
        stream.unreadable().map_or(Ok(()), |(folder, unreadable)| unreadable.report_skipped(folder))?;
    }
    if texts.bytes() == 0 {
        return Err(source.error("every text is empty; check that it is the right column or folder"));
    }
    Ok((texts, is_read))
}
