//! Reads a whole data set for training.

mod images;
mod options;
mod reader;
mod roles;
mod streams;
mod texts;

use std::collections::{HashMap, HashSet};

use images::load_images;
pub use options::{KeepLabels, Progress, Purpose, ReadOptions, ReaderOptions, Task};
pub use reader::{Chunk, Reader};
use roles::Roles;
use streams::ImageStream;
use texts::{load_text_folder, load_text_table};

use crate::Result;
use crate::data::columns::{LeftOut, Survey, features, prune, require_columns, retain_columns};
use crate::data::dataset::{Column, Dataset, Examples, Input, Labels, Origin, Rows, Schema, Skipped, numbered_columns};
use crate::data::formats::{ArrayFile, Folder, ImageFile, Table};
use crate::data::io::{Format, Source};
use crate::data::labels::{Ids, RawLabels, target};
use crate::data::strings::{fold, list, quote};

const NO_IMAGES: &str = "its examples are not images; leave out --image-size";

/// Reads training data and works out its schema. Notes and warnings go to the [`log`] crate.
pub fn load(source: &Source, options: &ReadOptions) -> Result<Dataset> {
    let data = load_by_format(source, options)?;
    match options.model_input().filter(|input| !input.is_like(&data.schema.input)) {
        Some(input) => Err(source.error(format!("it gives {}, but the model reads {input}", data.schema.input))),
        None => Ok(data),
    }
}

fn load_by_format(source: &Source, options: &ReadOptions) -> Result<Dataset> {
    let of_model = if let Some(Input::Text { column }) = options.model_input() { column.as_ref() } else { None };
    match source.format()? {
        Format::Folder => load_folder(source, options),
        Format::Idx => load_idx(source, options),
        Format::Image => Err(source.error("it is a single image; give a folder that holds one folder per class")),
        _ if options.image_size.is_some() => Err(source.error(NO_IMAGES)),
        Format::Npy => load_array(source, options),
        Format::Text | Format::Workbook => match options.text.as_ref().or(of_model) {
            Some(column) => load_text_table(source, column, options),
            None => load_table(source, options),
        },
    }
}

fn load_folder(source: &Source, options: &ReadOptions) -> Result<Dataset> {
    if let Some(flag) = table_flag(options).or((!options.ignore.is_empty()).then_some("--ignore")) {
        let remedy = "leave it out, since a folder's labels are its folder names or come from --labels FILE";
        return Err(source.error(format!("{flag} is for tables; {remedy}")));
    }
    let folder = Folder::open(source)?;
    match (folder.is_of_texts(), folder.has_images()) {
        (true, _) if options.image_size.is_some() => Err(source.error(NO_IMAGES)),
        (true, _) => load_text_folder(folder, options),
        (false, true) => load_images(ImageStream::of(folder)?, options),
        (false, false) => Err(source.error("it holds no images and no .txt files; for a table, give the file itself")),
    }
}

fn load_idx(source: &Source, options: &ReadOptions) -> Result<Dataset> {
    let file = ImageFile::open(source)?;
    check_bare_options(source, options)?;
    if !options.ignore.is_empty() {
        return Err(source.error("images have no columns; leave out --ignore"));
    }
    load_images(ImageStream::Idx(file), options)
}

