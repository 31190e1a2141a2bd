//! Reads label files: arrays with one label per example, and tables that name each example by its id.

use super::raw::{Meaning, RawLabel};
use super::{EXACT_ID, Ids, RawLabels, exact_id};
use crate::data::columns::Survey;
use crate::data::formats::{Format, Table, TableName, idx, memory, npy};
use crate::data::io::Source;
use crate::data::strings::{quote, unescape_cell};
use crate::{Error, Result};

/// Adds the labels of `files`, which replace those of a target column. An array labels the first `own` examples in
/// order, and a table names examples by their `ids`. No example may get a label from these files twice.
pub fn add_label_files(raw: &mut RawLabels, files: &[Source], own: usize, ids: &Ids) -> Result<()> {
    let first_file = raw.lists.len();
    let mut replaced = Vec::new();
    for file in files {
        for (example, label) in read_file(raw, file, own, ids)? {
            if let Some(earlier) = &raw.labels[example] {
                let is_from_files = earlier.list >= first_file;
                let is_from_elsewhere = earlier.list != label.list;
                // What could not be measured in one round of labeling may be measured in another. So between two
                // files a mark like `NA` gives way to a real label, whichever comes first.
                let is_replaceable = is_from_elsewhere && earlier.meaning == Meaning::Missing;
                if is_from_files && !is_replaceable {
                    if is_from_elsewhere && label.meaning == Meaning::Missing {
                        continue;
                    }
                    let problem = format!("this id is already labeled in {}; keep one of the two", raw.place(earlier));
                    return Err(Error::input(format!("{}: {problem}", raw.place(&label))));
                } else if !is_replaceable && earlier.text != label.text {
                    replaced.push(raw.place(earlier));
                }
            }
            raw.labels[example] = Some(label);
        }
    }
    if let Some(first) = replaced.first() {
        log::warn!("--labels replaces {} of the target column's labels, the first in {first}", replaced.len());
    }
    Ok(())
}

/// Each label of one file, with the index of its example.
fn read_file(raw: &mut RawLabels, file: &Source, own: usize, ids: &Ids) -> Result<Vec<(usize, RawLabel)>> {
    let mismatch = |count| format!("it has {count} labels for {own} examples; give the file that goes with the data");
    let check_count = |count| if count == own { Ok(()) } else { file.refuse(mismatch(count)) };
    let (texts, are_classes) = match Format::of(file)? {
        Format::Idx => (idx::read_labels(file, check_count)?, true),
        Format::Npy => (npy::read_labels(file, check_count)?, false),
        Format::Labels => memory::read_labels(file, check_count)?,
        // Opening a folder or an image as a table gives the right refusal.
        Format::Table(_) | Format::Folder | Format::Image => return read_table(raw, file, ids),
    };
    raw.are_classes |= are_classes;
    let column = raw.add_list(TableName::new(file, "label"));
    Ok(texts.iter().enumerate().filter_map(|(i, text)| Some((i, column.read(text.trim(), i as u64 + 1)?))).collect())
}

fn read_table(raw: &mut RawLabels, file: &Source, ids: &Ids) -> Result<Vec<(usize, RawLabel)>> {
    const PURPOSE: &str = "(a label file has the columns id and label)";
    let table = Table::open(file, None, &["id", "file", "label"])?;
    // Where a folder's labels have both columns, `id` is the numbering of the tool that exported them.
    let file_column = table.find("file").filter(|_| matches!(ids, Ids::Paths { .. }) || table.find("id").is_none());
    let id_column = file_column.map_or_else(|| table.require("id", PURPOSE), Ok)?;
    let label_column = table.require("label", PURPOSE)?;
    let exact_column = table.find(EXACT_ID);
    raw.are_suggested |= table.find("score").is_some();
    let survey = Survey::new(table)?;
    let column = raw.add_column(&survey, label_column)?;
    let mut found = Vec::new();
    for row in survey.table.rows()? {
        let row = row?;
        let id = unescape_cell(row.get(id_column));
        let exact = exact_column.map_or("", |column| row.get(column));
        let bad_id = |why| Error::input(format!("{}: the id {} {why}", survey.table.name.at(row.line), quote(id)));
        let example = exact_id::find(ids, id, exact, raw.labels.len()).map_err(bad_id)?;
        found.extend(column.read(unescape_cell(row.get(label_column)), row.line).map(|label| (example, label)));
    }
    Ok(found)
}

/// The data's own column `id`, if it has one and a label file is a table. Where no id column was named, a label
/// file's ids are taken as row numbers, but the user may have meant the values of this column.
pub fn rival_id(table: &Table, label_files: &[Source]) -> Result<Option<usize>> {
    let formats = label_files.iter().map(Format::of).collect::<Result<Vec<_>>>()?;
    Ok(table.find("id").filter(|_| formats.iter().any(|format| matches!(format, Format::Table(_)))))
}
