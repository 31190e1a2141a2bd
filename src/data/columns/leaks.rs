//! Detects target leakage: columns that give the target away.

use crate::Key;
use crate::data::dataset::Labels;

/// With fewer labels, some column of a wide table explains them by chance.
const FEWEST_LABELS: usize = 20;

/// The share of the target's variation, from 0 to 1, that a column explains.
///
/// The labeled rows are sorted by the column, and the difference in target between neighbours is compared with that
/// between any two rows. Unlike a correlation, this detects any smooth dependence, and works for categories too.
pub fn explained(labeled: &[usize], value: impl Fn(usize) -> f64, labels: &Labels) -> f64 {
    let mut order: Vec<usize> = labeled.iter().copied().filter(|&i| !value(i).is_nan()).collect();
    if order.len() < FEWEST_LABELS {
        return 0.0;
    }
    // Ties are shuffled. If the file is sorted by the target, its order would otherwise make neighbours look alike.
    order.sort_by(|&a, &b| value(a).total_cmp(&value(b)).then(Key(0).at(a).0.cmp(&Key(0).at(b).0)));
    let [between_neighbours, between_any] = labels.list().differences(&order);
    if between_any > 0.0 { (1.0 - between_neighbours / between_any).max(0.0) } else { 0.0 }
}

/// Whether a column nearly repeats the target: as the same numbers in another unit, or the same classes under other
/// names.
pub fn repeats_target(labeled: &[usize], value: impl Fn(usize) -> f64, labels: &Labels) -> bool {
    let known: Vec<usize> = labeled.iter().copied().filter(|&i| !value(i).is_nan()).collect();
    known.len() >= 10 && labels.list().are_repeated_by(&known, &value)
}
