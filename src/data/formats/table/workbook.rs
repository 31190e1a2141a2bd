//! Excel workbooks (`.xlsx`).

use std::collections::HashSet;
use std::io::{Cursor, Read};

use calamine::{DataRef, Dimensions, Reader, SheetType, SheetVisible, Style, Xlsx, XlsxError};
use chrono::NaiveTime;
use zip::ZipArchive;

use super::layout::{Layout, SampleKind};
use super::sheet_traits::SheetTraits;
use super::{Record, TableName, TableOptions, header, merged};
use crate::data::io::{Source, limits};
use crate::data::strings::{NameIndex, UNCOMPUTED, list, quote, suggest, unambiguous};
use crate::notices::{Level, note};
use crate::settings::SHEET;
use crate::{Error, Result};

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub struct Sheet {
    pub name: TableName,
    pub layout: Layout,
    /// All rows that are not empty.
    pub rows: Vec<Record>,
}

/// The sheet that the options name, or else the one that holds the data.
pub fn read(source: &Source, options: &TableOptions, expected: &NameIndex, is_of_texts: bool) -> Result<Sheet> {
    let bytes = source.head(source.open()?, limits::WORKBOOK_BYTES)?;
    if unpacked_size(&bytes).max(bytes.len() as u64) >= limits::WORKBOOK_BYTES {
        let limit = limits::WORKBOOK_BYTES >> 30;
        return source.refuse(format!("the workbook unpacks to over the limit of {limit} GiB; save the sheet as CSV"));
    }
    let mut book = Xlsx::new(Cursor::new(&bytes[..])).map_err(|cause| damaged(source, cause))?;
    let sheet = match &options.sheet {
        None => choose_sheet(source, &mut book, expected)?,
        Some(wanted) => {
            let mut names = book.sheet_names();
            let missing = || source.error(format!("there is no sheet {}; {}", quote(wanted), suggest(wanted, &names)));
            let found = NameIndex::new(&names).find(wanted).ok_or_else(missing)?;
            names.swap_remove(found)
        }
    };
    let name = TableName::new(format!("{source}, sheet {}", quote(&sheet)), "row");
    let ranges = book.merge_cells_by_sheet_name(&sheet).map_err(|cause| damaged(source, cause))?;
    let traits = SheetTraits::of(&bytes, &sheet);
    let uncomputed = match traits.has_formulas && !options.notation.is_basic {
        true => uncomputed_cells(&mut book, &sheet, &traits).map_err(|cause| damaged(source, cause))?,
        false => HashSet::new(),
    };
    let mut read = |max_rows, as_percent: &mut dyn FnMut(usize) -> bool| {
        let mut rows = read_sheet(source, &mut book, &sheet, max_rows, &uncomputed, as_percent)?;
        let mut layout = arrange(&name, &mut rows, &ranges, options, expected, is_of_texts)?;
        warn_of_hidden_rows(&mut layout, &rows, &traits);
        Ok::<_, Error>(Sheet { name: name.clone(), layout, rows })
    };
    let Some(percent_columns) = &options.percent_columns else { return read(usize::MAX, &mut |_| true) };
    // The columns are named in the header, so the first rows are read beforehand.
    let names = read(header::SAMPLE_ROWS, &mut |_| false)?.layout.names;
    let percent_columns = NameIndex::new(percent_columns);
    let is_percent = Vec::from_iter(names.iter().map(|name| percent_columns.find(name).is_some()));
    let mut as_stored = vec![false; is_percent.len()];
    let mut sheet = read(usize::MAX, &mut |column| {
        as_stored.get_mut(column).into_iter().for_each(|as_stored| *as_stored = !is_percent[column]);
        is_percent.get(column) == Some(&true)
    })?;
    let doubtful = names.iter().zip(as_stored).filter(|&(name, as_stored)| as_stored && expected.find(name).is_some());
    for (column, _) in doubtful {
        let note = format!("12% in column {} is read as 0.12, as the model did not learn percentages", quote(column));
        sheet.layout.note(Level::Warning, names.line.max(1), &note);
    }
    Ok(sheet)
}

/// A row may be hidden because it is spoiled, or only by a filter that someone left on. So it is read, with a warning.
fn warn_of_hidden_rows(layout: &mut Layout, rows: &[Record], traits: &SheetTraits) {
    let is_hidden_data = |line: &u64| *line > layout.last_line && traits.hidden_rows.contains(line);
    if let hidden @ [first, ..] = &Vec::from_iter(rows.iter().map(|row| row.line).filter(is_hidden_data))[..] {
        let finding = format!("this is the first of {} hidden rows, which are read like the others", hidden.len());
        layout.note(Level::Warning, *first, &format!("{finding}; delete them if they do not belong"));
    }
}

