//! Which of a table's columns matter: how far predictions move when a column is shuffled among the rows. This
//! permutation importance uses no labels, so overfitting them cannot inflate it.

use std::ops::Range;

use rand::seq::SliceRandom;
use serde_json::{Value, json};

use super::sample::{Sample, some_of};
use crate::data::{Column, Examples, Input, Rows, find_spectra};
use crate::metrics::{ranked, rounded};
use crate::model::Predictor;
use crate::{Key, Result};

/// Roughly the most cells and the most rows that the model predicts for any one analysis in the report.
const MOST_CELLS: usize = 4_000_000;
const MOST_ROWS: usize = 30_000;
const ROWS_PER_TRIAL: [usize; 2] = [12, 400];
/// A table with more than `MOST_RANKED` columns is screened first, and only `SCREENED` of its columns are ranked.
const MOST_RANKED: usize = 100;
const SCREENED: usize = 30;
/// Screening splits the columns at random into `GROUPS` groups, `SHUFFLES` times over.
const GROUPS: usize = 48;
const SHUFFLES: usize = 3;
const MOST_LISTED: usize = 15;

pub(super) struct Ranking<'a> {
    pub columns: &'a [Column],
    /// In random order.
    pub rows: Rows,
    /// The index and the importance of each column, the most important first.
    pub order: Vec<(usize, f64)>,
    /// The runs of columns that hold a spectrum.
    pub spectra: Vec<Range<usize>>,
}

impl Ranking<'_> {
    /// Whether every column is part of a spectrum, where a single column says little.
    pub fn is_only_spectra(&self) -> bool {
        self.spectra.iter().map(Range::len).sum::<usize>() == self.columns.len()
    }

    /// As many of the rows as the budget allows for each of the `trials`.
    pub fn rows_for(&self, trials: usize) -> Rows {
        let count = (MOST_CELLS / self.rows.columns).min(MOST_ROWS) / trials.max(1);
        let count = count.clamp(ROWS_PER_TRIAL[0], ROWS_PER_TRIAL[1]).min(self.rows.len());
        Rows { columns: self.rows.columns, values: self.rows.values[..count * self.rows.columns].into() }
    }

    /// The mean change of a prediction when each of these sets of columns is taken from the next row.
    fn moves(&self, predictor: &Predictor, sets: &[Vec<usize>]) -> Result<Vec<f64>> {
        let rows = self.rows_for(sets.len());
        let mut values = rows.values.clone();
        let len = rows.len();
        for set in sets {
            for row in 0..len {
                let start = values.len();
                values.extend(rows.row(row));
                set.iter().for_each(|&column| values[start + column] = rows.row((row + 1) % len)[column]);
            }
        }
        self.moves_of(predictor, len, Rows { values, ..rows })
    }

    /// The first `len` of the `rows` are as they were. This gives the mean change of their predictions in each further `len`.
    pub fn moves_of(&self, predictor: &Predictor, len: usize, rows: Rows) -> Result<Vec<f64>> {
        let trials = rows.len() / len - 1;
        let predictions = predictor.predict(&Examples::Rows(rows))?;
        let distance = |a, b| predictor.model.pictured().distance(predictions.outputs(a), predictions.outputs(b));
        let moved = |set: usize| (0..len).map(|row| distance(row, (set + 1) * len + row)).sum::<f64>();
        Ok((0..trials).map(|set| moved(set) / len as f64).collect())
    }

    /// The columns that are worth a trial of their own. An important column moves the predictions in every group that
    /// it joins, whereas an unimportant column seldom lands beside an important one in every shuffle.
    fn screen(&self, predictor: &Predictor) -> Result<Vec<usize>> {
        let mut all = Vec::from_iter(0..self.columns.len());
        if all.len() <= MOST_RANKED {
            return Ok(all);
        }
        let mut groups = Vec::new();
        for shuffle in 0..SHUFFLES {
            all.shuffle(&mut Key(1).at(shuffle).rng());
            groups.extend(all.chunks(all.len().div_ceil(GROUPS)).map(Vec::from));
        }
        let mut least = vec![f64::MAX; all.len()];
        for (group, moved) in groups.iter().zip(self.moves(predictor, &groups)?) {
            group.iter().for_each(|&column| least[column] = least[column].min(moved));
        }
        Ok(ranked(&least).into_iter().take(SCREENED).collect())
    }
}

/// `None` unless the data is a table.
pub(super) fn rank<'a>(predictor: &Predictor, Sample { data, .. }: &'a Sample) -> Result<Option<Ranking<'a>>> {
    let Input::Table(columns) = &data.schema.input else { return Ok(None) };
    let all = Vec::from_iter(0..data.examples.len());
    let mut shuffled = some_of(&all, all.len());
    shuffled.shuffle(&mut Key(2).rng());
    let Examples::Rows(rows) = data.examples.select(&shuffled) else { return Ok(None) };
    let mut ranking = Ranking { columns, spectra: find_spectra(columns, &rows), rows, order: Vec::new() };
    let tried = ranking.screen(predictor)?;
    let moves = ranking.moves(predictor, &Vec::from_iter(tried.iter().map(|&column| vec![column])))?;
    ranking.order = ranked(&moves).into_iter().map(|i| (tried[i], moves[i])).collect();
    Ok(Some(ranking))
}

pub(super) fn section(Ranking { columns, order, .. }: &Ranking) -> Value {
    let largest = order.first().map_or(1.0, |first| first.1).max(f64::MIN_POSITIVE);
    let row = |&(column, moved): &(usize, f64)| {
        json!([columns[column].name, rounded(moved), (100.0 * moved / largest).round()])
    };
    let rows = Vec::from_iter(order.iter().take(MOST_LISTED).map(row));
    json!({ "rows": rows, "others": columns.len().saturating_sub(MOST_LISTED) })
}
