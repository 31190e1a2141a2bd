//! Narrowing the unlabeled examples down to some candidates, and picking a varied batch of them.

use std::collections::HashSet;

use rand::seq::SliceRandom;

use super::classes::{hunted_class, rate_predictions};
use super::{Request, Suggestion, space};
use crate::algorithms::greedy_design::{Posterior, posterior_mean};
use crate::algorithms::kmeans::representatives;
use crate::data::Dataset;
use crate::gpu::Gpu;
use crate::metrics::{ranked, uncertainty};
use crate::notices::warning;
use crate::ordering::OrderBy;
use crate::recipes::features::affordable_for;
use crate::recipes::progress::as_stage;
use crate::settings::{COUNT, UNLABELED};
use crate::train::Observer;
use crate::{Error, Key, Result};

const MOST_PICKS: usize = 5000;
/// Only a random sample of the unlabeled examples is considered. It is larger in a hunt for one class, which may be
/// rare.
const MOST_CONSIDERED: usize = 20_000;
const MOST_HUNTED: usize = 200_000;
/// Of that sample, this many are weighed against each other.
const SHORTLIST: usize = 4000;
/// The most labels that the variance is conditioned on.
const MOST_LABELED: usize = 1000;

/// A varied batch of unlabeled examples, best first. It is smaller than asked only where there are too few.
pub fn suggest(gpu: &Gpu, data: &Dataset, request: Request, observer: &mut Observer) -> Result<Vec<Suggestion>> {
    if !(1..=MOST_PICKS).contains(&request.count) {
        return Err(Error::input(format!("{COUNT} must be from 1 to {MOST_PICKS}")));
    }
    request.pretrained.map_or(Ok(()), |pretrained| pretrained.require_suited(data))?;
    let (mut labeled, mut candidates) = labeled_and_candidates(data, request)?;
    let count = request.count.min(candidates.len());
    if count < request.count {
        warning!("few_examples_left", format!("too few examples are left, so the suggestions end after {count}"));
    }
    let is_hunt = request.class.is_some();
    let [in_model, in_data] = request.class.map_or(Ok([None; 2]), |name| hunted_class(data, request.model, name))?;
    let is_hunted = |i: usize| match (data.labels.classes(i), in_data) {
        (Some(classes), Some(hunted)) => classes.contains(&(hunted as u32)),
        // Its label is known only to the model.
        (own, None) => own.is_none() && !data.labels.list().are_ordered(),
        (None, Some(_)) => false,
    };
    // The hunted class goes first, so that truncation never drops its few labels.
    labeled.order_by_key(|&i| !is_hunted(i));
    if is_hunt {
        // Nor may it crowd out the others, without which every example would seem to be of that class.
        let hunted = labeled.partition_point(|&i| is_hunted(i));
        let room = MOST_LABELED - (labeled.len() - hunted).min(MOST_LABELED / 2);
        labeled.drain(room.min(hunted)..hunted);
    }
    labeled.truncate(MOST_LABELED);

    // A classifier keeps the likeliest examples of the hunted class, or else the half that it is least certain of.
    let mut chances = Vec::new();
    if let Some(model) = request.model {
        candidates.truncate(affordable_for(model, &data.examples, gpu.budget()).max(4 * count));
    }
    if let Some(model) =
        request.model.filter(|model| !model.schema.task().is_numeric() && is_hunt == in_model.is_some())
    {
        candidates.truncate(if is_hunt { usize::MAX } else { MOST_CONSIDERED });
        let rate = |probabilities: &[f64]| {
            in_model.map_or_else(|| uncertainty(probabilities, model.tag_threshold().is_some()), |it| probabilities[it])
        };
        let ratings = rate_predictions(gpu, model, data, &candidates, rate, observer)?;
        (candidates, chances) = highest(&candidates, &ratings, (candidates.len() / 2).min(SHORTLIST).max(2 * count));
    }
    candidates.truncate(if is_hunt { MOST_HUNTED } else { MOST_CONSIDERED });
    let [known, points] = space::features(gpu, data, [&labeled, &candidates], request, observer)?;
    let mut shortlist = Vec::from_iter(0..points.ncols());
    if is_hunt && chances.is_empty() {
        let likeness =
            posterior_mean(&known, &Vec::from_iter(labeled.iter().map(|&i| f32::from(is_hunted(i)))), &points)?;
        (shortlist, chances) = highest(&shortlist, &likeness, SHORTLIST.max(2 * count));
    }
    let on_progress = &mut as_stage(observer, "choosing");
    let picks = if labeled.is_empty() && !is_hunt {
        representatives(&points, count, Key(request.seed), on_progress)?
    } else {
        shortlist.truncate(SHORTLIST.max(2 * count));
        let posterior = Posterior::new(&known, points.select_columns(&shortlist))?;
        if is_hunt {
            posterior.likeliest(&chances, count, on_progress)?
        } else {
            posterior.reduce_variance(count, on_progress)?
        }
    };
    Ok(picks.into_iter().map(|(index, score)| Suggestion { example: candidates[shortlist[index]], score }).collect())
}

/// The examples that have been labeled, and those that may be suggested, each in a random order.
pub fn labeled_and_candidates(data: &Dataset, request: Request) -> Result<(Vec<usize>, Vec<usize>)> {
    let examples = &data.examples;
    let mut labeled = data.answered();
    let mut seen: HashSet<_> = labeled.iter().map(|&i| examples.fingerprint(i)).collect();
    // The model knows which examples it has learned, so their labels need not be given again.
    let is_learned = |&i: &usize| {
        let fingerprint = examples.fingerprint(i);
        request.model.is_some_and(|model| model.has_learned(fingerprint)) && !seen.contains(&fingerprint)
    };
    let unanswered = data.unlabeled().into_iter().filter(|&i| !data.origin.has_failed(i));
    let (learned, mut candidates): (Vec<_>, Vec<_>) = unanswered.partition(is_learned);
    labeled.extend(learned);

    let unnameable = data.origin.unnameable();
    let before = candidates.len();
    candidates.retain(|i| unnameable.binary_search(i).is_err());
    if let passed_over @ 1.. = before - candidates.len() {
        warning!(
            "unnameable_examples",
            format!("passed over {passed_over} examples whose id is blank or shared: no label file can name them")
        );
    }
    if candidates.is_empty() {
        return Err(Error::input(format!("no unlabeled example is left to suggest; add some with {UNLABELED}")));
    }
    let mut rng = Key(request.seed).named("suggest").rng();
    labeled.shuffle(&mut rng);
    candidates.shuffle(&mut rng);
    // A copy of another example teaches little, so copies are used only to fill up the batch.
    let (mut distinct, copies): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|&i| seen.insert(examples.fingerprint(i)));
    distinct.extend(copies.into_iter().take(request.count.saturating_sub(distinct.len())));
    Ok((labeled, distinct))
}

/// The `count` items with the highest values, and those values, in the order that they had.
fn highest(items: &[usize], values: &[f64], count: usize) -> (Vec<usize>, Vec<f64>) {
    let mut kept = ranked(values);
    kept.truncate(count);
    kept.sort_unstable();
    kept.into_iter().map(|index| (items[index], values[index])).unzip()
}
