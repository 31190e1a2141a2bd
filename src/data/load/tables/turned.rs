//! Spectrometers save a spectrum as a column, beside a first column of wavelengths. Such a table is read turned, so that
//! each spectrum is a row.

use std::collections::HashSet;

use crate::Result;
use crate::data::formats::{Format, Table, TableOptions};
use crate::data::io::{Cells, Source, limits};
use crate::data::prepare::FEWEST_POINTS;
use crate::data::strings::{Cell, NameIndex, is_any, quote};
use crate::notices::{self, note};

/// The column of a turned table that holds the old header.
pub const ID_COLUMN: &str = "id";
/// A first column with one of these words in its name holds a spectrum's axis.
const AXES: &[&str] = &["nm", "wavelength", "wavenumber", "wavenumbers", "wavelengths", "raman", "ppm", "cm-1"];
/// A target may have its own row above the wavelengths, so the first rows need not all be numbers.
const PEEKED_ROWS: usize = 2 * FEWEST_POINTS;

/// What would be found in a table if it were the right way round.
#[derive(Clone, Copy, Default)]
pub struct Sought<'a> {
    /// The name of a column: the target, or one that a model reads.
    pub column: Option<&'a str>,
    /// Label files, whose ids name rows.
    pub labels: &'a [Source],
}

/// The table with its rows and columns swapped, if its first column is an axis and what is `sought` lies the other way.
pub fn turned(table: &Table, options: &TableOptions, sought: Sought) -> Result<Option<Table>> {
    if table.is_headerless || sought.column.is_some_and(|name| table.find(name).is_some()) || !starts_with_axis(table) {
        return Ok(None);
    }
    let words = |keeps: char| table.header[0].split(move |c: char| !c.is_alphanumeric() && c != keeps);
    let is_named_as_axis = words('\0').chain(words('-')).any(|word| is_any(word, AXES));
    let cause = match (sought.column, sought.labels) {
        (Some(name), _) if NameIndex::new(&first_cells(table)?).find(name).is_some() => {
            format!("{} names a row", quote(name))
        }
        (None, [labels, ..]) if names_columns(labels, table, is_named_as_axis) => {
            format!("the ids in {labels} name columns")
        }
        (None, []) if is_named_as_axis => format!("its first column is {}", quote(&table.header[0])),
        _ => return Ok(None),
    };
    note!("table_turned", format!("{}: {cause}, so each column is read as one spectrum", table.name));
    let names = table.header.iter().enumerate().skip(1).filter(|(_, name)| !name.is_empty());
    let mut columns = vec![(ID_COLUMN.to_owned(), Cells::text(names.clone().map(|(_, name)| name)))];
    for row in table.first_pass()?.take(limits::COLUMNS + 1) {
        let row = row?;
        columns.push((name_of(row.get(0)), Cells::text(names.clone().map(|(column, _)| row.get(column)))));
    }
    let options = TableOptions { sheet: None, ..options.clone() };
    Table::open(&Source::table(&table.name.to_string(), columns)?, &options, &[]).map(Some)
}

/// Whether the first column's first numbers only rise or only fall.
fn starts_with_axis(table: &Table) -> bool {
    let rows = table.rows().into_iter().flatten().take(PEEKED_ROWS).flatten();
    let numbers = Vec::from_iter(rows.filter_map(|row| name_of(row.get(0)).parse::<f64>().ok()));
    numbers.len() >= FEWEST_POINTS && (numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b))
}

/// A wavelength is named by its value, so that `400.0` and `400,0` are the same column in any file.
fn name_of(cell: &str) -> String {
    let value = cell.replace(',', ".").parse::<f64>().ok().filter(|_| Cell::is_number(cell));
    value.map_or_else(|| cell.into(), |value| value.to_string())
}

fn first_cells(table: &Table) -> Result<Vec<String>> {
    table.rows()?.take(limits::COLUMNS + 1).map(|row| Ok(name_of(row?.get(0)))).collect()
}

/// Whether most cells of some column of a label file are names in the table's header. Numbers may just as well be row
/// numbers, so they count only where the first column is named as an axis.
fn names_columns(labels: &Source, table: &Table, counts_numbers: bool) -> bool {
    let first_rows = || {
        let own = Table::open(labels, &TableOptions::default(), &["id", "label"])?;
        own.rows()?.take(PEEKED_ROWS).collect::<Result<Vec<_>>>()
    };
    // The file is read again for its labels, and gives its notes and errors then.
    let is_table = matches!(Format::of(labels), Ok(Format::Table(_)));
    let rows = if is_table { notices::collect(first_rows).0.unwrap_or_default() } else { Vec::new() };
    let names_one =
        |cell: &str| table.find(cell).is_some_and(|it| it > 0) && (counts_numbers || !Cell::is_number(cell));
    let count = |column: usize| {
        HashSet::<&str>::from_iter(rows.iter().map(|row| row.get(column)).filter(|it| names_one(it))).len()
    };
    (0..rows.first().map_or(0, |row| row.cells.len())).any(|column| 2 * count(column) > rows.len())
}
