//! A space applied to a table's columns. It draws rows, moves them, and measures how far apart they are.

use rand::{Rng, RngExt};

use super::Space;
use super::file::{Allowed, Rule};
use super::levels::garbled_levels;
use super::requirement::Requirement;
use super::sums::Sums;
use super::values::Values;
use crate::data::dataset::{Column, ColumnKind, Rows};
use crate::data::strings::{Cell, Convention, NameIndex, Notation, are_one_name, duration, list, quote, suggest};
use crate::notices::{note, warning};
use crate::settings::{CATEGORIES, IGNORE};
use crate::{Key, Result};

/// How many times rows are moved to meet the sums, before those are taken to be impossible.
const TRIES: usize = 60_000;
/// A move changes about this many columns. In many dimensions, changing them all nearly always does harm.
const COLUMNS_MOVED: f64 = 3.0;
/// A range that is this wide has a standard deviation of 1.
const ENCODED_RANGE: f64 = 3.464;
/// A positive range of three decades is searched on a log scale. The margin allows for the rounding of the ratio.
const LOG_RATIO: f64 = 999.999;
/// On a log scale, a control without any dose counts as this share of the least dose.
const LEAST_DOSE: f64 = 0.1;

/// Where a column's values lie among the coordinates of a point.
#[derive(Clone, Copy)]
struct Axis {
    /// On a log scale, the value that all smaller values count as.
    log_floor: Option<f64>,
    /// The least and the greatest value, over the space and the data.
    span: [f64; 2],
}

impl Axis {
    fn scaled(self, value: f64) -> f64 {
        self.log_floor.map_or(value, |floor| value.max(floor).ln())
    }

    fn coordinate(self, value: f64) -> f64 {
        let [least, most] = self.span.map(|end| self.scaled(end));
        ENCODED_RANGE * (self.scaled(value) - least.midpoint(most)) / (most - least)
    }
}

pub struct Region {
    /// The data's columns, with any levels that only the space has.
    pub columns: Vec<Column>,
    /// The dates that the space does not name. New rows count as of the latest, and leave the cell blank.
    pub open_dates: Vec<usize>,
    /// For each column, the values of the space's levels, and how the space spells each.
    pub spellings: Vec<Vec<(f64, String)>>,
    values: Vec<Values>,
    sums: Sums,
    axes: Vec<Axis>,
    /// For each column, the levels of the data that are misspelled levels of the space, each with the level meant.
    garbled: Vec<Vec<[f64; 2]>>,
}

