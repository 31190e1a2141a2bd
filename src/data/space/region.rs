//! A space applied to a table's columns. It draws rows, moves them, and measures how far apart they are.

use rand::{Rng, RngExt};

use super::Space;
use super::file::{Allowed, Rule};
use super::sums::Sum;
use super::values::Values;
use crate::data::dataset::{Column, ColumnKind, Rows};
use crate::data::strings::{Cell, Convention, NameIndex, Notation, are_one_name, duration, list, quote, suggest};
use crate::notices::warning;
use crate::settings::{CATEGORIES, IGNORE};
use crate::{Key, Result};

/// How many rows are drawn before a sum is taken to be impossible on its columns' steps.
const TRIES: usize = 20_000;
/// A move changes about this many columns. In many dimensions, changing them all nearly always does harm.
const COLUMNS_MOVED: f64 = 3.0;
/// A range that is this wide has a standard deviation of 1.
const ENCODED_RANGE: f64 = 3.464;

pub struct Region {
    /// The data's columns, with any levels that only the space has.
    pub columns: Vec<Column>,
    /// The dates that the space does not name. New rows count as of the latest, and leave the cell blank.
    pub open_dates: Vec<usize>,
    /// For each column, the values of the space's levels, and how the space spells each.
    pub spellings: Vec<Vec<(f64, String)>>,
    values: Vec<Values>,
    sums: Vec<Sum>,
    /// Each column's least and greatest value, over the space and the data.
    spans: Vec<[f64; 2]>,
}

impl Region {
    pub fn new(space: &Space, columns: &[Column], rows: &Rows) -> Result<Self> {
        let names = Vec::from_iter(columns.iter().map(|column| column.name.clone()));
        let mut columns = columns.to_vec();
        let found = space.find_among(&names, "the model")?;
        let mut values = Vec::new();
        let mut spans = Vec::new();
        let mut open_dates = Vec::new();
        let mut unnamed = Vec::new();
        let mut spellings = vec![Vec::new(); columns.len()];
        for (index, column) in columns.iter_mut().enumerate() {
            let mut seen = Vec::from_iter((0..rows.len()).map(|i| rows.row(i)[index]).filter(|cell| !cell.is_nan()));
            seen.sort_by(f64::total_cmp);
            seen.dedup();
            let own = match found.iter().position(|&it| it == index) {
                Some(rule) => of_rule(space, &space.rules[rule], column, seen.is_empty(), &mut spellings[index])?,
                None if matches!(column.kind, ColumnKind::Date { .. }) || seen.is_empty() => {
                    open_dates.push(index);
                    Values::OneOf(vec![seen.last().copied().unwrap_or(0.0)])
                }
                None => {
                    unnamed.push(&names[index]);
                    as_in_the_data(&column.kind, &seen)
                }
            };
            let [least, most] = own.ends();
            spans.push([seen.first().map_or(least, |it| it.min(least)), seen.last().map_or(most, |it| it.max(most))]);
            values.push(own);
        }
        if !unnamed.is_empty() {
            let finding = format!("does not name {}, so new rows range over the data's values", list(&unnamed));
            let remedy = format!("give each its bounds or its value, or {IGNORE} one that you cannot choose");
            warning!("input_not_in_space", format!("{} {finding}", space.name), remedy);
        }
        let mut region = Self { columns, open_dates, spellings, values, sums: Vec::new(), spans };
        for rule in &space.sums {
            let parts = Vec::from_iter(rule.rules.iter().map(|&rule| found[rule]));
            region.add_sum(parts, rule.total).map_err(|problem| space.error(rule.line, problem))?;
        }
        Ok(region)
    }

    fn add_sum(&mut self, parts: Vec<usize>, total: f64) -> Result<(), String> {
        if let Some(&other) = parts.iter().find(|&&part| self.columns[part].kind != ColumnKind::Number) {
            return Err(format!("{} holds no numbers, so it cannot be in a sum", quote(&self.columns[other].name)));
        }
        self.sums.push(Sum::new(parts, total, &self.values)?);
        let rng = &mut Key(0).rng();
        let problem = format!("no values were found on these columns' steps and levels that add up to {total}");
        (0..TRIES).find_map(|_| self.sample(rng)).map(drop).ok_or(problem)
    }

    /// The row that has, in each column, these `shares` of its values below it. `None` if it cannot meet the sums.
    pub fn at(&self, shares: &[f64]) -> Option<Vec<f64>> {
        self.with_sums_met(self.values.iter().zip(shares).map(|(values, &share)| values.at(share)).collect())
    }

    pub fn sample(&self, rng: &mut impl Rng) -> Option<Vec<f64>> {
        self.with_sums_met(self.values.iter().map(|values| values.at(rng.random())).collect())
    }

