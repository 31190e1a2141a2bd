//! Which examples to label next. `docs/methods.md` explains the choice.

mod clusters;
mod posterior;
mod space;

use std::collections::HashSet;

use rand::seq::SliceRandom;

use self::posterior::Posterior;
use self::space::Space;
use super::pool::report;
use crate::data::{Dataset, Examples, Labels, NameIndex, nearest_name};
use crate::gpu::Gpu;
use crate::metrics::ranked;
use crate::model::{Model, Predictions, Pretrained};
use crate::train::Observer;
use crate::{Error, Key, Result};

const MOST_PICKS: usize = 5000;
/// Picks are made for a random part of the unlabeled examples. A hunt without a model looks at more of them.
const POOL: usize = 20_000;
const HUNTED_POOL: usize = 200_000;
/// Of those, this many are weighed against each other.
const CANDIDATES: usize = 4000;
/// The labels that the variance is conditioned on.
const MOST_KNOWN: usize = 1000;

/// What to [`suggest`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    /// How many examples.
    pub count: usize,
    /// A class to find more of.
    pub class: Option<&'a str>,
    /// The last round's model, which the data must have been read [`like`](crate::data::ReadOptions::like).
    pub model: Option<&'a Model>,
    /// For images, whose features tell which are alike. By default the model's, or else a dictionary is fitted.
    pub pretrained: Option<&'a Pretrained>,
    /// Decides the random draws.
    pub seed: u64,
}

/// An example that is worth a label.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Suggestion {
    /// Its index in the data.
    pub example: usize,
    /// The share of the pool that it stands for; with labels, the share of the pool's variance that it removes; in a
    /// hunt, about how likely it is to be a new kind of that class.
    pub score: f64,
}

/// A varied batch of unlabeled examples, best first. It is smaller than asked only where there are too few.
pub fn suggest(gpu: &Gpu, data: &Dataset, request: Request, observer: &mut Observer) -> Result<Vec<Suggestion>> {
    if !(1..=MOST_PICKS).contains(&request.count) {
        return Err(Error::input(format!("-n must be from 1 to {MOST_PICKS}")));
    }
    if request.pretrained.is_some() && !matches!(data.examples, Examples::Images(_)) {
        return Err(Error::input("--pretrained is for images; leave it out"));
    }
    let (mut known, mut open) = known_and_open(data, request)?;
    let count = request.count.min(open.len());
    if count < request.count {
        log::warn!("only {count} examples are left to suggest");
    }
    let [of_model, of_data] = request.class.map_or(Ok([None; 2]), |name| hunted_class(data, request.model, name))?;
    let is_hunt = request.class.is_some();
    let is_hit = |i: usize| matches!(&data.labels, Labels::Classes(all) if all[i].map(|it| it as usize) == of_data);
    // The few labels of a rare class must survive the cut.
    known.sort_by_key(|&i| !is_hit(i));
    known.truncate(MOST_KNOWN);

    // A model narrows the pool to the likeliest examples of the class, or else to the more doubtful half.
    let mut chances = Vec::new();
    if let Some(model) = request.model.filter(|model| model.schema.classes.is_some() && is_hunt == of_model.is_some()) {
        open.truncate(if is_hunt { usize::MAX } else { POOL });
        let interest = |p: &[f64]| of_model.map_or_else(|| doubt(p), |class| p[class]);
        let interests = interests(gpu, model, data, &open, interest, observer)?;
        (open, chances) = highest(&open, &interests, (open.len() / 2).min(CANDIDATES).max(2 * count));
    }
    let most = if is_hunt { HUNTED_POOL } else { POOL };
    let space = Space::new(gpu, data, &known, &open[..open.len().min(most)], request, observer)?;
    let mut places = Vec::from_iter(0..space.pooled());
    if is_hunt && chances.is_empty() {
        let likeness = Posterior::mean(&space, &Vec::from_iter(known.iter().map(|&i| f32::from(is_hit(i)))))?;
        (places, chances) = highest(&places, &likeness, CANDIDATES.max(2 * count));
    }
    let picks = if known.is_empty() && !is_hunt {
        clusters::typical(&space.pool(&places), count, Key(request.seed), observer)?
    } else {
        places.truncate(CANDIDATES.max(2 * count));
        let posterior = Posterior::new(&space, &places)?;
        let picks = if is_hunt { posterior.hunt(&chances, count, observer) } else { posterior.cover(count, observer) };
        picks?.into_iter().map(|(index, score)| (places[index], score)).collect()
    };
    Ok(picks.into_iter().map(|(place, score)| Suggestion { example: open[place], score }).collect())
}

