//! Labels as they were written, before it is known whether they are classes or numbers.

use crate::Result;
use crate::data::columns::Survey;
use crate::data::formats::TableName;
use crate::data::io::Source;
use crate::data::strings::{Cell, Convention, is_currency, quote};

/// What a label means if the target turns out to be numeric.
#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Number(f64),
    Missing,
    Word,
}

/// A label that is not blank.
pub struct RawLabel {
    pub text: Box<str>,
    pub meaning: Meaning,
    /// The index in [`RawLabels::lists`] of the file or column that it came from.
    pub list: usize,
    line: u64,
}

/// Parses the labels of one column of one file. Each gets its own parser, since files write numbers differently.
pub struct LabelParser {
    list: usize,
    convention: Convention,
    unit: &'static str,
}

impl LabelParser {
    /// The label in a cell, or `None` if the cell is blank.
    pub fn read(&self, text: &str, line: u64) -> Option<RawLabel> {
        let meaning = match Cell::read(text) {
            Cell::Number(reading, unit) if unit == self.unit || (unit.is_empty() && is_currency(self.unit)) => {
                Meaning::Number(reading.value(self.convention))
            }
            Cell::Missing | Cell::Failed => Meaning::Missing,
            Cell::Number(..) | Cell::Date(_) | Cell::Boolean(_) | Cell::Word => Meaning::Word,
        };
        (!text.is_empty()).then(|| RawLabel { text: text.into(), meaning, list: self.list, line })
    }
}

/// The labels of all examples, from all the places that gave some.
pub struct RawLabels {
    /// One entry per example.
    pub labels: Vec<Option<RawLabel>>,
    /// Whether the labels are classes even if they look like numbers. That holds for folder names, the labels of an IDX
    /// file, and categories in memory.
    pub are_classes: bool,
    /// Whether some labels came from a file that `suggest` wrote.
    pub are_suggested: bool,
    /// Each list of labels that was read: its file, and its column if it has one.
    pub lists: Vec<(TableName, Option<String>)>,
}

impl RawLabels {
    pub fn blank(examples: usize) -> Self {
        let labels = (0..examples).map(|_| None).collect();
        Self { labels, are_classes: false, are_suggested: false, lists: Vec::new() }
    }

    pub fn is_blank(&self) -> bool {
        self.labels.iter().flatten().all(|label| label.meaning == Meaning::Missing)
    }

    /// Drops the entries of the examples that could not be read.
    pub fn retain(&mut self, is_read: &[bool]) {
        self.labels.resize_with(is_read.len(), || None);
        let mut is_read = is_read.iter();
        self.labels.retain(|_| is_read.next() == Some(&true));
    }

    /// Where a label was written, for a message.
    pub fn place(&self, label: &RawLabel) -> String {
        match &self.lists[label.list] {
            (file, Some(column)) => format!("{}, column {}", file.at(label.line), quote(column)),
            (file, None) => file.at(label.line),
        }
    }

    /// Registers a table's column as a list of labels, and returns the parser for it.
    pub fn add_column(&mut self, survey: &Survey, column: usize) -> Result<LabelParser> {
        self.lists.push((survey.table.name.clone(), Some(survey.table.header[column].clone())));
        self.are_classes |= survey.table.declares_categories(column);
        survey.report_failed(column);
        let convention = survey.number_convention(column)?;
        Ok(LabelParser { list: self.lists.len() - 1, convention, unit: survey.unit(column) })
    }

    /// Registers a list of labels that is not a table's column, and returns the parser for it. Its numbers are taken to
    /// have a decimal point and no unit.
    pub fn add_list(&mut self, name: TableName) -> LabelParser {
        self.lists.push((name, None));
        LabelParser { list: self.lists.len() - 1, convention: Convention::American, unit: "" }
    }

    /// Labels for this many `examples`, of which the first are the rows of a table that may have a `target` column.
    pub fn of_target(examples: usize, survey: Option<&Survey>, target: Option<usize>) -> Result<Self> {
        let mut raw = Self::blank(examples);
        let (Some(survey), Some(target)) = (survey, target) else { return Ok(raw) };
        let column = raw.add_column(survey, target)?;
        for (label, row) in raw.labels.iter_mut().zip(survey.table.rows()?) {
            *label = row.map(|row| column.read(row.get(target), row.line))?;
        }
        Ok(raw)
    }

    /// Takes each example's label from the name of its folder. Every name is a class, even one like `NA` that would
    /// mean a missing value in a table.
    pub fn add_folder_names<'a>(&mut self, folder: &Source, names: impl Iterator<Item = Option<&'a str>>) {
        let column = self.add_list(TableName::new(folder, "file"));
        self.are_classes = true;
        for (i, (label, name)) in self.labels.iter_mut().zip(names).enumerate() {
            *label = name.and_then(|name| column.read(name, i as u64 + 1));
            if let Some(RawLabel { meaning: meaning @ Meaning::Missing, .. }) = label {
                *meaning = Meaning::Word;
            }
        }
    }
}
