//! Gathers labels, as they are written, from a target column and from label files.

use std::collections::HashMap;

use super::cells::{Cell, Convention, is_currency, quote, unescape_cell};
use super::source::Format;
use super::survey::Survey;
use super::table::{Table, TableName};
use super::{Source, idx, npy};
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
    /// Whether an IDX file gave labels, which makes them classes.
    pub from_idx: bool,
    /// Each file and column that gave labels.
    origins: Vec<(TableName, Option<String>)>,
}

impl RawLabels {
    pub fn blank(examples: usize) -> Self {
        Self { labels: (0..examples).map(|_| None).collect(), from_idx: false, origins: Vec::new() }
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

    /// Adds label files. An array labels the first `own` examples in order. A table names examples by `ids` or,
    /// without those, by their number.
    pub fn add_files(&mut self, files: &[Source], own: usize, ids: Option<&[String]>) -> Result<()> {
        let first_file = self.origins.len();
        let ids = ids.map(index_ids);
        let mut replaced = Vec::new();
        for file in files {
            let found = match file.format()? {
                format @ (Format::Idx | Format::Npy) => self.read_array(file, format, own)?,
                Format::Text | Format::Workbook => self.read_table(file, ids.as_ref())?,
            };
            for (example, label) in found {
                match &self.labels[example] {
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
        self.from_idx |= format == Format::Idx;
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

    fn read_table(
        &mut self,
        file: &Source,
        ids: Option<&HashMap<&str, Option<usize>>>,
    ) -> Result<Vec<(usize, RawLabel)>> {
        const PURPOSE: &str = "(a label file has the columns id and label)";
        let table = Table::open(file, None, &["id", "file", "label"])?;
        let id_column = table.require("id", PURPOSE).or_else(|error| table.find("file").ok_or(error))?;
        let label_column = table.require("label", PURPOSE)?;
        let survey = Survey::new(table)?;
        let column = self.column(&survey, label_column)?;
        let examples = self.labels.len();
        let mut found = Vec::new();
        for row in survey.table.rows()? {
            let row = row?;
            let id = unescape_cell(row.get(id_column));
            let refuse = |problem: &str| {
                Error::input(format!("{}: the id {} {problem}", survey.table.name.at(row.line), quote(id)))
            };
            let example = match ids {
                Some(ids) => ids
                    .get(id)
                    .ok_or_else(|| refuse("is not in the data; spell it as the --id column does"))?
                    .ok_or_else(|| refuse("names several rows of the data; give --id a column without repeats"))?,
                None => match id.trim_end_matches(".0").parse::<usize>() {
                    Ok(number) if (1..=examples).contains(&number) => number - 1,
                    _ => {
                        return Err(refuse(&format!(
                            "is not a number from 1 to {examples}; name the id column with --id"
                        )));
                    }
                },
            };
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

/// Each id's example; `None` where several share it.
fn index_ids(ids: &[String]) -> HashMap<&str, Option<usize>> {
    let mut index = HashMap::new();
    for (example, id) in ids.iter().enumerate().filter(|(_, id)| !id.is_empty()) {
        index.entry(id.as_str()).and_modify(|found| *found = None).or_insert(Some(example));
    }
    index
}