impl Region {
    pub fn new(space: &Space, columns: &[Column], rows: &Rows) -> Result<Self> {
        let names = Vec::from_iter(columns.iter().map(|column| column.name.clone()));
        let mut columns = columns.to_vec();
        let found = space.find_among(&names, "the model")?;
        let mut values = Vec::new();
        let mut axes = Vec::new();
        let mut garbled = vec![Vec::new(); columns.len()];
        let mut open_dates = Vec::new();
        let mut unnamed = Vec::new();
        let mut spellings = vec![Vec::new(); columns.len()];
        for (index, column) in columns.iter_mut().enumerate() {
            let mut seen = Vec::from_iter((0..rows.len()).map(|i| rows.row(i)[index]).filter(|cell| !cell.is_nan()));
            seen.sort_by(f64::total_cmp);
            seen.dedup();
            let rule = found.iter().position(|&it| it == index).map(|rule| &space.rules[rule]);
            let mut own = match rule {
                Some(rule) => of_rule(space, rule, column, seen.is_empty(), &mut spellings[index])?,
                None if matches!(column.kind, ColumnKind::Date { .. }) || seen.is_empty() => {
                    open_dates.push(index);
                    Values::OneOf(vec![seen.last().copied().unwrap_or(0.0)])
                }
                None => {
                    unnamed.push(&names[index]);
                    as_in_the_data(&column.kind, &seen)
                }
            };
            if let (Some(rule), ColumnKind::Category(levels), Values::OneOf(allowed)) = (rule, &column.kind, &own) {
                let subject = format!("{}: {}", space.place(rule.line), quote(&column.name));
                garbled[index] = garbled_levels(levels, &seen, allowed, &subject);
            }
            let has_log_scale = rule.map_or(Ok(false), |rule| has_log_scale(space, rule, column, &own))?;
            if let Values::Between { is_log, .. } = &mut own {
                *is_log = has_log_scale;
            }
            let [least, most] = own.ends();
            let span = [seen.first().map_or(least, |it| it.min(least)), seen.last().map_or(most, |it| it.max(most))];
            axes.push(Axis { log_floor: has_log_scale.then_some(LEAST_DOSE * least), span });
            values.push(own);
        }
        if !unnamed.is_empty() {
            let finding = format!("does not name {}, so new rows range over the data's values", list(&unnamed));
            let remedy = format!("give each its bounds or its value, or {IGNORE} one that you cannot choose");
            warning!("input_not_in_space", format!("{} {finding}", space.name), remedy);
        }
        let mut region = Self { columns, open_dates, spellings, values, sums: Sums::default(), axes, garbled };
        // The sums must know their columns' final ranges, and an error must name the bounds that have set those.
        space.requirements.iter().try_for_each(|requirement| region.narrow(requirement))?;
        for requirement in &space.requirements {
            let is_tightening = |other: &&Requirement| {
                let is_part = |name: &String| requirement.terms.iter().any(|term| term.0 == *name);
                other.place != requirement.place && other.column().is_some_and(is_part)
            };
            let places = space.requirements.iter().filter(is_tightening).map(|other| &*other.place);
            let place = Vec::from_iter([&*requirement.place].into_iter().chain(places)).join(", with ");
            region.add_sum(&Requirement { place, ..requirement.clone() })?;
        }
        Ok(region)
    }

    /// Each of a requirement's columns, with its weight.
    fn terms(&self, requirement: &Requirement) -> Result<Vec<(usize, f64)>> {
        let index = NameIndex::new(&Vec::from_iter(self.columns.iter().map(|column| &column.name)));
        let term = |(name, weight): &(String, f64)| match index.find(name) {
            Some(column) if self.columns[column].kind == ColumnKind::Number => Ok((column, *weight)),
            Some(_) => Err(requirement.error(format!("{} holds no numbers, so it cannot be bounded", quote(name)))),
            None => Err(requirement.error(format!("{} is no input; give it a line in the space", quote(name)))),
        };
        requirement.terms.iter().map(term).collect()
    }

    /// Shortens the range of a column that is bounded alone.
    fn narrow(&mut self, requirement: &Requirement) -> Result<()> {
        let [(column, 1.0)] = self.terms(requirement)?[..] else { return Ok(()) };
        let [least, most] = self.values[column].ends();
        let name = quote(&self.columns[column].name);
        let problem = format!("no value of {name} in the space, from {least} to {most}, is {}", requirement.bounds);
        self.values[column] = self.values[column].within(requirement.bounds).ok_or(requirement.error(problem))?;
        Ok(())
    }

    fn add_sum(&mut self, requirement: &Requirement) -> Result<()> {
        let is_first = self.sums.most_moves() == 0;
        let bounds = requirement.bounds;
        self.sums.add(&self.terms(requirement)?, bounds, &self.values).map_err(|problem| requirement.error(problem))?;
        let rng = &mut Key(0).rng();
        let beside = if is_first { "" } else { ", and meet the other sums too" };
        let problem =
            format!("no values were found on these columns' steps and levels that add up to {bounds}{beside}");
        let found = (0..TRIES.div_ceil(self.sums.most_moves())).find_map(|_| self.sample(rng));
        found.map(drop).ok_or(requirement.error(problem))
    }

