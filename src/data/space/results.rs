//! Finds the results among the columns that a space would set. Nobody can choose a mixture's cost or its strength, so a
//! new row that stated either would state something false.

use std::collections::HashSet;

use super::Space;
use super::file::Allowed;
use super::formula::{Formula, Law};
use crate::data::dataset::{Column, ColumnKind, Rows};
use crate::data::strings::fold;

/// A formula determines a column if its error is at most this share of the column's standard deviation.
const DETERMINED: f64 = 0.05;
/// It predicts a column if it explains half of the variance.
const PREDICTED: f64 = 0.7;
/// With fewer rows for each of its terms, a formula may fit by design or by chance.
const FEWEST_ROWS_PER_TERM: f64 = 3.0;
/// A fractional factorial design sets a column of a few levels by a formula of the others.
const FEWEST_VALUES: usize = 8;
/// Each column takes a fit on all others, so wider tables are not searched.
const MOST_COLUMNS: usize = 60;
const RESULT_WORDS: &str =
    "conversion cost efficiency hardness outcome purity response result selectivity strength yield";

/// A table, as it would be read if all its columns were inputs.
pub struct Evidence<'a> {
    pub space: &'a Space,
    pub table: (&'a [Column], &'a Rows),
    /// For each outcome that the user has named, its value in each row, or NaN.
    pub outcomes: &'a [Vec<f64>],
}

impl Evidence<'_> {
    /// The name of each result, and why it is taken for one.
    pub fn results(&self) -> Vec<(String, &'static str)> {
        let columns = self.table.0;
        let mut inputs = Vec::from_iter((0..columns.len()).filter(|_| columns.len() <= MOST_COLUMNS));
        let mut results = Vec::new();
        while inputs.len() > 1 {
            let determined = || Some((self.determined(&inputs)?, "the other columns determine it"));
            let measured = || self.measured(&inputs).filter(|&(column, _)| !self.is_declared(column));
            let Some((column, reason)) = determined().or_else(measured) else { break };
            inputs.retain(|&other| other != column);
            // Inputs that were varied together determine each other too. Once the user has said so of the likeliest
            // result, no other column takes its place.
            results.extend((!self.is_declared(column)).then(|| (columns[column].name.clone(), reason)));
        }
        results
    }

    /// Whether the space says that the column is an input.
    fn is_declared(&self, column: usize) -> bool {
        self.space.rule_of(&self.table.0[column].name).is_some_and(|rule| rule.is_input)
    }

    fn may_be_result(&self, column: usize) -> bool {
        let Column { name, kind } = &self.table.0[column];
        *kind == ColumnKind::Number && !self.space.is_in_a_sum(name)
    }

    fn values(&self, column: usize) -> Vec<f64> {
        (0..self.table.1.len()).map(|i| self.table.1.row(i)[column]).collect()
    }

    /// A formula for the `values`, within this `error`, that reads the `inputs` other than `column`.
    fn without(&self, column: usize, inputs: &[usize], law: Law, values: &[f64], error: f64) -> Option<Formula> {
        let others = Vec::from_iter(inputs.iter().copied().filter(|&other| other != column));
        Formula::fit(law, self.table, &others, values)
            .filter(|formula| formula.error <= error && formula.rows_per_term >= FEWEST_ROWS_PER_TERM)
    }

    /// A column that the others determine. The cost follows from the amounts, but each amount follows from the cost and
    /// the other amounts too, so this takes the column that is most like a result.
    fn determined(&self, inputs: &[usize]) -> Option<usize> {
        let likeness = |column: usize, law: Law| {
            let values = self.values(column);
            let distinct = HashSet::<u64>::from_iter(values.iter().map(|value| value.to_bits()));
            (distinct.len() >= FEWEST_VALUES).then_some(())?;
            let formula = self.without(column, inputs, law, &values, DETERMINED)?;
            let name = &self.table.0[column].name;
            let allowed = self.space.rule_of(name).map(|rule| &rule.allowed);
            let has_levels = matches!(allowed, Some(Allowed::Levels(_)));
            Some((words(name).iter().any(is_result_word), allowed.is_none(), !has_levels, formula.is_a_total(), column))
        };
        let candidates = || inputs.iter().copied().filter(|&column| self.may_be_result(column));
        let likeliest = |law: Law| candidates().filter_map(|column| likeness(column, law)).max();
        Law::ALL.into_iter().find_map(likeliest).map(|(.., column)| column)
    }

    /// A measured result has noise, and inputs often predict each other, so no formula alone can tell them apart. But
    /// results stand after the inputs, so only the last column of numbers is judged, and it needs a second sign.
    fn measured(&self, inputs: &[usize]) -> Option<(usize, &'static str)> {
        let (columns, rows) = self.table;
        let last = inputs.iter().copied().rfind(|&column| columns[column].kind == ColumnKind::Number);
        let column = last.filter(|&column| self.may_be_result(column))?;
        let words = words(&columns[column].name);
        if matches!(&words[..], [word] if is_result_word(word)) {
            return Some((column, "it has such a name and follows the inputs"));
        }
        let follows = |values: &[f64], error: f64| {
            Law::ALL.into_iter().any(|law| self.without(column, inputs, law, values, error).is_some())
        };
        let lacks_only_it = |&i: &usize| inputs.iter().all(|&it| rows.row(i)[it].is_nan() == (it == column));
        let is_often_unmeasured = 10 * (0..rows.len()).filter(lacks_only_it).count() > rows.len();
        // If formulas that do not read this column give every outcome, a bound on it as an input would be pointless.
        let is_idle = || !self.outcomes.is_empty() && self.outcomes.iter().all(|values| follows(values, DETERMINED));
        let has_sign = words.iter().any(is_result_word) || is_often_unmeasured || is_idle();
        (has_sign && follows(&self.values(column), PREDICTED)).then_some((column, "the other columns predict it"))
    }
}

/// The words of a name, without a unit in brackets.
fn words(name: &str) -> Vec<String> {
    let name = fold(name.split(['(', '[']).next().unwrap_or_default());
    name.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(String::from).collect()
}

fn is_result_word(word: impl AsRef<str>) -> bool {
    RESULT_WORDS.split(' ').any(|known| known == word.as_ref())
}
