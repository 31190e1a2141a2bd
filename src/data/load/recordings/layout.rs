//! Tells which columns of a table of series are channels, and which one holds the steps.

use super::even_steps::usual_step;
use super::long_table::LongTable;
use crate::Result;
use crate::data::columns::{LeftOut, features};
use crate::data::dataset::{Column, ColumnKind, Rows, SeriesColumns, Skipped, TableStyle};
use crate::data::io::{Source, limits};
use crate::data::load::ReadOptions;
use crate::data::strings::{fold, is_any, quote};
use crate::notices::{self, note};
use crate::settings::{IGNORE, ORDER, SERIES};

/// A column with one of these names holds the steps, in whatever order the rows are.
const NAMES_OF_STEPS: &[&str] = &["time", "timestamp", "step", "timestep"];
/// With one of these words in its name, it does if its values never fall, or are steady once sorted. `t` may also be a
/// temperature.
const WORDS_OF_STEPS: &[&str] =
    &["time", "timestamp", "t", "step", "frame", "sample", "elapsed", "seconds", "sec", "ms", "millis", "micros"];
/// A clock is steady if this share of its steps lie within a factor of two of their median. Of the gaps between sorted
/// measurements, under half do.
const STEADY_SHARE: f64 = 0.8;

pub struct Layout {
    pub columns: SeriesColumns,
    pub style: TableStyle,
    pub left_out: Vec<Skipped>,
}

/// The numbers and dates of some tables.
struct Values<'a> {
    columns: Vec<Column>,
    parts: Vec<(&'a LongTable, Rows)>,
}

impl Values<'_> {
    /// The known values of a column in each recording.
    fn recordings(&self, column: usize) -> impl Iterator<Item = Vec<f64>> {
        self.parts.iter().flat_map(move |(table, cells)| {
            let values = move |rows: &Vec<usize>| {
                rows.iter().map(|&row| cells.row(row)[column]).filter(|it| !it.is_nan()).collect()
            };
            table.rows_of.iter().map(values)
        })
    }

    fn varies(&self, column: usize) -> bool {
        self.recordings(column).any(|values| values.iter().any(|&value| value != values[0]))
    }

    /// Whether its values, once sorted, rise at a steady pace in each recording.
    fn is_steady(&self, column: usize) -> bool {
        let [mut steady, mut all] = [0, 0];
        for mut values in self.recordings(column).filter(|values| values.len() > 2) {
            values.sort_by(f64::total_cmp);
            let usual = usual_step(&values).unwrap_or(f64::NAN);
            steady +=
                values.windows(2).filter(|pair| (usual / 2.0..=2.0 * usual).contains(&(pair[1] - pair[0]))).count();
            all += values.len() - 1;
        }
        steady as f64 > STEADY_SHARE * all as f64
    }

    fn never_falls(&self, column: usize) -> bool {
        self.recordings(column).all(|values| values.is_sorted())
    }

    /// The median step of a column, over all recordings.
    fn usual_step(&self, column: usize) -> Option<f64> {
        let of_recording = |mut times: Vec<f64>| {
            times.sort_by(f64::total_cmp);
            usual_step(&times)
        };
        let mut steps = Vec::from_iter(self.recordings(column).filter_map(of_recording));
        steps.sort_by(f64::total_cmp);
        steps.get(steps.len() / 2).copied()
    }

    fn find_order(&self) -> Option<usize> {
        let by_name = |&column: &usize| {
            let Column { name, kind } = &self.columns[column];
            let has_word = || name.split(|c: char| !c.is_alphanumeric()).any(|word| is_any(word, WORDS_OF_STEPS));
            let is_a_clock = || self.never_falls(column) || self.is_steady(column);
            (kind.is_date() || is_any(name, NAMES_OF_STEPS) || (has_word() && is_a_clock())) && self.varies(column)
        };
        // A time of day is finer than its date, but falls at midnight.
        let different =
            |column: usize| self.recordings(column).map(|it| it.chunk_by(|a, b| a == b).count()).sum::<usize>();

        (0..self.columns.len())
            .rev()
            .filter(by_name)
            .max_by_key(|&column| (self.never_falls(column), different(column)))
    }
}