fn load_array(source: &Source, options: &ReadOptions) -> Result<Dataset> {
    let mut file = ArrayFile::open(source)?;
    check_bare_options(source, options)?;
    let (width, own) = (file.columns, file.rows);
    let mut rows = Rows { columns: width, values: Vec::new() };
    file.read(own, &mut rows.values)?;
    for more in &options.unlabeled {
        if more.format()? != Format::Npy {
            return Err(more.error(format!("it is not a .npy file; --unlabeled needs an array like {source}")));
        }
        let mut file = ArrayFile::open(more)?;
        if file.columns != width {
            return Err(
                more.error(format!("it has {} columns, but {source} has {width}; make them match", file.columns))
            );
        }
        file.read(file.rows, &mut rows.values)?;
    }
    let mut raw = RawLabels::blank(rows.len());
    raw.add_files(&options.labels, own, &Ids::Numbers)?;
    let (labels, classes) = visible_labels(source, &raw, options, false)?;

    let (mut columns, mut keep, mut left_out) = (numbered_columns(width), vec![true; width], LeftOut::default());
    if let Some(Input::Table(used)) = options.model_input() {
        let used: HashSet<_> = used.iter().map(|column| &column.name).collect();
        let same_width = options.like.as_ref().is_some_and(|schema| schema.array_width == Some(width));
        keep = columns.iter().map(|column| !same_width || used.contains(&column.name)).collect();
    }
    for name in &options.ignore {
        let unknown =
            || source.error(format!("there is no column {} for --ignore; count from 0 to {}", quote(name), width - 1));
        *name.trim().parse().ok().and_then(|i: usize| keep.get_mut(i)).ok_or_else(unknown)? = false;
    }
    retain_columns(&mut columns, &mut rows, &keep);
    if options.like.is_none() {
        prune(&mut columns, &mut rows, own, &labels, options.purpose, &mut left_out);
    }
    let origin = Origin { left_out: report(source, &columns, &left_out)?, ..Origin::new(None, &raw) };
    let schema = Schema { array_width: Some(width), ..Schema::new(Input::Table(columns), classes) };
    Ok(Dataset { schema, examples: Examples::Rows(rows), labels, groups: None, origin })
}

/// The first of the given flags that only a table can follow.
fn table_flag(options: &ReadOptions) -> Option<&'static str> {
    let ReadOptions { target, text, id, group, sheet, .. } = options;
    let flags = [("--target", target), ("--text", text), ("--id", id), ("--group", group), ("--sheet", sheet)];
    flags.into_iter().find(|(_, value)| value.is_some()).map(|(flag, _)| flag)
}

/// IDX and `.npy` files hold bare numbers: no named columns, and no labels.
fn check_bare_options(source: &Source, options: &ReadOptions) -> Result<()> {
    match table_flag(options) {
        Some(flag) => {
            Err(source.error(format!("{flag} is for tables; leave it out, and give labels with --labels FILE")))
        }
        None if options.labels.is_empty() && options.purpose == Purpose::Training => {
            Err(source.error("this format holds no labels; give them with --labels FILE"))
        }
        None => Ok(()),
    }
}

fn load_table(source: &Source, options: &ReadOptions) -> Result<Dataset> {
    let table = Table::open(source, options.sheet.as_deref(), &Roles::names(options))?;
    let Roles { target, id, group, taken } = Roles::find(&table, options)?;
    let name = |column: Option<usize>| column.map(|column| table.header[column].clone());
    let (target_name, id_name, group_name) = (name(target), name(id), name(group));

    let mut surveys = vec![Survey::new(table)?.require_rows()?];
    for more in &options.unlabeled {
        let expected: Vec<&str> = surveys[0].table.header.iter().map(String::as_str).collect();
        surveys.push(Survey::new(Table::open(more, None, &expected)?)?);
    }
    let own = surveys[0].rows;
    let mut raw = RawLabels::blank(surveys.iter().map(|survey| survey.rows).sum());
    if let Some(target) = target {
        raw.add_target(&surveys[0], target)?;
    }
    let ids = id_name.as_ref().map(|id| column_texts(&surveys, id)).transpose()?;
    raw.add_files(&options.labels, own, &Ids::column(ids.as_deref()))?;
    let (labels, classes) = visible_labels(source, &raw, options, false)?;
    let mut origin = Origin::new(ids, &raw);
    drop(raw);

    let mut left_out = LeftOut::default();
    let (columns, rows) = if let Some(Input::Table(columns)) = options.model_input() {
        (columns.clone(), features::read_like(&surveys, columns, &taken, &mut left_out)?)
    } else {
        let (mut columns, mut rows) = features::read(&surveys, &taken, &mut left_out)?;
        prune(&mut columns, &mut rows, own, &labels, options.purpose, &mut left_out);
        (columns, rows)
    };
    origin.left_out = report(source, &columns, &left_out)?;
    surveys[1..].iter().try_for_each(|survey| require_columns(&survey.table, &columns))?;
    let groups = group_name.as_ref().map(|name| Ok(number_groups(name, &column_texts(&surveys, name)?))).transpose()?;
    let schema = Schema {
        input: Input::Table(columns),
        target: target_name,
        classes,
        id: id_name,
        group: group_name,
        array_width: None,
    };
    Ok(Dataset { schema, examples: Examples::Rows(rows), labels, groups, origin })
}

