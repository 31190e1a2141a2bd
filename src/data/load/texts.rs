//! Reads all the texts for training.

use std::path::Path;

use super::readable::{Found, Payload, Readable, Stream};
use super::refusals::refuse_image_size;
use super::roles::Roles;
use super::streams::{TextColumns, TextStream, open_table};
use super::training_labels::label_examples;
use super::{ReadOptions, ReaderOptions, clues, originals};
use crate::Result;
use crate::data::columns::Survey;
use crate::data::dataset::{Clues, Dataset, Examples, Input, Purpose, Schema, Skipped, Task, Texts};
use crate::data::formats::{FASTTEXT_COLUMNS, Folder, Format, NumberedColumns, added_ids, is_fasttext};
use crate::data::io::Source;
use crate::data::labels::{Ids, RawLabels, folder_labels, report_unused_labels};
use crate::data::strings::{list, quote};
use crate::notices::note;
use crate::settings::{IGNORE, LABELS, TARGET, TEXT};

/// This many texts are checked for being the names of files.
const FILE_NAME_SAMPLE: usize = 20;

/// The field of a request's row that holds its text, for a model that was trained on files.
const USUAL_FIELD: &str = "text";

impl Readable for Texts {
    fn is_in(&self, Found { source, format, folder, options }: &Found) -> bool {
        let has_column = || options.text.is_some() || options.model_input().and_then(Input::text_column).is_some();
        match folder {
            Some(folder) => folder.is_of_texts(),
            None => matches!(format, Format::Table(_)) && (has_column() || is_fasttext(source).unwrap_or(false)),
        }
    }

    fn load(&self, Found { source, folder, options, .. }: Found) -> Result<Dataset> {
        if options.image_size.is_some() {
            return refuse_image_size(source);
        } else if let Some(folder) = folder {
            return load_text_folder(folder, options);
        }
        match options.text.as_ref().or(options.model_input().and_then(Input::text_column)) {
            Some(column) if !is_fasttext(source)? => load_text_table(source, column, options),
            _ => load_fasttext(source, options),
        }
    }

    fn stream(&self, source: &Source, schema: &Schema, options: &ReaderOptions) -> Result<Box<dyn Stream>> {
        let columns = TextColumns {
            named: options.text.as_deref(),
            trained: schema.input.text_column().map(String::as_str),
            id: schema.id.as_deref(),
            target: schema.target.as_deref(),
        };
        match TextStream::open(source, &options.table_options(schema), columns)? {
            texts if texts.count() == 0 => source.refuse("there is a header but no rows; export it again"),
            texts => Ok(Box::new(texts)),
        }
    }

    fn own_files(&self, folder: Folder) -> Option<Result<Folder>> {
        Some(folder.into_texts())
    }

    fn payload<'a>(&self, input: &'a Input) -> Payload<'a> {
        Payload::Strings(input.text_column().map_or(USUAL_FIELD, String::as_str))
    }
}

fn load_fasttext(source: &Source, options: &ReadOptions) -> Result<Dataset> {
    let [label, text] = FASTTEXT_COLUMNS;
    note!("fasttext_format", format!("{source}: read in fastText's format, as the columns {label} and {text}"));
    let target = options.target.clone().or(Some(label.into()));
    let task = options.task.or(options.like.is_none().then_some(Task::Classification));
    load_text_table(source, options.text.as_deref().unwrap_or(text), &ReadOptions { target, task, ..options.clone() })
}

/// Reads a folder in which each `.txt` file is one text.
fn load_text_folder(folder: Folder, options: &ReadOptions) -> Result<Dataset> {
    let source = &folder.source.clone();
    let folder = folder.into_texts()?;
    let added = open_unlabeled(options, None, TextColumns::default())?;
    let mut ids = folder.ids();
    for (stream, source) in added.iter().zip(&options.unlabeled) {
        ids.extend(added_ids(source, stream.folder(), stream.count()));
    }
    let originals = originals::of_text_files(&folder, &added);
    let needs_labels = options.purpose == Purpose::Training && !options.lists_classes();
    let raw = folder_labels(&folder, &ids, originals, &options.label_files(), needs_labels)?;
    let mut streams = Vec::from_iter([TextStream::of_folder(folder)].into_iter().chain(added));
    let (texts, is_read) = read_all(source, &mut streams, options)?;
    if let Some(folder) = streams[0].folder() {
        report_unused_labels(folder, &raw, &is_read, &options.labels);
    }
    let folders = streams.iter().filter_map(TextStream::folder);
    label_examples(source, Examples::Texts(texts), raw, Some(ids), &is_read, folders, options)
}

