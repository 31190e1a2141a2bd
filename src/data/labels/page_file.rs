//! The label file of `scant label`: an ordinary one, with a column that says how each example was picked.

use std::collections::HashSet;

use super::layout::GROUP;
use super::{EXACT_ID, Ids, exact_id};
use crate::data::dataset::{Dataset, Examples, Input};
use crate::data::formats::{Table, TableOptions};
use crate::data::io::Source;
use crate::data::strings::{escape_cell, fold, quote, unescape_cell};
use crate::{Error, Result};

pub const PICKED: &str = "picked";
const COLUMNS: [&str; 5] = ["id", "label", PICKED, GROUP, EXACT_ID];

/// Any of its texts may be blank.
#[derive(Default)]
pub struct PageRow {
    pub example: usize,
    pub label: String,
    pub picked: String,
    pub group: String,
}

/// Refuses a file with other columns, as writing it again would lose them.
pub fn read_page_file(file: &Source, data: &Dataset) -> Result<Vec<PageRow>> {
    let table = Table::open(file, &TableOptions::default(), &COLUMNS)?;
    let [id, label, picked, group, exact] = COLUMNS.map(|name| table.find(name));
    let is_foreign = |name: &String| !COLUMNS.contains(&fold(name).as_str());
    if id.is_none() || label.is_none() || table.header.iter().any(is_foreign) {
        return table.refuse(
            "`scant label` did not write it, and would replace it; pass it to --labels, and give -o another name",
        );
    }
    let are_files = matches!(data.examples, Examples::Images(_)) || data.schema.input == Input::Text { column: None };
    let ids = match data.origin.ids.as_deref() {
        Some(paths) if are_files => Ids::paths(paths.iter().map(String::as_str)),
        cells => Ids::column(cells),
    };
    let (mut rows, mut named) = (Vec::new(), HashSet::new());
    for row in table.rows()? {
        let row = row?;
        let cell = |column: Option<usize>| unescape_cell(column.map_or("", |column| row.get(column)));
        let bad_id =
            |why: String| Error::input(format!("{}: the id {} {why}", table.name.at(row.line), quote(cell(id))));
        let of_other_data = |why| bad_id(format!("{why}. If these labels are of other data, give -o another name"));
        let example = exact_id::find(&ids, cell(id), cell(exact), data.examples.len()).map_err(of_other_data)?;
        if !named.insert(example) {
            return Err(bad_id("is listed twice; keep one".into()));
        }
        rows.push(PageRow {
            example,
            label: cell(label).into(),
            picked: cell(picked).into(),
            group: cell(group).into(),
        });
    }
    Ok(rows)
}

/// `exact_prefix` is what [`exact_prefix`](super::exact_prefix) gives for the data.
pub fn page_file_bytes(rows: &[PageRow], data: &Dataset, exact_prefix: Option<&str>) -> Result<Vec<u8>> {
    let is_used = [true, true, true, rows.iter().any(|row| !row.group.is_empty()), exact_prefix.is_some()];
    let mut writer = csv::Writer::from_writer(Vec::new());
    let failed = |cause: &dyn std::fmt::Display| Error::Check(format!("cannot write the labels: {cause}"));
    let mut write = |cells: [&str; 5]| {
        let used = cells.into_iter().zip(is_used).filter(|(_, is_used)| *is_used);
        writer.write_record(used.map(|(cell, _)| escape_cell(cell).into_owned())).map_err(|cause| failed(&cause))
    };
    write(COLUMNS)?;
    for PageRow { example, label, picked, group } in rows {
        let id = data.origin.id(*example);
        write([&id, label, picked, group, &format!("{}{id}", exact_prefix.unwrap_or_default())])?;
    }
    writer.into_inner().map_err(|cause| failed(&cause))
}