/// The positions of the formulas without a value. Some libraries store none, and others store 0 for every formula.
fn uncomputed_cells(book: &mut Workbook, sheet: &str, traits: &SheetTraits) -> Result<HashSet<(u32, u32)>, XlsxError> {
    let mut reader = book.worksheet_cells_reader(sheet)?;
    let mut blanks = HashSet::new();
    let mut zeros = Vec::new();
    let mut has_other_value = false;
    while let Some(cell) = reader.next_cell_with_formula()? {
        match cell.value {
            _ if cell.formula.is_none() => {}
            DataRef::Empty => _ = blanks.insert(cell.pos),
            DataRef::Float(0.0) | DataRef::Int(0) => zeros.push(cell.pos),
            DataRef::DateTime(date) if date.as_f64() == 0.0 => zeros.push(cell.pos),
            _ => has_other_value = true,
        }
    }
    blanks.extend(zeros.into_iter().filter(|_| traits.awaits_calculation && !has_other_value));
    Ok(blanks)
}

/// Fills the merged cells of a sheet's rows, and finds its header.
fn arrange(
    name: &TableName,
    rows: &mut [Record],
    ranges: &[Dimensions],
    options: &TableOptions,
    expected: &NameIndex,
    is_of_texts: bool,
) -> Result<Layout> {
    let refusal = |problem: &str| Error::input(format!("{name}: {problem}"));
    let fill = |rows: &mut [Record], header_line| {
        let filled = merged::fill(rows, ranges.into(), header_line, limits::WORKBOOK_BYTES);
        filled.ok_or_else(|| refusal("its merged cells are too large to hold; save it as CSV"))
    };
    // Without a header, only the widest row shows how many columns there are.
    let mut sample =
        rows[..if options.lacks_header() { rows.len() } else { rows.len().min(header::SAMPLE_ROWS) }].to_vec();
    fill(&mut sample, u64::MAX)?;
    let header =
        if options.lacks_header() { header::first_row(&sample, true) } else { header::find(&sample, expected) };
    let header = header.ok_or_else(|| refusal(&format!("the sheet is empty; choose another with {SHEET}")))?;
    let kind = SampleKind { is_delimited: false, is_of_texts };
    let mut layout = Layout::find(&sample, header.index, options, kind).map_err(|problem| refusal(&problem))?;
    if let Some(line) = fill(rows, layout.last_line)? {
        layout.note(Level::Note, line, "a merged cell's value is read in each cell that it covers");
    }
    Ok(layout)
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
            let sample = read_sheet(source, book, &sheet.name, header::SAMPLE_ROWS, &HashSet::new(), &mut |_| false)?;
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
                note!("sheet_chosen", format!("{source}: reading sheet {}", quote(name)));
            }
            Ok(name.clone())
        }
        _ => source.refuse(format!("the sheets {} all hold data; choose one with {SHEET}", list(&names))),
    }
}

/// Up to `max_rows` rows that are not empty. Cells are read one by one, because a sheet may state a far larger size
/// than it has. `as_percent` is asked for the column of each number that is shown as a percentage.
fn read_sheet(
    source: &Source,
    book: &mut Workbook,
    sheet: &str,
    max_rows: usize,
    uncomputed: &HashSet<(u32, u32)>,
    as_percent: &mut dyn FnMut(usize) -> bool,
) -> Result<Vec<Record>> {
    let mut reader = book.worksheet_cells_reader(sheet).map_err(|cause| damaged(source, cause))?;
    let mut rows = Vec::<Record>::new();
    let mut size = 0;
    let percent_styles = Vec::from_iter(reader.styles().iter().map(shows_percent));
    while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(|cause| damaged(source, cause))? {
        let line = u64::from(cell.get_position().0) + 1;
        let column = cell.get_position().1 as usize;
        let text = match cell.get_value() {
            _ if uncomputed.contains(&cell.get_position()) => UNCOMPUTED.into(),
            &DataRef::Float(share) if percent_styles.get(style) == Some(&true) && as_percent(column) => percent(share),
            value => cell_text(value),
        };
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

/// Whether a style shows a number times 100. A percent sign in quotes or after a backslash is mere text.
fn shows_percent(style: &Style) -> bool {
    let code = style.number_format.as_ref().map_or("", |format| &format.format_code);
    code.split('"').step_by(2).any(|unquoted| unquoted.replace("\\%", "").replace("_%", "").contains('%'))
}

/// The decimal point is moved in the text, because 0.07 times 100 is not quite 7 in binary.
fn percent(share: f64) -> String {
    unambiguous(format!("{share}e2").parse().unwrap_or(share * 100.0)) + "%"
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
