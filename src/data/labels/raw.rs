//! Gathers labels, as they are written, from a target column, from folder names and from label files.

use super::{EXACT_ID, Ids, exact_id};
use crate::data::columns::Survey;
use crate::data::formats::{Table, TableName, idx, npy};
use crate::data::io::{Format, Source};
use crate::data::strings::{Cell, Convention, is_currency, quote, unescape_cell};
use crate::{Error, Result};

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
    origin: usize,
    line: u64,
}

/// Reads the labels in one column of one file, since each file has its own way to write numbers.
struct LabelColumn {
    origin: usize,
    convention: Convention,
    unit: &'static str,
}

impl LabelColumn {
    fn read(&self, text: &str, line: u64) -> Option<RawLabel> {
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
    origins: Vec<(TableName, Option<String>)>,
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

    fn column(&mut self, survey: &Survey, column: usize) -> Result<LabelColumn> {
        self.origins.push((survey.table.name.clone(), Some(survey.table.header[column].clone())));
        survey.report_failed(column);
        let convention = survey.number_convention(column)?;
        Ok(LabelColumn { origin: self.origins.len() - 1, convention, unit: survey.unit(column) })
    }

    /// Takes the labels of the first examples from their table's target column.
    pub fn add_target(&mut self, survey: &Survey, target: usize) -> Result<()> {
        let column = self.column(survey, target)?;
        for (label, row) in self.labels.iter_mut().zip(survey.table.rows()?) {
            let row = row?;
            *label = column.read(row.get(target), row.line);
        }
        Ok(())
    }

    /// Takes each example's label from the name of its folder. No name stands for a missing label, not even `NA`.
    pub fn add_folder_names<'a>(&mut self, folder: &Source, names: impl Iterator<Item = Option<&'a str>>) {
        let column = LabelColumn { origin: self.origins.len(), convention: Convention::American, unit: "" };
        self.origins.push((TableName::new(folder, "file"), None));
        self.are_classes = true;
        for (i, (label, name)) in self.labels.iter_mut().zip(names).enumerate() {
            *label = name.and_then(|name| column.read(name, i as u64 + 1));
            if let Some(RawLabel { meaning: meaning @ Meaning::Missing, .. }) = label {
                *meaning = Meaning::Word;
            }
        }
    }

    /// Adds label files. An array labels the first `own` examples in order, and a table names examples by `ids`.
    pub fn add_files(&mut self, files: &[Source], own: usize, ids: &Ids) -> Result<()> {
        let first_file = self.origins.len();
        let mut replaced = Vec::new();
        for file in files {
            let found = match file.format()? {
                format @ (Format::Idx | Format::Npy) => self.read_array(file, format, own)?,
                _ => self.read_table(file, ids)?,
            };
            for (example, label) in found {
                match &self.labels[example] {
                    // What could not be measured in one round may be measured in another.
                    Some(earlier) if earlier.origin != label.origin && earlier.meaning == Meaning::Missing => {}
                    Some(earlier)
                        if (first_file..label.origin).contains(&earlier.origin)
                            && label.meaning == Meaning::Missing =>
                    {
                        continue;
                    }
                    Some(earlier) if earlier.origin >= first_file => {
                        let (here, there) = (self.place(&label), self.place(earlier));
                        return Err(Error::input(format!(
                            "{here}: this id is already labeled in {there}; keep one of the two"
                        )));
                    }
                    Some(earlier) if earlier.meaning != Meaning::Missing && earlier.text != label.text => {
                        replaced.push(self.place(earlier));
                    }
                    _ => {}
                }
                self.labels[example] = Some(label);
            }
        }
        if let Some(first) = replaced.first() {
            log::warn!("--labels replaces {} of the target column's labels, the first in {first}", replaced.len());
        }
        Ok(())
    }

    fn read_array(&mut self, file: &Source, format: Format, own: usize) -> Result<Vec<(usize, RawLabel)>> {
        let check_count =
            |count| match count == own {
                true => Ok(()),
                false => Err(file
                    .error(format!("it has {count} labels for {own} examples; give the file that goes with the data"))),
            };
        self.are_classes |= format == Format::Idx;
        let texts = if format == Format::Idx {
            idx::read_labels(file, check_count)
        } else {
            npy::read_labels(file, check_count)
        };
        let column = LabelColumn { origin: self.origins.len(), convention: Convention::American, unit: "" };
        self.origins.push((TableName::new(file, "label"), None));
        Ok(texts?
            .iter()
            .enumerate()
            .filter_map(|(i, text)| Some((i, column.read(text.trim(), i as u64 + 1)?)))
            .collect())
    }

    fn read_table(&mut self, file: &Source, ids: &Ids) -> Result<Vec<(usize, RawLabel)>> {
        const PURPOSE: &str = "(a label file has the columns id and label)";
        let table = Table::open(file, None, &["id", "file", "label"])?;
        // Beside a column of files, a column of ids is somebody else's numbering.
        let file_column = table.find("file").filter(|_| matches!(ids, Ids::Paths { .. }) || table.find("id").is_none());
        let id_column = file_column.map_or_else(|| table.require("id", PURPOSE), Ok)?;
        let label_column = table.require("label", PURPOSE)?;
        let exact_column = table.find(EXACT_ID);
        self.are_suggested |= table.find("score").is_some();
        let survey = Survey::new(table)?;
        let column = self.column(&survey, label_column)?;
        let examples = self.labels.len();
        let mut found = Vec::new();
        for row in survey.table.rows()? {
            let row = row?;
            let (id, exact) = (unescape_cell(row.get(id_column)), exact_column.map_or("", |column| row.get(column)));
            let example = exact_id::find(ids, id, exact, examples).map_err(|problem| {
                Error::input(format!("{}: the id {} {problem}", survey.table.name.at(row.line), quote(id)))
            })?;
            found.extend(column.read(unescape_cell(row.get(label_column)), row.line).map(|label| (example, label)));
        }
        Ok(found)
    }
}

/// A column that a label table's ids may mean, where no id column is named and they are taken as row numbers.
pub fn rival_id(table: &Table, label_files: &[Source]) -> Result<Option<usize>> {
    let formats = label_files.iter().map(Source::format).collect::<Result<Vec<_>>>()?;
    Ok(table.find("id").filter(|_| formats.iter().any(|format| matches!(format, Format::Text | Format::Workbook))))
}