/// The layout of some `tables` with the same columns. The columns that are `taken` have other roles.
pub fn find(source: &Source, tables: &[LongTable], taken: &[usize], options: &ReadOptions) -> Result<Layout> {
    let survey = &tables[0].survey;
    let mut left_out = LeftOut::default();
    let mut columns = Vec::new();
    let mut words = Vec::new();
    for (position, name) in survey.table.header.iter().enumerate() {
        if taken.contains(&position) || name.is_empty() || survey.table.is_index(position) {
            continue;
        }
        match survey.kind(position) {
            ColumnKind::Category(_) => words.push(name),
            // Once the order is named, other dates are not parsed, so an ambiguous one is no error.
            kind if kind.is_date()
                && options.order_column().is_some_and(|it| survey.table.find(it) != Some(position)) =>
            {
                words.push(name);
            }
            kind => columns.push(Column { name: name.clone(), kind }),
        }
    }
    let style = TableStyle { units: features::units(survey, &columns), ..options.style() };
    // The cells are read again for the series, and give their notes then.
    let read = |table: &LongTable| features::encode(std::slice::from_ref(&table.survey), &columns, &style);
    let cells = notices::collect(|| tables.iter().map(read).collect::<Result<Vec<_>>>()).0?;
    let parts = tables.iter().zip(cells).collect();
    let values = Values { columns, parts };

    let order = match options.order_column() {
        Some(name) => {
            let name = &survey.table.header[survey.table.require(name, &format!("for {ORDER}"))?];
            let problem =
                format!("the column {} of {ORDER} holds neither dates nor numbers, or has another role", quote(name));
            Some(values.columns.iter().position(|it| it.name == *name).ok_or_else(|| survey.table.error(problem))?)
        }
        None if options.has_no_order() => None,
        None => values.find_order().inspect(|&column| {
            let finding = format!("the column {} gives each row's step", quote(&values.columns[column].name));
            note!("steps_found", finding, format!("{ORDER} overrides this"));
        }),
    };
    order.map_or(Ok(()), |order| refuse_channels_in_rows(&values, order, &words))?;

    words.iter().for_each(|name| left_out.add(name, "a channel holds numbers"));
    let mut channels = Vec::new();
    let others = Vec::from_iter(values.columns.iter().enumerate().filter(|&(index, _)| Some(index) != order));
    let varying = others.iter().filter(|(index, column)| !column.kind.is_date() && values.varies(*index)).count();
    // A clock, or a number like the subject's, would tell when and by whom a class was recorded.
    for (index, column) in others {
        if column.kind.is_date() {
            left_out.add(&column.name, "a channel holds numbers");
        } else if values.recordings(index).all(|values| values.is_empty()) {
            left_out.add(&column.name, "no values");
        } else if !values.varies(index) && varying > 0 {
            left_out.add(&column.name, "it changes within no recording");
        } else if varying > 1 && values.never_falls(index) && values.is_steady(index) {
            left_out.add(&column.name, "it rises steadily, like a clock");
        } else {
            channels.push(column.clone());
        }
    }
    if channels.len() > limits::CHANNELS {
        let problem = format!("{} channels are over the limit of {}", channels.len(), limits::CHANNELS);
        return source.refuse(format!("{problem}; a series has a row for each step, and a column for each channel"));
    } else if tables.len() == 1 && tables[0].rows_of.iter().all(|rows| rows.len() == 1) {
        return source.refuse(format!("every recording has one row; if each row is an example, leave out {SERIES}"));
    }
    let left_out = left_out.report(source, !channels.is_empty())?;
    let step = order.and_then(|order| values.usual_step(order));
    let order = order.map(|order| values.columns[order].clone());
    Ok(Layout { columns: SeriesColumns { channels, recording: None, order, step }, style, left_out })
}

/// Refuses a table in which a column of `words` tells apart the rows of one step. Those rows are different channels.
fn refuse_channels_in_rows(values: &Values, order: usize, words: &[&String]) -> Result<()> {
    let (LongTable { survey, rows_of, .. }, cells) = &values.parts[0];
    let mut rows = rows_of[0].clone();
    let time = |row: usize| cells.row(row)[order];
    rows.sort_by(|&a, &b| time(a).total_cmp(&time(b)));
    let ties = Vec::from_iter(rows.windows(2).filter(|pair| time(pair[0]) == time(pair[1])));
    for name in words.iter().filter(|_| !ties.is_empty()) {
        let texts = survey.table.cells(name)?;
        if ties.iter().all(|pair| fold(&texts[pair[0]]) != fold(&texts[pair[1]])) {
            let problem = format!("several rows have the same step, and differ in the column {}", quote(name));
            let remedy = format!("if it names channels, give each a column; if recordings, give it to {SERIES}");
            return survey.table.refuse(format!("{problem}; {remedy}; otherwise to {IGNORE}"));
        }
    }
    Ok(())
}