/// Reads the texts in a table's column `name`. No other column becomes an input.
fn load_text_table(source: &Source, name: &str, options: &ReadOptions) -> Result<Dataset> {
    let named = TextColumns { named: Some(name), target: options.target.as_deref(), ..Default::default() };
    let (table, column) = open_table(source, &options.table_options(), named, &Roles::names(options))?;
    let roles = Roles::find(&table, options)?;
    let name = table.header[column].clone();
    if roles.target == Some(column) || options.ignore.iter().any(|ignored| table.find(ignored) == Some(column)) {
        let problem = format!("the column {} is given to {TEXT} and to {TARGET} or {IGNORE}", quote(&name));
        return table.refuse(format!("{problem}; give it one role"));
    }
    let unused = table.header.iter().enumerate().filter(|&(i, _)| i != column && !roles.taken.contains(&i));
    let unused = Vec::from_iter(unused.map(|(_, name)| name).filter(|name| !name.is_empty()));
    let reason = "not the column of texts";
    let left_out = unused.iter().map(|&name| Skipped { name: name.clone(), reason: reason.into() }).collect();
    if !unused.is_empty() {
        note!(
            "columns_left_out",
            format!("only the column {} is learned from; left out {}", quote(&name), list(&unused))
        );
    }

    let order = roles.order.map(|position| &table.header[position]);
    let clue_names =
        Vec::from_iter(order.into_iter().chain(unused.into_iter().filter(|&it| Some(it) != order)).cloned());

    let survey = Survey::to_hold(table.clone())?.require_rows()?;
    let order = clues::order_choice(&survey, &roles)?;
    let own = TextStream::of_table(survey, column, None)?;
    let added = open_unlabeled(options, roles.numbered, TextColumns { trained: Some(&name), ..Default::default() })?;
    let mut streams = Vec::from_iter([own].into_iter().chain(added));
    let mut raw = RawLabels::of_target(streams.iter().map(TextStream::count).sum(), streams[0].survey(), roles.target)?;
    let ids = roles.id_name.as_ref().map(|id| cells(&streams, id)).transpose()?;
    let originals = originals::of_text_table(&streams, &table, column, &roles);
    options.label_files().add_to(&mut raw, streams[0].count(), &Ids::column(ids.as_deref()), originals)?;

    let (texts, is_read) = read_all(source, &mut streams, options)?;
    refuse_file_names(source, &name, &texts)?;
    let folders = streams.iter().filter_map(TextStream::folder);
    let mut data = label_examples(source, Examples::Texts(texts), raw, ids, &is_read, folders, options)?;
    let read_cells = |name: &str| {
        let all = cells(&streams, name)?.into_iter().zip(&is_read);
        Ok(all.filter_map(|(cell, is_read)| is_read.then_some(cell)).collect())
    };
    data.groups = roles.groups(data.groups, read_cells)?;
    data.origin.left_out = left_out;
    if options.purpose != Purpose::Suggesting {
        let parts = Vec::from_iter(streams.iter().map(|stream| (stream.survey(), stream.count())));
        let columns = clues::read(&Vec::from_iter(&clue_names), &parts)?;
        let readable = Vec::from_iter((0..is_read.len()).filter(|&example| is_read[example]));
        data.clues = Clues { order, columns, ..Clues::default() }.select(&readable);
    }
    data.schema = roles.into_schema(Input::Text { column: Some(name) }, data.schema.classes, data.schema.style);
    Ok(data)
}

/// Refuses a column of file names. A model would learn the folders in their paths, and score perfectly.
fn refuse_file_names(source: &Source, column: &str, texts: &Texts) -> Result<()> {
    let beside_table = source.file_path().and_then(Path::parent).unwrap_or(Path::new(""));
    let sample = Vec::from_iter(texts.iter().step_by(texts.len().div_ceil(FILE_NAME_SAMPLE).max(1)));
    let is_file = |text: &&&str| Path::new(text).is_file() || beside_table.join(text).is_file();
    let files = Vec::from_iter(sample.iter().filter(is_file));
    if 2 * files.len() <= sample.len() {
        return Ok(());
    }
    let problem =
        format!("the column {} holds the names of files, such as {}, and no texts", quote(column), quote(files[0]));
    source.refuse(format!(
        "{problem}; for images or .txt files, give their folder as the data, and this table as {LABELS}"
    ))
}

fn open_unlabeled(
    options: &ReadOptions,
    numbered: Option<NumberedColumns>,
    columns: TextColumns,
) -> Result<Vec<TextStream>> {
    options.unlabeled.iter().map(|more| TextStream::open(more, &options.unlabeled_options(numbered), columns)).collect()
}

/// The cells of the named column in all streams. They are blank for a folder, and for a table that lacks the column.
fn cells(streams: &[TextStream], name: &str) -> Result<Vec<String>> {
    let mut cells = Vec::new();
    for stream in streams {
        let blank = || Ok(vec![String::new(); stream.count()]);
        cells.extend(stream.survey().map_or_else(blank, |survey| survey.table.cells(name))?);
    }
    Ok(cells)
}

/// Reads all streams to their ends. It returns the readable texts, and for every example whether it was readable.
fn read_all(source: &Source, streams: &mut [TextStream], options: &ReadOptions) -> Result<(Texts, Vec<bool>)> {
    let mut texts = Texts::default();
    let mut is_read = Vec::new();
    let total = streams.iter().map(TextStream::count).sum();
    for stream in streams {
        let end = is_read.len() + stream.count();
        while is_read.len() < end {
            let chunk = stream.read(end - is_read.len())?;
            let Some(own) = chunk.examples.get::<Texts>().filter(|own| !own.is_empty()) else {
                return source.refuse("the data changed while it was being read; run again");
            };
            let readable = own.iter().zip(&chunk.unreadable).filter(|&(_, &unreadable)| !unreadable);
            readable.for_each(|(text, _)| texts.push(text));
            is_read.extend(chunk.unreadable.iter().map(|lost| !lost));
            options.report_progress(is_read.len(), total)?;
        }
        stream.folder().map_or(Ok(()), Folder::report_skipped)?;
    }
    if texts.bytes() == 0 {
        return source.refuse("every text is empty; check that it is the right column or folder");
    }
    Ok((texts, is_read))
}
