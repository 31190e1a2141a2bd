//! Records which columns training leaves out, and tells the user why.

use crate::Result;
use crate::data::dataset::Skipped;
use crate::data::io::Source;
use crate::data::strings::{list, quote};
use crate::notices::{note, warning};
use crate::settings::{TEXT, TEXT_COLUMN};

/// The reason for leaving out a column of words that is neither categories nor free text. The `text` setting could still use it.
pub const FREE_TEXT: &str = "identifiers or codes, with too many different values";

/// The reason for leaving out a column that would flatter the score and be missing in use. It is given as a warning.
pub const OTHER_RESULT: &str = "nearly all unlabeled rows lack it, so it seems to be another result, not an input";

pub const ROW_NUMBERS: &str = "row numbers";

/// The names of the columns that were left out, grouped by reason so that each reason takes one note.
#[derive(Default)]
pub struct LeftOut(Vec<(&'static str, Vec<String>)>);

impl LeftOut {
    pub fn add(&mut self, column: &str, reason: &'static str) {
        match self.0.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, columns)) => columns.push(column.into()),
            None => self.0.push((reason, vec![column.into()])),
        }
    }

    /// The columns that were left out as [`FREE_TEXT`].
    pub fn free_text(&self) -> impl Iterator<Item = &String> {
        self.0.iter().filter(|(reason, _)| *reason == FREE_TEXT).flat_map(|(_, columns)| columns)
    }

    /// Logs the notes and lists the columns. Without any input, the data is refused instead.
    pub fn report(&self, source: &Source, has_inputs: bool) -> Result<Vec<Skipped>> {
        let notes = self.0.iter().map(|(reason, columns)| {
            format!("left out column{} {}: {reason}", if columns.len() == 1 { "" } else { "s" }, list(columns))
        });
        if !has_inputs {
            let why: String = notes.map(|note| format!(" ({note})")).collect();
            let remedy = match &Vec::from_iter(self.free_text())[..] {
                [] => "add one of numbers, dates or categories".into(),
                [column] => format!("to learn from its words, pass {}", TEXT.with(quote(column))),
                columns => format!("to learn from the words in one of {}, pass {TEXT_COLUMN}", list(columns)),
            };
            return source.refuse(format!("no column is left to learn from{why}; {remedy}"));
        }
        for (note, &(reason, _)) in notes.zip(&self.0) {
            match reason {
                OTHER_RESULT => warning!("other_result_left_out", note),
                FREE_TEXT => note!("free_text_left_out", note),
                _ => note!("columns_left_out", note),
            }
        }
        let each = self.0.iter().flat_map(|(reason, columns)| columns.iter().map(move |name| (name, *reason)));
        Ok(each.map(|(name, reason)| Skipped { name: name.clone(), reason: reason.into() }).collect())
    }
}
