//! A table with a row for each step, of one recording or of many.

use std::collections::HashMap;

use super::even_steps::{self, Clock};
use crate::data::columns::{Survey, features, require_columns};
use crate::data::dataset::{Recording, SeriesColumns, TableStyle};
use crate::data::formats::Table;
use crate::data::labels::{RawLabel, RawLabels};
use crate::data::strings::{are_one_name, quote};
use crate::settings::{ORDER, SERIES, TARGET};
use crate::{Error, Result};

pub struct LongTable {
    pub survey: Survey,
    /// The name of each recording, in the order in which they first occur.
    pub names: Vec<String>,
    /// The rows of each recording, in the order of the file.
    pub rows_of: Vec<Vec<usize>>,
}

/// The columns in the setting `series`: one name, or several with commas between them.
pub fn recording_columns(table: &Table, names: &str) -> Result<Vec<usize>> {
    let require = |name: &str| table.require(name.trim(), &format!("for {SERIES}"));
    table.find(names).map_or_else(|| names.split(',').map(require).collect(), |column| Ok(vec![column]))
}

impl LongTable {
    /// The cells of the columns of `recordings` name a row's recording. Without such columns, all rows are of one. A row
    /// with a blank name belongs with the row above it.
    pub fn new(table: Table, recordings: &[usize]) -> Result<Self> {
        let survey = Survey::to_hold(table)?.require_rows()?;
        let Some(&column) = recordings.first() else {
            return Ok(Self { names: vec!["1".into()], rows_of: vec![(0..survey.rows).collect()], survey });
        };
        let mut names = Vec::<String>::new();
        let mut rows_of = Vec::<Vec<usize>>::new();
        let mut numbers = HashMap::new();
        let mut current = None::<usize>;
        let mut parts = vec![String::new(); recordings.len()];
        for (index, row) in survey.table.rows()?.enumerate() {
            let row = row?;
            // A name that stands only in its first row holds for the rows below.
            for (part, &column) in parts.iter_mut().zip(recordings).filter(|it| !row.get(*it.1).is_empty()) {
                survey.table.notation.unescaped(row.get(column)).clone_into(part);
            }
            let name = &parts.join("/");
            if !parts[0].is_empty() && current.is_none_or(|current| names[current] != *name) {
                current = Some(*numbers.entry(name.to_owned()).or_insert_with(|| {
                    names.push(name.into());
                    rows_of.push(Vec::new());
                    names.len() - 1
                }));
            }
            let nameless =
                || Error::input(format!("{}: no recording is named; fill it in", survey.table.cell(row.line, column)));
            rows_of[current.ok_or_else(nameless)?].push(index);
        }
        Ok(Self { survey, names, rows_of })
    }

    /// A cell of the named column for each recording: the first that is not blank.
    pub fn cells(&self, column: &str) -> Result<Vec<String>> {
        let all = self.survey.table.cells(column)?;
        let first = |rows: &Vec<usize>| rows.iter().map(|&row| &all[row]).find(|cell| !cell.is_empty()).cloned();
        Ok(self.rows_of.iter().map(|rows| first(rows).unwrap_or_default()).collect())
    }

    /// Each recording's label, which any or all of its rows may hold.
    pub fn labels(&self, target: Option<usize>) -> Result<RawLabels> {
        let mut raw = RawLabels::of_target(self.survey.rows, Some(&self.survey), target)?;
        let mut of_rows = std::mem::take(&mut raw.labels);
        for (name, rows) in self.names.iter().zip(&self.rows_of) {
            let mut labels = Vec::from_iter(rows.iter().filter_map(|&row| of_rows[row].take()));
            // A mark like NA in the other rows of a labeled recording is a blank.
            labels.sort_by_key(|label| label.is_missing());
            let differs = |other: &&RawLabel| {
                !other.is_missing() && !are_one_name(&other.text, &labels[0].text) && other.hash() != labels[0].hash()
            };
            if let Some(other) = labels.iter().find(differs) {
                let both = format!("{} and {}", quote(&labels[0].text), quote(&other.text));
                let problem = format!("{}: the recording {} has the labels {both}", raw.place(other), quote(name));
                let remedy = format!("a recording takes one label, so name its parts apart in the {SERIES} column");
                return Err(Error::input(format!("{problem}; {remedy}, or name another {TARGET}")));
            }
            raw.labels.push(labels.into_iter().next());
        }
        Ok(raw)
    }

    pub fn recordings(&self, columns: &SeriesColumns, style: &TableStyle) -> Result<Vec<Recording>> {
        let table = &self.survey.table;
        require_columns(table, &columns.channels)?;
        let order = columns.order.as_ref().filter(|order| table.find(&order.name).is_some());
        let read = Vec::from_iter(columns.channels.iter().chain(order).cloned());
        let cells = features::encode(std::slice::from_ref(&self.survey), &read, style)?;
        let channels = columns.channels.len();
        let recording = |(name, rows): (&String, &Vec<usize>)| {
            let Some(order) = order else {
                return Ok(even_steps::series(
                    rows.len(),
                    channels,
                    |row, channel| cells.row(rows[row])[channel],
                    None,
                ));
            };
            let mut of_rows = Vec::from_iter(rows.iter().map(|&row| cells.row(row)[channels]));
            if order.kind.is_date() {
                carry_past_midnight(&mut of_rows);
            }
            let time = |position: usize| of_rows[position];
            let mut sorted = Vec::from_iter((0..rows.len()).filter(|&position| !time(position).is_nan()));
            if sorted.is_empty() {
                let problem =
                    format!("the recording {} has no value in the column {}", quote(name), quote(&order.name));
                return table.refuse(format!("{problem}; fill it in, or name another {ORDER}"));
            }
            sorted.sort_by(|&a, &b| time(a).total_cmp(&time(b)));
            if let Some(pair) = sorted.windows(2).find(|pair| time(pair[0]) == time(pair[1]) && pair[1] > pair[0] + 1) {
                let step = format!("{} = {}", order.name, order.kind.show(time(pair[0])));
                let problem = format!("the recording {} comes to {step} twice", quote(name));
                return table
                    .refuse(format!("{problem}; give {SERIES} the columns that tell all recordings apart, as in A,B"));
            }
            let times = Vec::from_iter(sorted.iter().map(|&position| time(position)));
            let value = |row: usize, channel: usize| cells.row(rows[sorted[row]])[channel];
            Ok(even_steps::series(sorted.len(), channels, value, Some(Clock { times: &times, step: columns.step })))
        };
        self.names.iter().zip(&self.rows_of).map(recording).collect()
    }
}

/// Adds a day to times of day wherever they start again, if they otherwise never fall.
fn carry_past_midnight(seconds: &mut [f64]) {
    const DAY: f64 = 86_400.0;
    let wraps = |pair: &[f64]| (0.9 * DAY..DAY).contains(&(pair[0] - pair[1]));
    let are_of_one_day = seconds.iter().all(|time| (0.0..DAY).contains(time));
    if are_of_one_day && seconds.windows(2).all(|pair| pair[0] <= pair[1] || wraps(pair)) {
        seconds
            .chunk_by_mut(|a, b| a <= b)
            .zip(0..)
            .for_each(|(day, days)| day.iter_mut().for_each(|it| *it += f64::from(days) * DAY));
    }
}
