//! Replicates in a table: rows that measure the same sample again, with equal inputs or with a little noise on them.

use rand::RngExt;

use super::compared::{Compared, FEWEST_DIFFERENT};
use super::search::{ORDERS, Pair, Sketches, near_pairs};
use crate::Key;
use crate::data::dataset::{Column, ColumnKind, Input, Rows, mean_and_std};

/// In a table of at most this many columns, all categorical, new rows are expected to equal known rows.
const FEW_COLUMNS: usize = 5;
/// Equal rows are put down to chance if they form at most this many times as many pairs as chance would give.
const CHANCE_MARGIN: f64 = 4.0;
/// A sort key is a cell of a grid over this many columns.
const KEY_COLUMNS: usize = 8;
/// How many rows a column's spread is estimated from.
const SAMPLE: usize = 10_000;

/// Whether the `chosen` rows have so few possible values that different samples are often equal. Keeping equal rows in
/// one fold would score the model on unseen combinations, whereas new rows will mostly be known combinations. `equal`
/// are the sets of equal rows.
fn equal_rows_are_normal(rows: &Rows, columns: &[Column], chosen: &[usize], equal: &[Vec<usize>]) -> bool {
    if equal.len() == chosen.len() {
        return false;
    }
    let pairs_among = |count: usize| (count * (count - 1) / 2) as f64;
    let chance_of_equal_cells = |column: usize| {
        let mut cells = Vec::from_iter(chosen.iter().map(|&row| (rows.row(row)[column] + 0.0).to_bits()));
        cells.sort_unstable();
        cells.chunk_by(u64::eq).map(|same| pairs_among(same.len())).sum::<f64>() / pairs_among(chosen.len())
    };
    let expected = pairs_among(chosen.len()) * (0..rows.columns).map(chance_of_equal_cells).product::<f64>();
    let by_chance = equal.iter().map(|set| pairs_among(set.len())).sum::<f64>() <= CHANCE_MARGIN * expected;
    if columns.iter().all(|column| matches!(column.kind, ColumnKind::Category(_) | ColumnKind::Boolean)) {
        return by_chance || columns.len() <= FEW_COLUMNS;
    }
    // Chance repeats some rows often and others never. An experiment repeats nearly all of them equally often.
    let mut sizes = Vec::from_iter(equal.iter().map(Vec::len));
    sizes.sort_unstable();
    let is_planned = sizes.chunk_by(usize::eq).any(|same| same[0] > 1 && 3 * same.len() > 2 * sizes.len());
    by_chance && !is_planned
}

/// The pairs of nearly equal rows among the `chosen` ones, which must all differ.
fn near_rows(rows: &Rows, columns: &[Column], chosen: &[usize]) -> Vec<Pair> {
    let (near, beyond): (Vec<_>, Vec<_>) =
        near_pairs(&ScaledRows::new(rows, columns, chosen), 2.0).into_iter().partition(|pair| pair.reach <= 1.0);
    // Rows that are merely dense have at least as many pairs just beyond the limit as within it. Around replicates
    // there is a gap. The counts are about Poisson, so their difference must be three standard deviations.
    let [within, beyond] = [near.len(), beyond.len()].map(|count| count as f64);
    if within > 2.0 * beyond && within - beyond >= 3.0 * (within + beyond).sqrt() { near } else { Vec::new() }
}

struct ScaledRows<'a> {
    rows: &'a Rows,
    chosen: &'a [usize],
    /// Each column's median and spread; `None` where values can only be equal or not.
    scales: Vec<Option<[f64; 2]>>,
    /// For each order, the columns of its grid, and how far the grid is shifted along each.
    grids: Vec<[(usize, f64); KEY_COLUMNS]>,
}

impl<'a> ScaledRows<'a> {
    fn new(rows: &'a Rows, columns: &[Column], chosen: &'a [usize]) -> Self {
        let scale = |column: usize| {
            if let ColumnKind::Category(_) | ColumnKind::Boolean = columns.get(column)?.kind {
                return None;
            }
            let cells = chosen.iter().step_by(chosen.len().div_ceil(SAMPLE)).map(|&row| rows.row(row)[column]);
            let mut cells = Vec::from_iter(cells.filter(|cell| !cell.is_nan()));
            cells.sort_by(f64::total_cmp);
            let [low, median, high] = [1, 3, 5].map(|sixths| cells.get(sixths * cells.len() / 6).copied());
            let spread = high? / 2.0 - low? / 2.0;
            Some([median?, if spread > 0.0 { spread } else { mean_and_std(&cells).1 }])
        };
        let mut rng = Key(0).named("grids").rng();
        let grid = |_| [(); KEY_COLUMNS].map(|()| (rng.random_range(0..rows.columns), rng.random()));
        Self { rows, chosen, scales: (0..rows.columns).map(scale).collect(), grids: (0..ORDERS).map(grid).collect() }
    }

    fn row(&self, i: usize) -> &[f64] {
        self.rows.row(self.chosen[i])
    }

    /// The squared differences of two rows' cells, in spreads.
    fn squared_differences(&self, a: usize, b: usize) -> impl Iterator<Item = f64> {
        self.row(a).iter().zip(self.row(b)).zip(&self.scales).map(|((a, b), scale)| match scale {
            _ if a == b || (a.is_nan() && b.is_nan()) => 0.0,
            Some([_, spread]) if !a.is_nan() && !b.is_nan() => ((a - b) / spread).powi(2),
            Some(_) | None => 1.0,
        })
    }
}

impl Sketches for ScaledRows<'_> {
    const NEAR: f32 = 0.15;
    const SAME: f32 = 0.05;
    const ISOLATION: f32 = 10.0;

    fn len(&self) -> usize {
        self.chosen.len()
    }

    fn key(&self, i: usize, order: usize) -> u64 {
        let cell = |&(column, shift): &(usize, f64)| match (self.row(i)[column], self.scales[column]) {
            (value, Some([median, spread])) => ((value - median) / spread + shift).floor() as i64,
            (value, None) => value as i64,
        };
        self.grids[order].iter().map(cell).fold(Key(0), |key, cell| key.at(cell as usize)).0
    }

    fn distance(&self, a: usize, b: usize) -> f32 {
        (self.squared_differences(a, b).sum::<f64>() / self.rows.columns as f64).sqrt() as f32
    }

    /// However many columns agree, rows that clearly differ in one column are different samples.
    fn may_be_near(&self, a: usize, b: usize) -> bool {
        self.squared_differences(a, b).all(|squared| squared < 0.5)
    }
}

impl Compared for Rows {
    fn near_copies(
        &self,
        input: &Input,
        chosen: &[usize],
        equal: &[Vec<usize>],
        different: &[usize],
    ) -> Option<Vec<Pair>> {
        let has_copies =
            different.len() >= FEWEST_DIFFERENT && !equal_rows_are_normal(self, input.columns(), chosen, equal);
        has_copies.then(|| near_rows(self, input.columns(), different))
    }
}
