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

/// Up to the limit. A part may hold more than the index says, and the reader keeps some parts whole.
fn unpacked_size(bytes: &[u8]) -> u64 {
    let Ok(mut archive) = ZipArchive::new(Cursor::new(bytes)) else { return 0 };
    (0..archive.len()).fold(0, |total: u64, index| {
        let Ok(part) = archive.by_index(index) else { return total };
        let (stated, room) = (part.size(), limits::WORKBOOK_BYTES.saturating_sub(total));
        let mut allowed = part.take(room);
        // Damage is the reader's to report.
        drop(std::io::copy(&mut allowed, &mut std::io::sink()));
        total.saturating_add(stated.max(room - allowed.limit()))
    })
}

fn damaged(source: &Source, cause: XlsxError) -> Error {
    let cause = quote(&cause.to_string());
    source.error(format!("it is not a whole .xlsx workbook ({cause}); save it again, or unpack it if it is an archive"))
}

/// The one visible sheet that holds the data; sheets of notes and unrelated tables do not compete with it.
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

/// The first rows that are not empty. Cells are read one by one, because a sheet's stated size may be anything.
fn read_sheet(source: &Source, book: &mut Workbook, sheet: &str, max_rows: usize) -> Result<Vec<Record>> {
    let mut reader = book.worksheet_cells_reader(sheet).map_err(|cause| damaged(source, cause))?;
    let (mut rows, mut size) = (Vec::<Record>::new(), 0);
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
        let Some(Record { cells, .. }) =
            rows.last_mut().filter(|row| (row.cells.len()..limits::COLUMNS).contains(&column))
        else {
            return source.refuse(format!("row {line} has a cell out of place; save the workbook again"));
        };
        // Gaps and shared strings take more room here than in the file.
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
        // Serial 2,958,465 is the last day of 9999, Excel's own limit.
        DataRef::DateTime(date) => match (0.0..2_958_466.0).contains(&date.as_f64()).then(|| date.as_datetime()) {
            Some(Some(moment)) if date.as_f64() < 1.0 => moment.time().to_string(),
            Some(Some(moment)) if moment.time() == NaiveTime::MIN => moment.date().to_string(),
            Some(Some(moment)) => moment.to_string(),
            _ => "#NUM!".into(),
        },
    }
}