    /// A row near another, which may lie outside the region. Some columns move by about `size` times their range.
    pub fn near(&self, row: &[f64], size: f64, rng: &mut impl Rng) -> Option<Vec<f64>> {
        let chance = COLUMNS_MOVED / self.values.iter().filter(|values| values.varies()).count() as f64;
        let moved = |((values, column), &cell): ((&Values, &Column), &f64)| {
            let [least, most] = values.ends();
            let moves = rng.random::<f64>() < chance;
            let is_ordered = column.kind == ColumnKind::Number && matches!(values, Values::Between { .. });
            if cell.is_nan() || (moves && !is_ordered && rng.random::<f64>() < 2.0 * size) {
                return values.at(rng.random());
            }
            let reach = if moves && is_ordered {
                (2.0 * size * (most - least)).max(values.coarseness().min(most - least))
            } else {
                0.0
            };
            values.nearest(cell + reach * (rng.random::<f64>() - rng.random::<f64>()))
        };
        self.with_sums_met(self.values.iter().zip(&self.columns).zip(row).map(moved).collect())
    }

    /// A row of the data as it would be if it were made now. Its date alone does not make it another row.
    pub fn as_of_now(&self, mut row: Vec<f64>) -> Vec<f64> {
        self.open_dates.iter().for_each(|&column| row[column] = self.values[column].ends()[1]);
        row
    }

    fn with_sums_met(&self, mut row: Vec<f64>) -> Option<Vec<f64>> {
        self.sums.iter().all(|sum| sum.meet(&mut row, &self.values)).then_some(row)
    }

    /// How many coordinates [`encode`](Self::encode) gives.
    pub fn width(&self) -> usize {
        self.encode(&vec![f64::NAN; self.columns.len()]).len()
    }

    /// A row as a point in which each column counts alike. A missing number lies in the middle.
    pub fn encode(&self, row: &[f64]) -> Vec<f64> {
        let mut point = Vec::with_capacity(row.len());
        for ((column, &[least, most]), &cell) in self.columns.iter().zip(&self.spans).zip(row) {
            match &column.kind {
                _ if least == most => {}
                ColumnKind::Category(levels) => {
                    point.extend((0..levels.len()).map(|it| 1.5 * f64::from(cell == it as f64)))
                }
                _ if cell.is_nan() => point.push(0.0),
                _ => point.push(ENCODED_RANGE * (cell - least.midpoint(most)) / (most - least)),
            }
        }
        point
    }
}

/// The values of a column that the space does not name. `seen` are its distinct values, in order.
fn as_in_the_data(kind: &ColumnKind, seen: &[f64]) -> Values {
    match (kind, seen) {
        (ColumnKind::Number, &[min, _, .., max]) => {
            Values::Between { min, max, step: seen.iter().all(|it| it.fract() == 0.0).then_some(1.0) }
        }
        _ => Values::OneOf(seen.to_vec()),
    }
}

/// The values that a rule allows. A column that `is_blank` in the data takes its kind from the rule. Each level is
/// added to the `spellings`.
fn of_rule(
    space: &Space,
    rule: &Rule,
    column: &mut Column,
    is_blank: bool,
    spellings: &mut Vec<(f64, String)>,
) -> Result<Values> {
    let name = quote(&column.name);
    let error = |problem: String| space.error(rule.line, problem);
    let levels = match (&rule.allowed, &column.kind) {
        (&Allowed::Between { min, max, step }, ColumnKind::Number) => return Ok(Values::Between { min, max, step }),
        (Allowed::Between { .. }, _) => {
            return Err(error(format!("{name} holds no numbers in the data; give it levels or a value")));
        }
        (Allowed::Levels(levels), _) => levels,
    };
    if is_blank && !levels.iter().all(|level| Cell::is_number(level)) {
        column.kind = ColumnKind::Category(Vec::new());
    }
    let mut values = Vec::new();
    for level in levels {
        values.push(match (&mut column.kind, Notation::default().read(level).0) {
            (ColumnKind::Category(known), _) => find_level(known, level, levels).unwrap_or_else(|| {
                let remedy = suggest(level, known);
                if !is_blank && remedy.starts_with("did you mean") {
                    let finding = format!("no row has {} as its {name} yet", quote(level));
                    warning!("level_not_in_data", format!("{}: {finding}", space.place(rule.line)), remedy);
                }
                known.push(level.clone());
                known.len() - 1
            }) as f64,
            (ColumnKind::Number, Cell::Number(reading, _)) | (ColumnKind::Date { .. }, Cell::Date(reading)) => {
                reading.value(Convention::American)
            }
            // Times of day and longer durations are both seconds.
            (ColumnKind::Number | ColumnKind::Date { .. }, Cell::Number(reading, _) | Cell::Date(reading))
                if duration::read(level).is_some() =>
            {
                reading.value(Convention::American)
            }
            (ColumnKind::Boolean, Cell::Boolean(flag)) => flag.into(),
            (ColumnKind::Boolean, _) if level == "0" || level == "1" => f64::from(level == "1"),
            _ => {
                let problem = format!("{} is not like the data's values of {name}", quote(level));
                return Err(error(format!("{problem}; if they are names, pass {}", CATEGORIES.with(&name))));
            }
        });
    }
    spellings.extend(values.iter().copied().zip(levels.iter().cloned()));
    values.sort_by(f64::total_cmp);
    values.dedup();
    Ok(Values::OneOf(values))
}

/// The `known` category that one of a space's `levels` means. A loose spelling does not match a category that another
/// level names.
fn find_level(known: &[String], level: &str, levels: &[String]) -> Option<usize> {
    let is_free = |&index: &usize| are_one_name(&known[index], level) || !levels.contains(&known[index]);
    NameIndex::new(known).find(level).filter(is_free)
}
