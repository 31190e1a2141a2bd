//! Gathers labels, as they are written, from a target column, from folder names and from label files.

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
    pub origin: usize,
    line: u64,
}

/// Reads the labels in one column of one file, since each file has its own way to write numbers.
pub struct LabelColumn {
    origin: usize,
    convention: Convention,
    unit: &'static str,
}

impl LabelColumn {
    pub fn read(&self, text: &str, line: u64) -> Option<RawLabel> {
        let meaning = match Cell::read(text) {
            Cell::Number(reading, unit) if unit == self.unit || (unit.is_empty() && is_currency(self.unit)) => {
                Meaning::Number(reading.value(self.convention))
            }
            Cell::Missing | Cell::Failed => Meaning::Missing,
            _ => Meaning::Word,
        };
        (!text.is_empty()).then(|| RawLabel { text: text.into(), meaning, origin: self.origin, line })
    }
}

/// One entry per example.
pub struct RawLabels {
    pub labels: Vec<Option<RawLabel>>,
    /// Whether an IDX file or folder names gave labels, which makes them classes.
    pub are_classes: bool,
    /// Whether a file that `suggest` wrote gave some.
    pub are_suggested: bool,
    /// Each file and column that gave labels.
    pub origins: Vec<(TableName, Option<String>)>,
}

impl RawLabels {
    pub fn blank(examples: usize) -> Self {
        let labels = (0..examples).map(|_| None).collect();
        Self { labels, are_classes: false, are_suggested: false, origins: Vec::new() }
    }

    pub fn is_blank(&self) -> bool {
        self.labels.iter().flatten().all(|label| label.meaning == Meaning::Missing)
    }

    /// Keeps the examples that were read. Any past the last label are unlabeled.
    pub fn retain(&mut self, is_read: &[bool]) {
        self.labels.resize_with(is_read.len(), || None);
        let mut is_read = is_read.iter();
        self.labels.retain(|_| is_read.next() == Some(&true));
    }

    /// Where a label was written, for a message.
    pub fn place(&self, label: &RawLabel) -> String {
        match &self.origins[label.origin] {
            (file, Some(column)) => format!("{}, column {}", file.at(label.line), quote(column)),
            (file, None) => file.at(label.line),
        }
    }

    pub fn column(&mut self, survey: &Survey, column: usize) -> Result<LabelColumn> {
        self.origins.push((survey.table.name.clone(), Some(survey.table.header[column].clone())));
        survey.report_failed(column);
        let convention = survey.number_convention(column)?;
        Ok(LabelColumn { origin: self.origins.len() - 1, convention, unit: survey.unit(column) })
    }

    /// Registers labels that are no column of a table, and gives the reader for them. Their numbers have no unit and
    /// a decimal point.
    pub fn list(&mut self, name: TableName) -> LabelColumn {
        self.origins.push((name, None));
        LabelColumn { origin: self.origins.len() - 1, convention: Convention::American, unit: "" }
    }

    /// Labels for this many `examples`, of which the first are the rows of a table that may have a `target` column.
    pub fn of_target(examples: usize, survey: Option<&Survey>, target: Option<usize>) -> Result<Self> {
        let mut raw = Self::blank(examples);
        let (Some(survey), Some(target)) = (survey, target) else { return Ok(raw) };
        let column = raw.column(survey, target)?;
        for (label, row) in raw.labels.iter_mut().zip(survey.table.rows()?) {
            *label = row.map(|row| column.read(row.get(target), row.line))?;
        }
        Ok(raw)
    }

    /// Takes each example's label from the name of its folder. No name stands for a missing label, not even `NA`.
    pub fn add_folder_names<'a>(&mut self, folder: &Source, names: impl Iterator<Item = Option<&'a str>>) {
        let column = self.list(TableName::new(folder, "file"));
        self.are_classes = true;
        for (i, (label, name)) in self.labels.iter_mut().zip(names).enumerate() {
            *label = name.and_then(|name| column.read(name, i as u64 + 1));
            if let Some(RawLabel { meaning: meaning @ Meaning::Missing, .. }) = label {
                *meaning = Meaning::Word;
            }
        }
    }
}
