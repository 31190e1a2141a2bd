//! Rows of statistics below a table, such as its totals, its means and its standard deviations.
//!
//! A word like "average" or "max" may just as well be a category. So such rows are left out only if no row above begins
//! with that word, and the numbers in one of them really are that statistic of their columns.

use std::collections::{HashSet, VecDeque};

use super::record::{Record, Records};
use crate::Result;
use crate::data::strings::{Cell, Convention, Notation};

/// How many rows a summary may have.
const MOST_ROWS: usize = 30;
/// With fewer rows of data than this, a new word like "mean" in a last row is too weak a sign to warn of a summary.
const FEWEST_FOR_SUSPICION: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Statistic {
    Sum,
    Mean,
    Deviation,
    Least,
    Most,
    Count,
    /// A statistic that is not checked, such as the median.
    Other,
}

const WORDS: [(Statistic, &[&str]); 7] = [
    (Statistic::Sum, &["total", "totals", "grand", "sum", "summe", "gesamt"]),
    (Statistic::Mean, &["mean", "means", "average", "averages", "avg", "mittelwert", "moyenne", "media", "promedio"]),
    (Statistic::Deviation, &["sd", "s.d", "std", "st.dev", "stdev", "stddev", "standard", "stabw"]),
    (Statistic::Least, &["min", "minimum"]),
    (Statistic::Most, &["max", "maximum"]),
    (Statistic::Count, &["n", "count"]),
    (Statistic::Other, &["median", "mode", "se", "sem", "cv", "rsd", "var", "variance", "range", "25%", "50%", "75%"]),
];

/// What became of the last rows that are named like statistics.
#[derive(Clone, Copy)]
pub enum Verdict {
    Data,
    /// They are kept, though the row on this line may be a summary.
    Doubtful(u64),
    /// The rows from this line on are left out.
    Summary(u64),
}

