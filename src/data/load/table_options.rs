//! How tables and label files are opened, given the user's options and the model that they are read for.

use super::{ReadOptions, ReaderOptions};
use crate::data::dataset::{Purpose, Schema, TableStyle, Task};
use crate::data::formats::{NumberedColumns, TableOptions};
use crate::data::labels::LabelFiles;
use crate::data::labels::target::LabelOptions;
use crate::data::strings::Notation;

impl ReadOptions {
    /// The style that the data starts from: the earlier model's, with any further marks for a missing cell.
    pub(super) fn style(&self) -> TableStyle {
        let mut style = self.like.as_ref().map(|schema| schema.style.clone()).unwrap_or_default();
        for mark in self.missing.iter().map(|mark| mark.trim().to_owned()).filter(|mark| !mark.is_empty()) {
            if !style.missing.contains(&mark) {
                style.missing.push(mark);
            }
        }
        style
    }

    /// The earlier model, if these labels are of the target that it learned.
    pub(super) fn model_of_labels(&self) -> Option<&Schema> {
        self.like
            .as_ref()
            .filter(|schema| self.target.is_none() || schema.target.is_none() || schema.target == self.target)
    }

    pub(super) fn notation(&self) -> Notation {
        Notation::new(&self.style().missing).basic(self.basic_reading)
    }

    /// The options for the main table.
    pub(super) fn table_options(&self) -> TableOptions {
        let mut of_model = self.like.as_ref().map(|schema| for_model(schema, self.no_header)).unwrap_or_default();
        if self.model_of_labels().is_none() {
            of_model.percent_columns.iter_mut().for_each(|columns| columns.extend(self.target.clone()));
        }
        // A name with commas may be that of one column, or of several.
        let targets = self.target.iter().flat_map(|names| names.split(',').chain([names.as_str()]));
        let other_targets = self.ignore.iter().map(String::as_str);
        of_model.whole_lists.extend(targets.chain(other_targets).map(|name| name.trim().to_owned()));
        let sheet = self.sheet.clone();
        let categories = self.categories.clone();
        TableOptions { sheet, categories, no_header: self.no_header, notation: self.notation(), ..of_model }
    }

    /// The options for an `unlabeled` table, which has the main table's columns if those are `numbered`.
    pub(super) fn unlabeled_options(&self, numbered: Option<NumberedColumns>) -> TableOptions {
        TableOptions { sheet: None, numbered_like: numbered, ..self.table_options() }
    }

    pub(super) fn label_options<'a>(&'a self, listed: &'a [String]) -> LabelOptions<'a> {
        LabelOptions {
            listed,
            notation: self.notation(),
            keeps_limits: !self.labels_as_written,
            earlier: self.model_of_labels(),
        }
    }

    pub(crate) fn label_files(&self) -> LabelFiles<'_> {
        let is_for_numbers = self.task.is_some_and(Task::is_numeric) && !self.labels.is_empty();
        LabelFiles {
            labels: &self.labels,
            corrections: &self.corrections,
            target: self.target.as_deref().or(self.like.as_ref().and_then(|schema| schema.target.as_deref())),
            columns: self.label_columns.as_ref(),
            notation: self.notation(),
            shows_percent: self.model_of_labels().is_none_or(|schema| schema.style.label_unit == "%"),
            folder_classes: self.folder_classes.as_deref().or(is_for_numbers.then_some(&[])),
            keeps_written: self.purpose != Purpose::Training,
            are_tags: self.wanted_task() == Some(Task::Tags),
        }
    }
}

impl ReaderOptions {
    pub(super) fn table_options(&self, schema: &Schema) -> TableOptions {
        TableOptions { sheet: self.sheet.clone(), ..for_model(schema, self.no_header) }
    }

    pub(super) fn label_files<'a>(&'a self, schema: &'a Schema) -> LabelFiles<'a> {
        LabelFiles {
            target: schema.target.as_deref(),
            labels: &self.labels,
            corrections: &[],
            columns: self.label_columns.as_ref(),
            notation: Notation::new(&schema.style.missing),
            shows_percent: schema.style.label_unit == "%",
            folder_classes: (schema.task().is_numeric() && !self.labels.is_empty()).then_some(&[]),
            keeps_written: false,
            are_tags: schema.task() == Task::Tags,
        }
    }
}

/// Reads a table as the model's training table was read.
fn for_model(schema: &Schema, no_header: bool) -> TableOptions {
    let TableStyle { missing, units, label_unit, headerless_width, .. } = &schema.style;
    let width = headerless_width.or(schema.array_width.filter(|_| no_header));
    let target = schema.target.as_ref().and_then(|target| target.parse().ok());
    let inputs = units.iter().filter(|(_, unit)| *unit == "%").map(|(column, _)| column.clone());
    let labels = (label_unit == "%").then(|| schema.target.clone().unwrap_or("label".into()));
    TableOptions {
        no_header,
        numbered_like: width.map(|width| NumberedColumns { width, target }),
        notation: Notation::new(missing),
        percent_columns: Some(inputs.chain(labels).collect()),
        whole_lists: vec![schema.target.clone().unwrap_or("label".into())],
        ..TableOptions::default()
    }
}
