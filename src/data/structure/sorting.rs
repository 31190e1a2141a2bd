//! Rows that are sorted by their target look like a drift in time, and are none.

use std::collections::HashSet;

use crate::data::dataset::Labels;

/// Sorted rows may start again a few times, as where each site's rows were sorted, or two sorted files were joined.
const MOST_STEPS_BACK: f64 = 0.15;
const MOST_RUNS_PER_CLASS: usize = 2;

/// Whether these labeled examples, in this order, are arranged by their labels.
pub fn are_sorted(labels: &Labels, examples: &[usize]) -> bool {
    match labels {
        Labels::Classes(classes) => are_in_blocks(&Vec::from_iter(examples.iter().filter_map(|&i| classes[i]))),
        Labels::Values(values) => are_ranked(&Vec::from_iter(examples.iter().filter_map(|&i| values[i]))),
    }
}

/// Whether each class comes in one or two blocks, or many labels are of classes that the first third lacks.
fn are_in_blocks(classes: &[u32]) -> bool {
    let (early, later) = classes.split_at(classes.len() / 3);
    let (seen, all) = (HashSet::<_>::from_iter(early), HashSet::<_>::from_iter(classes));
    let unseen = later.iter().filter(|class| !seen.contains(class)).count();
    classes.chunk_by(u32::eq).count() <= MOST_RUNS_PER_CLASS * all.len() || 3 * unseen > later.len()
}

/// Whether the numbers hardly ever step back, and step on by amounts as uneven as the gaps between sorted draws are. A
/// steady response to a dose or to time never steps back either, but each of its steps is like the one before.
fn are_ranked(values: &[f64]) -> bool {
    let steps = Vec::from_iter(values.windows(2).map(|pair| pair[1] - pair[0]));
    let [up, down] = [1.0, -1.0].map(|sign| steps.iter().filter(|&step| sign * step > 0.0).count());
    let is_even = |pair: &&[f64]| (0.5..=2.0).contains(&(pair[1] / pair[0]));
    // Of two neighbouring gaps between sorted draws, one is over twice the other two times in three.
    let are_uneven = 5 * steps.windows(2).filter(is_even).count() < 3 * steps.len();
    up.min(down) as f64 <= MOST_STEPS_BACK * (up + down) as f64 && are_uneven
}

/// Whether the values that are not missing never fall, or never rise. Gives 1 for the first, and -1 for the second.
pub fn direction(values: &[f64]) -> Option<f64> {
    let known = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
    [1.0, -1.0].into_iter().find(|sign| known.windows(2).all(|pair| sign * (pair[1] - pair[0]) >= 0.0))
}

/// The positions of the values that are not missing, by rising value. Equal values come in a random order, as the file's
/// own may follow the target.
pub fn by_value(values: &[f64]) -> Vec<usize> {
    let mut order = Vec::from_iter((0..values.len()).filter(|&i| !values[i].is_nan()));
    let lot = |position: usize| crate::Key(0).at(position).0;
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]).then(lot(a).cmp(&lot(b))));
    order
}