/// The word that a row begins with, if it names a statistic, and its column.
pub fn heading(row: &Record) -> Option<(Statistic, &'static str, usize)> {
    let (column, cell) = row.iter().enumerate().find(|(_, cell)| !cell.is_empty())?;
    if !cell.starts_with(char::is_alphabetic) && !cell.ends_with('%') {
        return None;
    }
    let first = cell.split([' ', ':', '(', '±', '_']).next()?.trim_end_matches('.');
    let known = |&(statistic, words): &(Statistic, &[&'static str])| {
        Some((statistic, *words.iter().find(|word| first.eq_ignore_ascii_case(word))?, column))
    };
    WORDS.iter().find_map(known)
}

/// Holds back rows that are named like statistics until an ordinary row follows. If the table ends first, `judge` gets
/// them.
pub fn without_summary(
    mut rows: Records,
    mut judge: impl FnMut(&[Record]) -> Result<Verdict> + Send + 'static,
) -> Records {
    let mut held = Vec::<Record>::new();
    let mut ready = VecDeque::new();
    Box::new(std::iter::from_fn(move || {
        while ready.is_empty() {
            match rows.next() {
                // A row with one cell below a summary is a footnote.
                Some(Ok(row)) if heading(&row).is_some() || (!held.is_empty() && row.filled().count() == 1) => {
                    ready.extend((held.len() == MOST_ROWS).then(|| Ok(held.remove(0))));
                    held.push(row);
                }
                row if held.is_empty() => return row,
                Some(row) => ready.extend(held.drain(..).map(Ok).chain([row])),
                None => {
                    match judge(&held) {
                        Ok(Verdict::Summary(line)) => held.retain(|row| row.line < line),
                        Ok(Verdict::Data | Verdict::Doubtful(_)) => {}
                        Err(error) => return Some(Err(error)),
                    }
                    ready.extend(held.drain(..).map(Ok));
                    break;
                }
            }
        }
        ready.pop_front()
    }))
}

/// Judges the `last` rows of a table against `all` its rows, which include them.
pub fn judge(all: Records, last: &[Record]) -> Result<Verdict> {
    let mut columns = Vec::<Moments>::new();
    let mut seen = HashSet::new();
    for (count, row) in all.enumerate() {
        let row = row?;
        let word = heading(&row).map(|(_, word, _)| word);
        if row.line >= last[0].line && word.is_some_and(|word| !seen.contains(word)) {
            let mut candidates = last.iter().filter(|other| other.line >= row.line);
            return Ok(match candidates.any(|candidate| count > 2 && summarises(candidate, &columns, count)) {
                true => Verdict::Summary(row.line),
                false if count >= FEWEST_FOR_SUSPICION => Verdict::Doubtful(row.line),
                false => Verdict::Data,
            });
        }
        seen.extend(word);
        add_row(&mut columns, &row);
    }
    Ok(Verdict::Data)
}

pub fn add_row(columns: &mut Vec<Moments>, row: &Record) {
    columns.resize(columns.len().max(row.cells.len()), Moments::default());
    for (column, cell) in columns.iter_mut().zip(row.iter()) {
        value_of(cell).into_iter().for_each(|value| column.add(value));
    }
}

fn value_of(cell: &str) -> Option<f64> {
    let (Cell::Number(reading, _), _) = Notation::default().read(cell) else { return None };
    Some(reading.value(Convention::American))
}

/// Whether a row's numbers are the statistic that it names, or its name stands in a column of numbers.
fn summarises(row: &Record, columns: &[Moments], rows: usize) -> bool {
    let Some((statistic, word, position)) = heading(row) else { return false };
    let is_among_numbers = columns.get(position).is_some_and(|column| 2.0 * column.count > rows as f64);
    (is_among_numbers && !Cell::is_number(word)) || agrees_with(row, columns, statistic)
}

/// Whether two thirds of a row's numbers are this statistic of their columns.
pub fn agrees_with(row: &Record, columns: &[Moments], statistic: Statistic) -> bool {
    let agreements = Vec::from_iter(row.iter().zip(columns).filter_map(|(cell, column)| {
        let value = value_of(cell).filter(|_| column.count > 0.0)?;
        let decimals =
            cell.split(['.', ',']).nth(1).map_or(0, |rest| rest.bytes().take_while(u8::is_ascii_digit).count());
        let rounding = 0.5 * 0.1f64.powi(decimals as i32) + 1e-9 * value.abs();
        Some(column.values_of(statistic).iter().any(|exact| (value - exact).abs() <= rounding))
    }));
    let agreeing = agreements.iter().filter(|&&agrees| agrees).count();
    agreeing > 0 && 3 * agreeing >= 2 * agreements.len()
}

/// The running statistics of a column, by Welford's method.
#[derive(Clone, Default)]
pub struct Moments {
    count: f64,
    mean: f64,
    squared_deviations: f64,
    range: Option<[f64; 2]>,
}

impl Moments {
    fn add(&mut self, value: f64) {
        let before = value - self.mean;
        self.count += 1.0;
        self.mean += before / self.count;
        self.squared_deviations += before * (value - self.mean);
        self.range = Some(self.range.map_or([value; 2], |[least, most]| [least.min(value), most.max(value)]));
    }

    /// The values that a spreadsheet may give for a statistic.
    fn values_of(&self, statistic: Statistic) -> Vec<f64> {
        match statistic {
            Statistic::Sum => vec![self.mean * self.count],
            Statistic::Mean => vec![self.mean],
            Statistic::Deviation => [self.count, self.count - 1.0].map(|n| (self.squared_deviations / n).sqrt()).into(),
            Statistic::Least => self.range.map(|[least, _]| least).into_iter().collect(),
            Statistic::Most => self.range.map(|[_, most]| most).into_iter().collect(),
            Statistic::Count => vec![self.count],
            Statistic::Other => Vec::new(),
        }
    }
}