    /// Whether some of its sums are inequalities, which a row of the data may break.
    pub fn has_bounds(&self) -> bool {
        self.sums.has_inequalities()
    }

    /// Whether a row of the data keeps those inequalities.
    pub fn allows(&self, row: &[f64]) -> bool {
        self.sums.allow(row)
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
            if moves && matches!(values, Values::Between { is_log: true, .. }) {
                let from = cell.clamp(least, most);
                let reach = (2.0 * size * (most / least).ln()).max((values.coarseness().min(most) / from).ln_1p());
                return values.nearest(from * (reach * (rng.random::<f64>() - rng.random::<f64>())).exp());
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

    /// A row of the data, with its levels as the space spells them.
    pub fn respelled(&self, row: &[f64]) -> Vec<f64> {
        let meant = |(&cell, garbled): (&f64, &Vec<[f64; 2]>)| {
            garbled.iter().find(|[level, _]| *level == cell).map_or(cell, |[_, meant]| *meant)
        };
        row.iter().zip(&self.garbled).map(meant).collect()
    }

    /// A row of the data as it would be if it were made now. Its date alone does not make it another row.
    pub fn as_of_now(&self, mut row: Vec<f64>) -> Vec<f64> {
        self.open_dates.iter().for_each(|&column| row[column] = self.values[column].ends()[1]);
        row
    }

    fn with_sums_met(&self, mut row: Vec<f64>) -> Option<Vec<f64>> {
        self.sums.meet(&mut row, &self.values).then_some(row)
    }

    /// How many coordinates [`encode`](Self::encode) gives.
    pub fn width(&self) -> usize {
        self.encode(&vec![f64::NAN; self.columns.len()]).len()
    }

    /// A row as a point in which each column counts alike. A missing number lies in the middle.
    pub fn encode(&self, row: &[f64]) -> Vec<f64> {
        let mut point = Vec::with_capacity(row.len());
        for ((column, axis), &cell) in self.columns.iter().zip(&self.axes).zip(row) {
            match &column.kind {
                _ if axis.span[0] == axis.span[1] => {}
                ColumnKind::Category(levels) => {
                    point.extend((0..levels.len()).map(|it| 1.5 * f64::from(cell == it as f64)))
                }
                _ if cell.is_nan() => point.push(0.0),
                _ => point.push(axis.coordinate(cell)),
            }
        }
        point
    }
}

/// Whether a column with these `values` is searched on a log scale. Steps and sums are made for a linear scale.
fn has_log_scale(space: &Space, rule: &Rule, column: &Column, values: &Values) -> Result<bool> {
    let name = quote(&column.name);
    let [least, most] = values.ends();
    let is_positive = column.kind == ColumnKind::Number && least > 0.0;
    let has_step = matches!(values, Values::Between { step: Some(_), .. });
    match rule.is_log {
        Some(true) if !is_positive => {
            Err(space.error(rule.line, format!("{name} needs numbers above 0 for a log scale")))
        }
        Some(is_log) => Ok(is_log),
        None if is_positive && most >= LOG_RATIO * least && !has_step && !space.is_in_a_sum(&rule.column) => {
            let finding =
                format!("{name} spans {:.0} decades, so it is searched on a log scale", (most / least).log10());
            note!("log_scale", finding, r#"scale = "linear" in the space overrides this"#);
            Ok(true)
        }
        None => Ok(false),
    }
}

/// The values of a column that the space does not name. `seen` are its distinct values, in order.
fn as_in_the_data(kind: &ColumnKind, seen: &[f64]) -> Values {
    match (kind, seen) {
        (ColumnKind::Number, &[min, _, .., max]) => {
            Values::Between { min, max, step: seen.iter().all(|it| it.fract() == 0.0).then_some(1.0), is_log: false }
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
        (&Allowed::Between { min, max, step }, ColumnKind::Number) => {
            return Ok(Values::Between { min, max, step, is_log: false });
        }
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
