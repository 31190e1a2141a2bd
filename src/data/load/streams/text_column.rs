//! Finds the column that holds a table's texts.

use crate::Result;
use crate::data::formats::{Table, TableOptions, is_fasttext, is_txt};
use crate::data::io::{Cells, DecodedText, Source, is_binary, limits};
use crate::data::strings::{list, quote};
use crate::notices::{note, warning};
use crate::settings::{NO_HEADER, TEXT};

/// The columns that are looked for where neither the user nor the model names any.
const USUAL_NAME: &str = "text";
pub const LABEL: &str = "label";

/// The names under which a table's texts, ids and labels are looked for.
#[derive(Clone, Copy, Default)]
pub struct TextColumns<'a> {
    /// The column of texts that the user named for this file with the setting `text`.
    pub named: Option<&'a str>,
    /// The column that held the training texts. It is used if the user named none.
    pub trained: Option<&'a str>,
    pub id: Option<&'a str>,
    pub target: Option<&'a str>,
}

/// Opens a table of texts, and returns it with the position of their column. `others` are the names of further columns,
/// which help to find its header.
pub fn open_table(
    source: &Source,
    options: &TableOptions,
    columns: TextColumns,
    others: &[&str],
) -> Result<(Table, usize)> {
    let TextColumns { named, trained, id, target } = columns;
    let mut expected = vec![named.or(trained).unwrap_or(USUAL_NAME), target.unwrap_or(LABEL)];
    expected.extend(id.iter().chain(others).map(|name| name.trim()));
    // Without a header, a column that is not named by its number can only be the whole line.
    let one_column = options.no_header && named.or(trained).is_none_or(|name| name.trim().parse::<usize>().is_err());
    let options = TableOptions { one_column, ..options.clone() };
    Table::open_texts(source, &options, &expected, |table| match (named, trained) {
        (None, _) if table.is_headerless && table.header.len() == 1 => Ok(0),
        (Some(name), _) => table.require(name, &format!("for {TEXT}")),
        (None, Some(name)) => table.require(name, &format!("with the texts ({TEXT} names another)")),
        (None, None) => table.find(USUAL_NAME).map_or_else(|| only_candidate(table), Ok),
    })
}

/// The table's only column besides `label`.
fn only_candidate(table: &Table) -> Result<usize> {
    let is_candidate = |&column: &usize| !table.header[column].is_empty() && Some(column) != table.find(LABEL);
    match (0..table.header.len()).filter(is_candidate).collect::<Vec<_>>()[..] {
        // A name with spaces or punctuation may be the first text of a file without a header. Taking it for the header
        // would lose that text and shift the numbers of all the others.
        [column] if !table.header[column].chars().all(|c| c.is_alphanumeric() || c == '_') => {
            let problem = format!("the first row, {}, may be a text", quote(&table.header[column]));
            table.refuse(format!("{problem}; add a header row, pass {NO_HEADER}, or name the column with {TEXT}"))
        }
        [column] => {
            note!(
                "text_column_chosen",
                format!("{}: the texts are taken from the column {}", table.name, quote(&table.header[column]))
            );
            Ok(column)
        }
        _ => table.refuse(format!("name the column of texts with {TEXT}; there are {}", list(&table.header))),
    }
}

/// Whether a source is a single text rather than a table of them. Spreadsheets save tables as `.txt` too, so such a
/// file is a table if its first line is a header with the column of texts.
pub fn is_one_text(source: &Source, options: &TableOptions, columns: TextColumns) -> bool {
    let name = columns.trained.unwrap_or(USUAL_NAME);
    let is_table = |table: Table| table.starts_with_header() && table.header.len() > 1 && table.find(name).is_some();
    let is_txt_file = source.values().is_none() && is_txt(&source.to_string());
    let has_header = || Table::open(source, &TableOptions::default(), &[name]).is_ok_and(is_table);
    is_txt_file
        && columns.named.is_none()
        && !options.no_header
        && !has_header()
        && !is_fasttext(source).unwrap_or(false)
}

/// Wraps standard input in a table of one text, unless the input is a table already.
pub fn piped_text(source: &Source, options: &TableOptions, columns: TextColumns) -> Result<Option<Source>> {
    if !source.is_standard_input() || columns.named.is_some() || options.no_header || options.sheet.is_some() {
        return Ok(None);
    }
    let bytes = source.head(DecodedText::new(source)?.open()?, limits::ROW_BYTES as u64 + 1)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.trim().lines().count();
    let name = columns.trained.unwrap_or(USUAL_NAME);
    let is_table = match open_table(source, options, columns, &[]) {
        Ok((table, _)) if table.is_headerless => lines > 1,
        // A table without rows is a single word that was taken for its header, unless that word is the expected column
        // name.
        Ok((table, _)) => table.rows()?.next().is_some() || table.header.iter().any(|cell| cell == name),
        // A table that lacks the column should get that refusal. Its first line has a name, or several short ones.
        Err(_) => {
            let first = text.trim().lines().next().unwrap_or_default();
            let is_name = |cell: &str| cell.split_whitespace().count() <= 3 && !cell.trim().ends_with(['.', '!', '?']);
            let cells = Vec::from_iter(first.split([',', ';', '\t', '|']));
            let has_names = cells.iter().all(|cell| is_name(cell)) && !first.ends_with(',');
            first.starts_with("{\"") || (lines > 1 && has_names && (cells.len() > 1 || !first.contains(' ')))
        }
    };
    if is_table || lines == 0 || is_binary(&bytes) || bytes.len() > limits::ROW_BYTES {
        return Ok(None);
    } else if lines > 1 {
        warning!(
            "lines_as_one_text",
            format!("{source}: its {lines} lines are read as one text"),
            format!("for one text per line, pass {NO_HEADER}")
        );
    }
    Source::table(&source.to_string(), [(name, Cells::text([text]))]).map(Some)
}
