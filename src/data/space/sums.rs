//! Columns that must add up to a total, as the parts of a mixture do.

use super::values::{Values, tidy};

/// A part counts as at least this far inside its range, so that scaling its odds can move it.
const LEAST_SHARE: f64 = 1e-9;

#[derive(Clone, Debug)]
pub(super) struct Sum {
    /// The columns with the coarsest steps come first, so that finer columns can make up for their rounding.
    columns: Vec<usize>,
    total: f64,
    /// The size of the largest value involved.
    size: f64,
}

impl Sum {
    /// Fails with the reason if the columns' bounds rule the total out.
    pub fn new(mut columns: Vec<usize>, total: f64, values: &[Values]) -> Result<Self, String> {
        columns.sort_by(|&a, &b| values[b].coarseness().total_cmp(&values[a].coarseness()));
        let size = columns.iter().flat_map(|&column| values[column].ends()).fold(0.0, |size, end| end.abs().max(size));
        let [least, most] = [0, 1].map(|end| tidy(columns.iter().map(|&it| values[it].ends()[end]).sum(), size));
        match (least..=most).contains(&tidy(total, size)) {
            true => Ok(Self { columns, total, size }),
            false => Err(format!("these columns add up to between {least} and {most}, so never to {total}")),
        }
    }

    /// Moves the row's parts until they add up. Returns whether they do, which their steps may prevent.
    pub fn meet(&self, row: &mut [f64], values: &[Values]) -> bool {
        // All parts have the odds of their place in their range scaled by one factor. That keeps each inside its bounds
        // without piling rows up on them.
        let parts = Vec::from_iter(self.columns.iter().map(|&column| {
            let [least, most] = values[column].ends();
            let share = if least < most { (row[column] - least) / (most - least) } else { 0.0 };
            (least, most - least, share.clamp(LEAST_SHARE, 1.0 - LEAST_SHARE))
        }));
        let scaled = |factor: f64| {
            parts
                .iter()
                .map(move |(least, range, share)| least + range * share * factor / (share * factor + (1.0 - share)))
        };
        let [mut low, mut high] = [1e-25, 1e25_f64];
        for _ in 0..40 {
            let middle = (low * high).sqrt();
            *(if scaled(middle).sum::<f64>() < self.total { &mut low } else { &mut high }) = middle;
        }
        let mut carried = 0.0;
        for (&column, wanted) in self.columns.iter().zip(scaled(low)) {
            row[column] = values[column].nearest(wanted + carried);
            carried += wanted - row[column];
        }
        let lacking =
            |row: &[f64]| tidy(self.total - self.columns.iter().map(|&it| row[it]).sum::<f64>(), 10.0 * self.size);
        // A column without a step takes what is left, with as many digits as that needs. A column at a bound is tried
        // last.
        let mut free = Vec::from_iter(self.columns.iter().copied().filter(|&it| values[it].coarseness() == 0.0));
        free.sort_by_key(|&column| values[column].ends().contains(&row[column]));
        for column in free {
            let [least, most] = values[column].ends();
            row[column] = tidy(row[column] + lacking(row), self.size).clamp(least, most);
        }
        lacking(row) == 0.0
    }
}