/// The examples that have been labeled, and those that may be suggested; both shuffled.
fn known_and_open(data: &Dataset, request: Request) -> Result<(Vec<usize>, Vec<usize>)> {
    let (examples, mut known) = (&data.examples, data.labeled());
    let mut prints: HashSet<_> = known.iter().map(|&i| examples.fingerprint(i)).collect();
    // The model's labels need not be given again.
    let learned = |&i: &usize| {
        let print = examples.fingerprint(i);
        request.model.is_some_and(|model| model.has_learned(print)) && !prints.contains(&print)
    };
    let (learned, mut open): (Vec<_>, Vec<_>) = data.unlabeled().into_iter().partition(learned);
    known.extend(learned);

    let (unnameable, before) = (data.origin.unnameable(), open.len());
    open.retain(|i| unnameable.binary_search(i).is_err());
    if open.len() < before {
        log::warn!(
            "passed over {} examples whose id is blank or shared: no label file can name them",
            before - open.len()
        );
    }
    if open.is_empty() {
        return Err(Error::input("no unlabeled example is left to suggest; add some with --unlabeled"));
    }
    let mut rng = Key(request.seed).named("suggest").rng();
    known.shuffle(&mut rng);
    open.shuffle(&mut rng);
    // A copy teaches less than its original did, so copies only fill up the batch.
    let (mut distinct, copies): (Vec<_>, Vec<_>) =
        open.into_iter().partition(|&i| prints.insert(examples.fingerprint(i)));
    distinct.extend(copies.into_iter().take(request.count.saturating_sub(distinct.len())));
    Ok((known, distinct))
}

/// The index of a class among the model's and among the data's, of which one must have it.
fn hunted_class(data: &Dataset, model: Option<&Model>, name: &str) -> Result<[Option<usize>; 2]> {
    let classes = [model.map(Model::schema), Some(&data.schema)].map(|schema| schema?.classes.as_deref());
    match (classes.map(|classes| NameIndex::new(classes?).find(name)), classes[0].or(classes[1])) {
        (_, None) => Err(Error::input("--class needs labels that are classes; label one example of it first")),
        ([None, None], Some(names)) => {
            Err(Error::input(format!("no label is {name:?}, and --class needs one; {}", nearest_name(name, names))))
        }
        (found, _) => Ok(found),
    }
}

/// 1 where the two likeliest classes tie.
fn doubt(probabilities: &[f64]) -> f64 {
    let order = ranked(probabilities);
    1.0 - probabilities[order[0]] + order.get(1).map_or(0.0, |&second| probabilities[second])
}

fn interests(
    gpu: &Gpu,
    model: &Model,
    data: &Dataset,
    chosen: &[usize],
    interest: impl Fn(&[f64]) -> f64,
    observer: &mut Observer,
) -> Result<Vec<f64>> {
    let (predictor, mut all) = (model.predictor(gpu)?, Vec::new());
    for chunk in chosen.chunks(1024) {
        if let Predictions::Classes(rows) = predictor.predict_chosen(&data.examples, chunk)? {
            all.extend(rows.iter().map(|row| interest(row)));
        }
        report(observer, "predicting", all.len(), chosen.len())?;
    }
    Ok(all)
}

/// The `count` items with the highest values, and those values, in the order that they had.
fn highest(items: &[usize], values: &[f64], count: usize) -> (Vec<usize>, Vec<f64>) {
    let mut kept = ranked(values);
    kept.truncate(count);
    kept.sort_unstable();
    kept.into_iter().map(|index| (items[index], values[index])).unzip()
}
