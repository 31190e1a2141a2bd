//! Which of a table's columns matter: how far predictions move when a column is shuffled among the rows. This
//! permutation importance uses no labels, so overfitting them cannot inflate it.

use std::ops::Range;

use rand::seq::SliceRandom;
use serde_json::{Value, json};

use super::sample::{Sample, some_of};
use crate::data::{Column, Examples, Rows, find_spectra};
use crate::metrics::{ranked, rounded};
use crate::model::{Predictions, Predictor};
use crate::ordering::OrderBy;
use crate::{Key, Result};

/// Roughly the most cells and the most rows that the model predicts for any one analysis in the report.
const MOST_CELLS: usize = 4_000_000;
const MOST_ROWS: usize = 30_000;
const MOST_ROWS_WITH_TEXTS: usize = 2000;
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
    /// In random order, and their cells.
    examples: Examples,
    pub rows: Rows,
    /// The name and the importance of each column of texts.
    pub texts: Vec<(&'a str, f64)>,
    /// The index and the importance of each column, the most important first.
    pub order: Vec<(usize, f64)>,
    /// The runs of columns that hold a spectrum.
    pub spectra: Vec<Range<usize>>,
}

impl Ranking<'_> {
    /// Whether every column is part of a spectrum, where a single column says little.
    pub fn is_only_spectra(&self) -> bool {
        self.texts.is_empty() && self.spectra.iter().map(Range::len).sum::<usize>() == self.columns.len()
    }

    /// Predicts `changed` rows, which are copies of the first `len` rows, one copy after another.
    pub fn predict(&self, predictor: &Predictor, len: usize, changed: Rows) -> Result<Predictions> {
        predictor.predict(&self.examples.with_cells(changed, |row| row % len))
    }

    /// The mean change of a prediction when one `column` of texts is taken from the next row.
    fn move_by_text(&self, predictor: &Predictor, column: usize) -> Result<f64> {
        let len = self.examples.len().min(ROWS_PER_TRIAL[1]);
        let first = self.examples.select(&Vec::from_iter(0..len));
        let changed = first.with_texts_from(column, &Vec::from_iter((1..=len).map(|row| row % len)));
        let before = predictor.predict(&first)?;
        let after = predictor.predict(&changed)?;
        Ok((0..len)
            .map(|row| predictor.model.pictured().distance(before.outputs(row), after.outputs(row)))
            .sum::<f64>()
            / len as f64)
    }

    /// As many of the rows as the budget allows for each of the `trials`.
    pub fn rows_for(&self, trials: usize) -> Rows {
        let most = if self.texts.is_empty() { MOST_ROWS } else { MOST_ROWS_WITH_TEXTS };
        let count = (MOST_CELLS / self.rows.columns.max(1)).min(most) / trials.max(1);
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
        let predictions = self.predict(predictor, len, rows)?;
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
    let input = &data.schema.input;
    if input.column_names().next().is_none() {
        return Ok(None);
    }
    let columns = input.columns();
    let all = Vec::from_iter(0..data.examples.len());
    let mut shuffled = some_of(&all, all.len());
    shuffled.shuffle(&mut Key(2).rng());
    let examples = data.examples.select(&shuffled);
    let rows = examples.cells().clone();
    let spectra = find_spectra(columns, &rows);
    let mut ranking = Ranking { columns, spectra, examples, rows, texts: Vec::new(), order: Vec::new() };
    for (column, name) in input.text_columns().iter().enumerate() {
        ranking.texts.push((name, ranking.move_by_text(predictor, column)?));
    }
    if columns.is_empty() {
        return Ok(Some(ranking));
    }
    let tried = ranking.screen(predictor)?;
    let moves = ranking.moves(predictor, &Vec::from_iter(tried.iter().map(|&column| vec![column])))?;
    ranking.order = ranked(&moves).into_iter().map(|i| (tried[i], moves[i])).collect();
    Ok(Some(ranking))
}

pub(super) fn section(Ranking { columns, order, texts, .. }: &Ranking) -> Value {
    let of_cells = order.iter().map(|&(column, moved)| (columns[column].name.as_str(), moved));
    let mut order = Vec::from_iter(of_cells.chain(texts.iter().copied()));
    order.order_by(|a, b| b.1.total_cmp(&a.1));
    let largest = order.first().map_or(1.0, |first| first.1).max(f64::MIN_POSITIVE);
    let row = |&(name, moved): &(&str, f64)| json!([name, rounded(moved), (100.0 * moved / largest).round()]);
    let rows = Vec::from_iter(order.iter().take(MOST_LISTED).map(row));
    json!({ "rows": rows, "others": (columns.len() + texts.len()).saturating_sub(MOST_LISTED) })
}