/// None where there is no label, and none is needed.
pub fn task_of(source: &Source, raw: &RawLabels, options: &ReadOptions, needs_task: bool) -> Result<Option<Task>> {
    let has_task = options.purpose == Purpose::Training || !raw.is_blank();
    has_task.then(|| target::choose_task(source, raw, options.wanted_task(), needs_task)).transpose()
}

/// The labels that training may see, and the class names. Hidden labels go here, before any column is judged.
pub fn visible_labels(
    source: &Source,
    raw: &RawLabels,
    options: &ReadOptions,
    needs_task: bool,
) -> Result<(Labels, Option<Vec<String>>)> {
    let Some(task) = task_of(source, raw, options, needs_task)? else {
        return Ok((Labels::Values(vec![None; raw.labels.len()]), None));
    };
    let (mut labels, classes) = target::for_training(source, raw, task)?;
    if let Some(keep) = options.keep_labels {
        labels.keep(keep, options.seed)?;
    }
    let only = match (&labels, classes.as_deref()) {
        (Labels::Values(values), _) => {
            let first = values.iter().flatten().next();
            first.filter(|&first| values.iter().flatten().all(|value| value == first)).map(f64::to_string)
        }
        (_, Some([class])) => Some(quote(class)),
        _ => None,
    };
    if let Some(only) = only.filter(|_| options.purpose != Purpose::Suggesting) {
        return Err(source.error(format!("every label is {only}; label examples with at least two different values")));
    }
    Ok((labels, classes))
}

/// Notes the columns that were left out, or refuses the data if that was all of them.
fn report(source: &Source, columns: &[Column], left_out: &LeftOut) -> Result<Vec<Skipped>> {
    let notes = left_out.notes();
    if columns.is_empty() {
        let why: String = notes.iter().map(|note| format!(" ({note})")).collect();
        let remedy = match left_out.columns(features::FREE_TEXT) {
            [] => "add one of numbers, dates or categories".into(),
            [column] => format!("to learn from its words, pass --text {}", quote(column)),
            columns => format!("to learn from the words in one of {}, pass --text COLUMN", list(columns)),
        };
        return Err(source.error(format!("no column is left to learn from{why}; {remedy}")));
    }
    notes.iter().for_each(|note| log::info!("{note}"));
    Ok(left_out.skipped())
}

/// One column's cells across all tables; blank where a table lacks it.
pub fn column_texts(surveys: &[Survey], name: &str) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for Survey { table, .. } in surveys {
        let column = table.find(name);
        for row in table.rows()? {
            let row = row?;
            texts.push(column.map_or("", |column| row.get(column)).into());
        }
    }
    Ok(texts)
}

/// Numbers groups in order of appearance. Joining two spellings is safe here, whereas splitting a group leaks.
pub fn number_groups(column: &str, texts: &[String]) -> Vec<u32> {
    let blank = texts.iter().filter(|text| text.is_empty()).count();
    if blank > 0 {
        log::warn!("column {} is blank in {blank} rows, which count as one group", quote(column));
    }
    let mut groups = HashMap::new();
    let number = |text: &String| {
        let next = groups.len() as u32;
        *groups.entry(fold(text)).or_insert(next)
    };
    texts.iter().map(number).collect()
}
