//! The next few examples to label, chosen as `suggest` does but among few enough to take no noticeable time.

use rand::seq::IndexedRandom;

use super::{LiveFeatures, LiveModel};
use crate::algorithms::greedy_design::Posterior;
use crate::algorithms::kmeans::representatives;
use crate::metrics::{ranked, uncertainty};
use crate::model::Predictions;
use crate::{Key, Result};

const PICKS: usize = 12;
/// Each fit draws this many candidates afresh.
const CANDIDATES: usize = 1200;
/// The variance is conditioned on at most this many of the examples that have been seen.
const MOST_SEEN: usize = 400;
/// With fewer labels than this, the model has not met all classes, and is surest where it knows least.
const FEWEST_FOR_UNCERTAINTY: usize = 10;

/// Some of the `free` examples, best first. They are unlike each other and the `seen` examples. All must have features.
pub fn picks(
    features: &LiveFeatures,
    model: Option<&LiveModel>,
    [seen, free]: [&[usize]; 2],
    key: Key,
) -> Result<Vec<usize>> {
    let mut rng = key.named("picks").at(seen.len()).rng();
    let mut candidates = Vec::from_iter(free.sample(&mut rng, CANDIDATES).copied());
    if candidates.len() <= 1 {
        return Ok(candidates);
    }
    let doubting = model.filter(|_| seen.len() >= FEWEST_FOR_UNCERTAINTY && candidates.len() > 4 * PICKS);
    let predictions = doubting.map(|model| model.predict(&candidates));
    if let Some(all @ [_, ..]) = predictions.as_ref().map(Predictions::probabilities) {
        let are_tags = model.is_some_and(|model| model.tag_threshold().is_some());
        let doubts = Vec::from_iter(all.iter().map(|own| uncertainty(own, are_tags)));
        let mut kept = ranked(&doubts);
        kept.truncate(candidates.len() / 2);
        candidates = kept.into_iter().map(|index| candidates[index]).collect();
    }
    let view = model.map_or(0, |model| model.setting.0);
    let count = PICKS.min(candidates.len());
    let (points, no_progress) = (features.points(view, &candidates), &mut |_, _| Ok(()));
    let picks = match Vec::from_iter(seen.sample(&mut rng, MOST_SEEN).copied()) {
        seen if seen.is_empty() => representatives(&points, count, key, no_progress)?,
        seen => Posterior::new(&features.points(view, &seen), points)?.reduce_variance(count, no_progress)?,
    };
    Ok(picks.into_iter().map(|(index, _)| candidates[index]).collect())
}
