//! Labels as they were written, before it is known whether they are classes or numbers.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::fingerprint::label_hash;
use crate::Result;
use crate::data::columns::{Survey, Unit, number_groups};
use crate::data::dataset::{Pick, Written};
use crate::data::formats::TableName;
use crate::data::io::Source;
use crate::data::strings::{Cell, Convention, Notation, Qualifier, duration, is_currency, quote, unambiguous};

/// What a label means if the target turns out to be numeric.
#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Number(f64),
    /// A limit such as `<0.5`, or `n.d.` without a value. Among classes it is a name like any other.
    Censored(Option<f64>),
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

impl RawLabel {
    /// Whether it is a lower limit, like `>50`.
    pub fn is_above(&self) -> bool {
        self.text.starts_with(['>', '≥'])
    }

    pub fn is_missing(&self) -> bool {
        self.meaning == Meaning::Missing
    }

    pub fn hash(&self) -> u32 {
        label_hash(&self.text, if let Meaning::Number(value) = self.meaning { Some(value) } else { None })
    }
}

/// Parses the labels of one column of one file. Each column gets its own parser, since files write numbers differently.
pub struct LabelParser {
    list: usize,
    convention: Convention,
    unit: &'static str,
    notation: Notation,
}

impl LabelParser {
    /// The label in a cell, or `None` if the cell is blank.
    pub fn read(&self, text: &str, line: u64) -> Option<RawLabel> {
        let (cell, qualifier) = self.notation.read(text);
        let meaning = match cell {
            Cell::Number(reading, unit) if unit == self.unit || (unit.is_empty() && is_currency(self.unit)) => {
                let value = reading.value(self.convention);
                if qualifier == Some(Qualifier::Bound) {
                    Meaning::Censored(Some(value))
                } else {
                    Meaning::Number(value)
                }
            }
            Cell::Date(reading) if duration::is_duration(self.unit) && duration::read(text).is_some() => {
                Meaning::Number(reading.value(self.convention))
            }
            Cell::Missing if qualifier.is_some() => Meaning::Censored(None),
            Cell::Missing | Cell::Failed => Meaning::Missing,
            Cell::Number(..) | Cell::Date(_) | Cell::Boolean(_) | Cell::Word => Meaning::Word,
        };
        let is_blank = text.is_empty() || self.notation.is_marked_missing(text);
        (!is_blank).then(|| RawLabel { text: text.into(), meaning, list: self.list, line })
    }
}

/// A file or a column that labels were read from.
pub struct LabelList {
    file: TableName,
    column: Option<String>,
    unit: Unit,
    is_of_folders: bool,
}

/// The labels of all examples, from all the places that gave some.
#[derive(Default)]
pub struct RawLabels {
    /// One entry per example.
    pub labels: Vec<Option<RawLabel>>,
    /// Whether the labels are classes even if they look like numbers. That holds for folder names, the labels of an IDX
    /// file, and categories in memory.
    pub are_classes: bool,
    /// Whether some labels came from a file that `suggest` or `label` wrote.
    pub are_suggested: bool,
    /// How label files say that examples were picked. Unlike the `groups`, they stay numbered as in the data's files.
    pub(crate) picks: BTreeMap<usize, Pick>,
    /// Whether the first list is the data's own target column.
    pub has_target_column: bool,
    pub lists: Vec<LabelList>,
    /// The group that a label file gives an example.
    pub groups: BTreeMap<usize, String>,
    /// The marks for "no label" that have been removed.
    pub marks: Vec<String>,
    /// Whether the data's table writes numbers like `1,5`.
    pub has_decimal_comma: bool,
    /// For a folder, a hash of the name of each file's sub-folder, whether or not that is a class.
    folder_hashes: Vec<u32>,
    pub(crate) written: Option<Arc<Written>>,
}

impl RawLabels {
    pub fn blank(examples: usize) -> Self {
        Self { labels: (0..examples).map(|_| None).collect(), ..Self::default() }
    }

    /// See [`Written::own_labels`]. It must be called before label files are added.
    pub fn own_labels(&self) -> Vec<u32> {
        let blank = label_hash("", None);
        match self.has_target_column {
            true => self.labels.iter().map(|label| label.as_ref().map_or(blank, RawLabel::hash)).collect(),
            false => self.folder_hashes.clone(),
        }
    }

    /// See [`Written::label_spellings`]. A number like `1,5` is left out, as its meaning depends on the file around it.
    pub fn spellings(&self) -> BTreeMap<usize, Box<str>> {
        let spelling = |label: &RawLabel| {
            let value = label.text.parse().ok().filter(|&value| label.meaning == Meaning::Number(value))?;
            (*label.text != value.to_string() && *label.text != unambiguous(value)).then(|| label.text.clone())
        };
        let labels = self.labels.iter().enumerate();
        labels.filter_map(|(example, label)| Some((example, spelling(label.as_ref()?)?))).collect()
    }

    pub fn is_blank(&self) -> bool {
        self.labels.iter().flatten().all(RawLabel::is_missing)
    }

