//! Detects target leakage: columns that give the target away.

use std::collections::{HashMap, HashSet};

use super::mean_and_std;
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
    let pairs = (order.len() - 1) as f64;
    let (between_neighbours, between_any) = match labels {
        Labels::Values(all) => {
            let values: Vec<_> = order.iter().filter_map(|&i| all[i]).collect();
            let std = mean_and_std(&values).1;
            // Two independent values with a variance of 1 have a mean squared difference of 2.
            let gaps = values.windows(2).map(|pair| ((pair[0] - pair[1]) / std).powi(2)).sum::<f64>();
            (gaps / pairs, if gaps > 0.0 { 2.0 } else { 0.0 })
        }
        Labels::Classes(all) => {
            let mut class_sizes = HashMap::new();
            order.iter().for_each(|&i| *class_sizes.entry(all[i]).or_insert(0usize) += 1);
            let equal = class_sizes.values().map(|count| count * (count - 1)).sum::<usize>() as f64;
            let changes = order.windows(2).filter(|pair| all[pair[0]] != all[pair[1]]).count();
            (changes as f64 / pairs, 1.0 - equal / pairs / (pairs + 1.0))
        }
    };
    if between_any > 0.0 { (1.0 - between_neighbours / between_any).max(0.0) } else { 0.0 }
}

/// Whether a column nearly repeats the target: as the same numbers in another unit, or the same classes under other
/// names.
pub fn repeats_target(labeled: &[usize], value: impl Fn(usize) -> f64, labels: &Labels) -> bool {
    let known: Vec<usize> = labeled.iter().copied().filter(|&i| !value(i).is_nan()).collect();
    if known.len() < 10 {
        return false;
    }
    match labels {
        Labels::Values(targets) => {
            let pairs: Vec<(f64, f64)> = known.iter().filter_map(|&i| Some((value(i), targets[i]?))).collect();
            let mean = |term: &dyn Fn(f64, f64) -> f64| {
                pairs.iter().map(|&(x, y)| term(x, y)).sum::<f64>() / pairs.len() as f64
            };
            let (mean_x, mean_y) = (mean(&|x, _| x), mean(&|_, y| y));
            let spread = mean(&|x, _| (x - mean_x).powi(2)).sqrt() * mean(&|_, y| (y - mean_y).powi(2)).sqrt();
            spread > 0.0 && mean(&|x, y| (x - mean_x) * (y - mean_y)).abs() > 0.995 * spread
        }
        Labels::Classes(classes) => {
            let mut counts: HashMap<Option<u32>, HashMap<u64, usize>> = HashMap::new();
            for &i in &known {
                *counts.entry(classes[i]).or_default().entry(value(i).to_bits()).or_default() += 1;
            }
            // The column repeats the classes if each class has a value of its own, and 98% of the rows hold their
            // class's value. That is true of any column if most classes have a single row, so they must repeat.
            let usual = counts.values().filter_map(|counts| counts.iter().map(|(&bits, &count)| (count, bits)).max());
            let (agreeing, values): (Vec<usize>, HashSet<u64>) = usual.unzip();
            let agreeing: usize = agreeing.iter().sum();
            (2..=known.len() / 2).contains(&counts.len())
                && values.len() == counts.len()
                && 50 * agreeing >= 49 * known.len()
        }
    }
}
