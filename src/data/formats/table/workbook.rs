//! Excel workbooks (`.xlsx`).

use std::io::{Cursor, Read};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use chrono::NaiveTime;
use zip::ZipArchive;

use super::{Record, TableName, header};
use crate::data::io::{Source, limits};
use crate::data::strings::{NameIndex, list, quote, suggest, unambiguous};
use crate::{Error, Result};

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// The name, the header and all the rows of the given `sheet`, or else of the sheet that holds the data.
pub fn read(source: &Source, sheet: Option<&str>, expected: &NameIndex) -> Result<(TableName, Record, Vec<Record>)> {
    let bytes = source.head(source.open()?, limits::WORKBOOK_BYTES)?;
    if unpacked_size(&bytes).max(bytes.len() as u64) >= limits::WORKBOOK_BYTES {
        let limit = limits::WORKBOOK_BYTES >> 30;
        return source.refuse(format!("the workbook unpacks to over the limit of {limit} GiB; save the sheet as CSV"));
    }
    let mut book = Xlsx::new(Cursor::new(&bytes[..])).map_err(|cause| damaged(source, cause))?;
    let sheet = match sheet {
        None => choose_sheet(source, &mut book, expected)?,
        Some(wanted) => {
            let mut names = book.sheet_names();
            let missing = || source.error(format!("there is no sheet {}; {}", quote(wanted), suggest(wanted, &names)));
            let found = NameIndex::new(&names).find(wanted).ok_or_else(missing)?;
            names.swap_remove(found)
        }
    };
    let name = TableName::new(format!("{source}, sheet {}", quote(&sheet)), "row");
    let rows = read_sheet(source, &mut book, &sheet, usize::MAX)?;
    let Some(header) = header::find(&rows[..rows.len().min(header::SAMPLE_ROWS)], expected) else {
        return Err(Error::input(format!("{name}: the sheet is empty; choose another with --sheet")));
    };
    Ok((name, header.record.clone(), rows))
}

/// The size of the workbook when it is unpacked, counted only as far as the limit. Each part is really unpacked,
/// because it may hold more than the zip's index states, and calamine keeps some parts in memory whole.
fn unpacked_size(bytes: &[u8]) -> u64 {
    let Ok(mut archive) = ZipArchive::new(Cursor::new(bytes)) else { return 0 };
    (0..archive.len()).fold(0, |total: u64, index| {
        let Ok(part) = archive.by_index(index) else { return total };
        let stated = part.size();
        let room = limits::WORKBOOK_BYTES.saturating_sub(total);
        let mut allowed = part.take(room);
        // An error is ignored here, since calamine reports the damage when it reads the part.
        drop(std::io::copy(&mut allowed, &mut std::io::sink()));
        total.saturating_add(stated.max(room - allowed.limit()))
    })
}

fn damaged(source: &Source, cause: XlsxError) -> Error {
    let cause = quote(&cause.to_string());
    source.error(format!("it is not a whole .xlsx workbook ({cause}); save it again, or unpack it if it is an archive"))
}

/// Chooses the visible sheet whose header has the most `expected` names. Among equals, a sheet with several columns
/// beats one with a single column, which is likely to hold notes. A remaining tie is refused.
fn choose_sheet(source: &Source, book: &mut Workbook, expected: &NameIndex) -> Result<String> {
    let mut fits = Vec::new();
    for sheet in book.sheets_metadata().to_vec() {
        if sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible {
            let sample = read_sheet(source, book, &sheet.name, header::SAMPLE_ROWS)?;
            if let Some(header) = header::find(&sample, expected) {
                fits.push(((header.matches, header.record.filled().count() > 1), sheet.name));
            }
        }
    }
    let best = fits.iter().map(|&(fit, _)| fit).max();
    let names: Vec<&String> = fits.iter().filter(|&&(fit, _)| Some(fit) == best).map(|(_, name)| name).collect();
    match names[..] {
        [] => source.refuse("the workbook is empty; export it again"),
        [name] => {
            if fits.len() > 1 {
                log::info!("{source}: reading sheet {}", quote(name));
            }
            Ok(name.clone())
        }
        _ => source.refuse(format!("the sheets {} all hold data; choose one with --sheet", list(&names))),
    }
}

/// Up to `max_rows` rows that are not empty. Cells are read one by one, because a sheet may state a far larger size
/// than it has.
fn read_sheet(source: &Source, book: &mut Workbook, sheet: &str, max_rows: usize) -> Result<Vec<Record>> {
    let mut reader = book.worksheet_cells_reader(sheet).map_err(|cause| damaged(source, cause))?;
    let mut rows = Vec::<Record>::new();
    let mut size = 0;
    while let Some(cell) = reader.next_cell().map_err(|cause| damaged(source, cause))? {
        let (line, column) = (u64::from(cell.get_position().0) + 1, cell.get_position().1 as usize);
        let text = cell_text(cell.get_value());
        if text.trim().is_empty() {
            continue;
        }
        if rows.last().is_none_or(|row| row.line != line) {
            if rows.len() == max_rows {
                break;
            }
            rows.push(Record { line, ..Record::default() });
        }
        let row = rows.last_mut().filter(|row| (row.cells.len()..limits::COLUMNS).contains(&column));
        let Some(Record { cells, .. }) = row else {
            return source.refuse(format!("row {line} has a cell out of place; save the workbook again"));
        };
        // Empty cells and repeated strings take more room here than in the file, so the size is checked again.
        size += (text.len() + size_of::<usize>() * (column + 1 - cells.len())) as u64;
        if size > limits::WORKBOOK_BYTES {
            return source.refuse(format!("sheet {} is too large to hold; save it as CSV", quote(sheet)));
        }
        (cells.len()..column).for_each(|_| cells.push_field(""));
        cells.push_field(&text);
    }
    Ok(rows)
}

fn cell_text(value: &DataRef) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => unambiguous(number),
        DataRef::Bool(value) => value.to_string(),
        DataRef::Error(error) => error.to_string(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::DateTime(span) if span.is_duration() => unambiguous((span.as_f64() * 86_400e3).round() / 1e3),
        // Excel stores a date as a number of days, and a time of day alone as a number below 1. Day 2,958,465 is the
        // last of the year 9999, Excel's own limit.
        DataRef::DateTime(date) => match (0.0..2_958_466.0).contains(&date.as_f64()).then(|| date.as_datetime()) {
            Some(Some(moment)) if date.as_f64() < 1.0 => moment.time().to_string(),
            Some(Some(moment)) if moment.time() == NaiveTime::MIN => moment.date().to_string(),
            Some(Some(moment)) => moment.to_string(),
            Some(None) | None => "#NUM!".into(),
        },
    }
}
