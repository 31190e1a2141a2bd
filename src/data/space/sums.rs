//! Columns whose weighted sum must equal a total, as the parts of a mixture do, or stay within bounds, as a cost does.

use super::bounds::Bounds;
use super::rounding::tidy;
use super::values::Values;
use crate::ordering::OrderBy;

/// A part counts as at least this far inside its range, so that scaling its odds can move it.
const LEAST_SHARE: f64 = 1e-9;
/// The logarithm of a factor on a part's odds that takes it to the end of its range, wherever it was.
const WIDEST_TILT: f64 = 58.0;
const BISECTIONS: usize = 40;
/// Meeting one sum may break another, so they are met in turns, this often at most.
const MOST_PASSES: usize = 30;

#[derive(Clone, Debug)]
struct Part {
    column: usize,
    weight: f64,
    /// The column's least and greatest value.
    ends: [f64; 2],
}

#[derive(Clone, Debug)]
struct Sum {
    /// The columns with the coarsest steps come first, so that finer columns can make up for their rounding.
    parts: Vec<Part>,
    bounds: Bounds,
    /// The least and the greatest sum that the columns' ranges allow.
    reach: [f64; 2],
    /// The size of the largest term involved.
    size: f64,
}

/// All the sums of a region. A column may be in several.
#[derive(Default)]
pub(super) struct Sums(Vec<Sum>);

impl Sums {
    /// Adds a sum of `terms`, each a column and its weight. Fails with the reason if the columns' ranges rule it out.
    pub fn add(&mut self, terms: &[(usize, f64)], bounds: Bounds, values: &[Values]) -> Result<(), String> {
        let part = |&(column, weight): &(usize, f64)| Part { column, weight, ends: values[column].ends() };
        let mut parts = Vec::from_iter(terms.iter().filter(|term| term.1 != 0.0).map(part));
        let coarseness = |part: &Part| part.weight.abs() * values[part.column].coarseness();
        parts.order_by(|a, b| coarseness(b).total_cmp(&coarseness(a)));
        let extremes = Vec::from_iter(parts.iter().map(|part| part.ends.map(|end| part.weight * end)));
        let size = extremes.iter().flatten().fold(0.0, |size, end| end.abs().max(size));
        let reach = [f64::min, f64::max].map(|pick| tidy(extremes.iter().map(|&[a, b]| pick(a, b)).sum(), size));
        let [least, most] = reach;
        let bounds = if bounds.are_equal() { Bounds::exactly(tidy(bounds.min, size)) } else { bounds };
        if bounds.and(Bounds { min: least, max: most }).are_empty() {
            return Err(format!("these columns add up to between {least} and {most}, so never to {bounds}"));
        }
        self.0.push(Sum { parts, bounds, reach, size });
        Ok(())
    }

    /// How many moves one row may take to meet them.
    pub fn most_moves(&self) -> usize {
        self.passes() * self.0.len()
    }

    fn passes(&self) -> usize {
        let is_alone = |sum: &Sum| sum.parts.iter().all(|part| self.having(part.column).count() == 1);
        if self.0.iter().all(|sum| sum.bounds.are_equal() && is_alone(sum)) { 1 } else { MOST_PASSES }
    }

    fn having(&self, column: usize) -> impl Iterator<Item = &Sum> {
        self.0.iter().filter(move |sum| sum.parts.iter().any(|part| part.column == column))
    }

    /// Moves the row until it meets every sum. Returns whether it does, which steps and other sums may prevent.
    pub fn meet(&self, row: &mut [f64], values: &[Values]) -> bool {
        let totals_with = |column: usize| self.having(column).filter(|sum| sum.bounds.are_equal()).count();
        (0..self.passes()).any(|pass| {
            for sum in &self.0 {
                if sum.holds(row) {
                    continue;
                }
                sum.move_to(sum.aim(row, pass), row, values);
                if sum.bounds.are_equal() {
                    sum.make_exact(row, values, totals_with);
                }
            }
            self.0.iter().all(|sum| sum.holds(row))
        })
    }