    /// Drops the entries of the examples that could not be read.
    pub fn retain(&mut self, is_read: &[bool]) {
        self.labels.resize_with(is_read.len(), || None);
        let kept = (0..is_read.len()).filter(|&example| is_read[example]).enumerate();
        self.groups = kept.filter_map(|(new, old)| Some((new, self.groups.remove(&old)?))).collect();
        let mut is_read = is_read.iter();
        self.labels.retain(|_| is_read.next() == Some(&true));
    }

    /// Whether the label may be a mark for "no label". A folder's name never is.
    pub fn may_be_mark(&self, label: &RawLabel) -> bool {
        !self.lists[label.list].is_of_folders
    }

    /// Where a label was written, for a message.
    pub fn place(&self, label: &RawLabel) -> String {
        let LabelList { file, column, .. } = &self.lists[label.list];
        let line = file.at(label.line);
        column.as_ref().map(|column| format!("{line}, column {}", quote(column))).unwrap_or(line)
    }

    /// The first unit that any list has, or an empty string.
    pub fn unit(&self) -> &str {
        self.lists.iter().map(|list| list.unit.name.as_str()).find(|unit| !unit.is_empty()).unwrap_or("")
    }

    /// Checks that every list of numbers has the unit that a model was `trained` with, or else that all have the same.
    pub fn check_units(&self, trained: Option<&str>) -> Result<()> {
        let (expected, reference) =
            trained.map_or((self.unit(), "the other labels"), |unit| (unit, "the training data"));
        self.lists.iter().try_for_each(|LabelList { file, column, unit, .. }| {
            let place = column.as_ref().map_or(file.to_string(), |column| format!("{file}, column {}", quote(column)));
            unit.compare(expected, &place, reference)
        })
    }

    /// Each example's group, if a label file gave any. An example without a group is a group of its own.
    pub fn numbered_groups(&self) -> Option<Vec<u32>> {
        let names = Vec::from_iter(self.groups.values().cloned());
        let mut numbers =
            Vec::from_iter((names.len() as u32..).take(self.labels.len() * usize::from(!names.is_empty())));
        self.groups.keys().zip(number_groups("group", &names)).for_each(|(&i, number)| numbers[i] = number);
        (!names.is_empty()).then_some(numbers)
    }

    /// Registers a table's column as a list of labels, and returns the parser for it.
    pub fn add_column(&mut self, survey: &Survey, column: usize) -> Result<LabelParser> {
        let table = &survey.table;
        let parser = self.add_list(table.name.clone(), &table.notation);
        self.lists[parser.list].column = Some(table.header[column].clone());
        self.lists[parser.list].unit = survey.unit(column);
        self.are_classes |= table.declares_categories(column);
        survey.require_computed(column)?;
        survey.report_failed(column);
        Ok(LabelParser { convention: survey.number_convention(column)?, unit: survey.cell_unit(column), ..parser })
    }

    /// Registers a list of labels that is not a table's column, and returns the parser for it. Its numbers are taken to
    /// have a decimal point and no unit.
    pub fn add_list(&mut self, file: TableName, notation: &Notation) -> LabelParser {
        let list = self.lists.len();
        self.lists.push(LabelList { file, column: None, unit: Unit::default(), is_of_folders: false });
        LabelParser { list, convention: Convention::American, unit: "", notation: notation.clone() }
    }

    /// Labels for this many `examples`, of which the first are the rows of a table that may have a `target` column.
    pub fn of_target(examples: usize, survey: Option<&Survey>, target: Option<usize>) -> Result<Self> {
        let mut raw =
            Self { has_decimal_comma: survey.is_some_and(Survey::has_decimal_commas), ..Self::blank(examples) };
        let (Some(survey), Some(target)) = (survey, target) else { return Ok(raw) };
        let column = raw.add_column(survey, target)?;
        raw.has_target_column = true;
        for (label, row) in raw.labels.iter_mut().zip(survey.table.rows()?) {
            *label = row.map(|row| column.read(survey.table.notation.unescaped(row.get(target)), row.line))?;
        }
        Ok(raw)
    }

    /// Takes each example's label from the name of its folder, if that is a class. A name like `NA` can be a class,
    /// though it would mean a missing value in a table.
    pub fn add_folder_names(&mut self, folder: &Source, names: &[Option<&str>], is_class: impl Fn(&str) -> bool) {
        let name_of = |example: usize| names.get(example).copied().flatten();
        self.folder_hashes =
            (0..self.labels.len()).map(|it| label_hash(name_of(it).unwrap_or_default(), None)).collect();
        if !names.iter().flatten().any(|name| is_class(name)) {
            return;
        }
        let column = self.add_list(TableName::new(folder, "file"), &Notation::default());
        self.lists[column.list].is_of_folders = true;
        self.are_classes = true;
        for (example, label) in self.labels.iter_mut().enumerate() {
            *label =
                name_of(example).filter(|name| is_class(name)).and_then(|name| column.read(name, example as u64 + 1));
            if let Some(RawLabel { meaning: meaning @ (Meaning::Missing | Meaning::Censored(_)), .. }) = label {
                *meaning = Meaning::Word;
            }
        }
    }
}
