//! Finds the column that holds a table's texts.

use crate::Result;
use crate::data::formats::{Table, is_txt};
use crate::data::io::Source;
use crate::data::strings::{list, quote};

/// The columns that are looked for where neither the user nor the model names any.
const TEXT: &str = "text";
pub const LABEL: &str = "label";

/// The names under which a table's texts, ids and labels are looked for.
#[derive(Clone, Copy, Default)]
pub struct TextColumns<'a> {
    /// The column of texts that the user named for this file with `--text`.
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
    sheet: Option<&str>,
    columns: TextColumns,
    others: &[&str],
) -> Result<(Table, usize)> {
    let TextColumns { named, trained, id, target } = columns;
    let mut expected = vec![named.or(trained).unwrap_or(TEXT), target.unwrap_or(LABEL)];
    expected.extend(id.iter().chain(others).map(|name| name.trim()));
    Table::open_texts(source, sheet, &expected, |table| match (named, trained) {
        (Some(name), _) => table.require(name, "for --text"),
        (None, Some(name)) => table.require(name, "with the texts (--text names another)"),
        (None, None) => table.find(TEXT).map_or_else(|| only_candidate(table), Ok),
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
            table.refuse(format!("{problem}; add a header row, or name the column with --text"))
        }
        [column] => {
            log::info!("{}: the texts are taken from the column {}", table.name, quote(&table.header[column]));
            Ok(column)
        }
        _ => table.refuse(format!("name the column of texts with --text; there are {}", list(&table.header))),
    }
}

/// Whether a source is a single text rather than a table of them. Spreadsheets save tables as `.txt` too, so such a
/// file is a table if its first line is a header with the column of texts.
pub fn is_one_text(source: &Source, columns: TextColumns) -> bool {
    let name = columns.trained.unwrap_or(TEXT);
    let is_table = |table: Table| table.starts_with_header() && table.header.len() > 1 && table.find(name).is_some();
    let is_txt_file = source.values().is_none() && is_txt(&source.to_string());
    is_txt_file && columns.named.is_none() && !Table::open(source, None, &[name]).is_ok_and(is_table)
}