    pub fn has_inequalities(&self) -> bool {
        self.0.iter().any(|sum| !sum.bounds.are_equal())
    }

    /// Whether a measured row keeps the inequalities. Its parts were weighed out, so no total is asked of them.
    pub fn allow(&self, row: &[f64]) -> bool {
        self.0.iter().all(|sum| sum.bounds.are_equal() || sum.holds(row))
    }
}

impl Sum {
    fn of(&self, row: &[f64]) -> f64 {
        self.parts.iter().map(|part| part.weight * row[part.column]).sum()
    }

    fn lacking(&self, row: &[f64]) -> f64 {
        tidy(self.bounds.min - self.of(row), 10.0 * self.size)
    }

    fn holds(&self, row: &[f64]) -> bool {
        if self.bounds.are_equal() { self.lacking(row) == 0.0 } else { self.bounds.hold(tidy(self.of(row), self.size)) }
    }

    /// The sum to give a row that breaks the bounds. The farther out it was, the deeper inside it lands, or rows would
    /// pile up on the bound. Each `pass` aims deeper, since rounding or another sum has pushed the row out again.
    fn aim(&self, row: &[f64], pass: usize) -> f64 {
        let [least, most] = self.reach;
        let allowed = self.bounds.and(Bounds { min: least, max: most });
        let room = allowed.max - allowed.min;
        let now = self.of(row);
        let depth = |excess: f64, worst: f64| {
            let share = if worst > excess { excess / worst } else { 1.0 };
            let of_rounding = 1e-4 * (pass * pass) as f64;
            (room * (share * share + of_rounding) + 0.5 * excess * pass as f64).min(room)
        };
        if now > allowed.min.midpoint(allowed.max) {
            allowed.max - depth(now - allowed.max, most - allowed.max)
        } else {
            allowed.min + depth(allowed.min - now, allowed.min - least)
        }
    }

    /// Moves the row's parts until they add up to about `total`.
    fn move_to(&self, total: f64, row: &mut [f64], values: &[Values]) {
        // Each part has the odds of its place in its range scaled by one factor, to the power of its weight. That keeps
        // each inside its bounds without piling rows up on them.
        let odds_against = Vec::from_iter(self.parts.iter().map(|&Part { column, ends: [least, most], .. }| {
            let share = if least < most { (row[column] - least) / (most - least) } else { 0.0 };
            1.0 / share.clamp(LEAST_SHARE, 1.0 - LEAST_SHARE) - 1.0
        }));
        let tilted = |tilt: f64| {
            self.parts.iter().zip(&odds_against).map(move |(&Part { weight, ends: [least, most], .. }, odds)| {
                weight * (least + (most - least) / (1.0 + odds * (-tilt * weight).exp()))
            })
        };
        let lightest = self.parts.iter().map(|part| part.weight.abs()).fold(f64::MAX, f64::min);
        let [mut low, mut high] = [-WIDEST_TILT, WIDEST_TILT].map(|tilt| tilt / lightest);
        for _ in 0..BISECTIONS {
            let middle = low.midpoint(high);
            *(if tilted(middle).sum::<f64>() < total { &mut low } else { &mut high }) = middle;
        }
        let mut carried = 0.0;
        for (&Part { column, weight, .. }, wanted) in self.parts.iter().zip(tilted(low)) {
            row[column] = values[column].nearest((wanted + carried) / weight);
            carried += wanted - weight * row[column];
        }
    }

    /// A column without a step takes what is left, with as many digits as that needs. A column that other totals have
    /// too, or that lies at a bound, is tried last.
    fn make_exact(&self, row: &mut [f64], values: &[Values], totals_with: impl Fn(usize) -> usize) {
        let mut free = Vec::from_iter(self.parts.iter().filter(|part| values[part.column].coarseness() == 0.0));
        free.order_by_key(|part| (totals_with(part.column), part.ends.contains(&row[part.column])));
        for &Part { column, weight, ends: [least, most] } in free {
            let exact = row[column] + self.lacking(row) / weight;
            row[column] = tidy(exact, self.size / weight.abs()).clamp(least, most);
        }
    }
}
