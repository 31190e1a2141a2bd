//! Picking the most promising of the unlabeled examples.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::round::{LEVEL, can_be_fitted};
use super::{Goal, Outlook, Round};
use crate::algorithms::acquisition::{Acquisition, Measurements, Opinion, spread_weights};
use crate::algorithms::pca::principal_components;
use crate::algorithms::slips::Normal;
use crate::algorithms::surrogate::{Points, Prior};
use crate::data::{Dataset, SLOW_CHUNK_LEN, Scaling, mean_and_std};
use crate::gpu::Gpu;
use crate::metrics::{Estimate, ranked};
use crate::model::Model;
use crate::notices::warning;
use crate::recipes::features::{affordable_for, scaled_columns};
use crate::recipes::progress::as_stage;
use crate::recipes::suggest::{features, labeled_and_candidates};
use crate::recipes::training::train_quietly;
use crate::recipes::{Options, Request, suggest};
use crate::train::Observer;
use crate::{Error, Key, Result};

/// The most unlabeled rows, and the most images or texts, that are predicted.
const MOST_ROWS: usize = 1_000_000;
const MOST_OTHERS: usize = 20_000;
/// This many candidates with the highest upper bounds are weighed against each other. Several goals are combined with
/// `DIRECTIONS` sets of weights to find them.
const SHORTLIST: usize = 2000;
const DIRECTIONS: usize = 20;
/// The surrogate reads up to this many of a table's inputs as they are, and otherwise `COMPONENTS` principal
/// components.
const MOST_INPUTS: usize = 40;
const COMPONENTS: usize = 16;
/// Where the data lacks the labels that a model has learned, this many of its predictions stand in for them.
const STAND_INS: usize = 40;

/// In real tables the best rows lie where broad trends lead, so the surrogate expects those.
const PRIOR: Prior = Prior { length: 4.0, noise: 0.14 };

/// An example that promises to be among the best.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prospect {
    /// Its index in the data.
    pub example: usize,
    /// By how much it is expected to beat the best so far and the picks before it, roughly in standard deviations of
    /// the labels. In a round that only explores, it is the score of [`suggest`].
    pub score: f64,
    /// One for each goal. It is empty in a round that only explores.
    pub outlooks: Vec<Outlook>,
}

/// A varied batch of unlabeled examples that promise most for the goals. It is smaller than asked only where there are
/// too few. Until each goal has five labels or a model, it explores as [`suggest`] does.
pub fn optimise(gpu: &Gpu, round: Round, observer: &mut Observer) -> Result<Vec<Prospect>> {
    let Round { goals, count, pretrained, seed } = round;
    // A goal such as the cost may be known for every example. The goal with the fewest labels says what is left to
    // measure.
    let lead = goals.iter().min_by_key(|goal| goal.data.labeled().len()).ok_or(Error::input("name a goal"))?;
    round.check(lead.data)?;
    let request = Request { count, class: None, model: lead.model, pretrained, seed };
    let explore = |goal: &Goal, observer: &mut Observer| {
        goal.note_too_few_labels();
        let picks = suggest(gpu, lead.data, request, observer)?.into_iter();
        Ok(picks.map(|pick| Prospect { example: pick.example, score: pick.score, outlooks: Vec::new() }).collect())
    };
    if let Some(goal) = goals.iter().find(|goal| goal.model.is_none() && !goal.has_enough_labels()) {
        return explore(goal, observer);
    }
    let (_, mut candidates) = labeled_and_candidates(lead.data, request)?;
    let models = goals.iter().map(|goal| model_of(gpu, goal, round, observer)).collect::<Result<Vec<_>>>()?;
    let model = &*models[0];
    keep_affordable(gpu, lead.data, model, &mut candidates, count);
    let predict = |(goal, model): (&Goal, &Cow<Model>)| estimates(gpu, goal, model, &candidates, observer);
    let estimates = goals.iter().zip(&models).map(predict).collect::<Result<Vec<_>>>()?;
    let rng = &mut Key(seed).named("optimise").rng();
    let mut listed = shortlist(goals, &estimates, &spread_weights(goals.len(), DIRECTIONS, rng));

    let labeled = BTreeSet::from_iter(goals.iter().flat_map(|goal| goal.data.labeled().into_iter().take(MOST_OTHERS)));
    let labeled = Vec::from_iter(labeled);
    let examples = Vec::from_iter(listed.iter().map(|&i| candidates[i]));
    let [known, points] =
        points(gpu, goals[0].data, [&labeled, &examples], Request { model: Some(model), ..request }, observer)?;
    listed.truncate(points.ncols());
    let mut measurements = Vec::new();
    let mut opinions = Vec::new();
    for (goal, estimates) in goals.iter().zip(&estimates) {
        let predicted = listed.iter().map(|&i| Normal { mean: goal.sign() * estimates[i].mean, std: estimates[i].std });
        let predicted = Vec::from_iter(predicted);
        let has_labels = can_be_fitted(&goal.gains(&labeled));
        measurements.push(if has_labels { measured(goal, &labeled, &known) } else { stand_ins(&predicted, &points) });
        let weight = |value: &Normal| if has_labels && value.std > 0.0 { 0.5 } else { 1.0 };
        opinions.push(Vec::from_iter(predicted.iter().map(|&value| Opinion { value, weight: weight(&value) })));
        if measurements.last().is_some_and(|it| it.values.iter().all(|&value| value == it.values[0])) {
            return explore(goal, observer);
        }
    }
    let acquisition = Acquisition::fit(&measurements, PRIOR, Key(seed))?;
    let weights = spread_weights(goals.len(), count.min(listed.len()), rng);
    if weights.len() < count {
        warning!(
            "few_examples_left",
            format!("too few examples are left, so the suggestions end after {}", weights.len())
        );
    }
    let picks = acquisition.choose_among(&points, &opinions, &weights, &mut as_stage(observer, "choosing"))?;
    let prospect = |(pick, log_score): (usize, f64)| {
        let outlook = |(estimates, model): (&Vec<Estimate>, &Cow<Model>)| {
            let estimate = estimates[listed[pick]];
            let interval = model.interval(estimate, LEVEL).filter(|_| estimate.std > 0.0);
            Outlook { prediction: estimate.mean, interval: interval.unwrap_or([estimate.mean; 2]) }
        };
        Prospect {
            example: examples[pick],
            score: log_score.exp(),
            outlooks: estimates.iter().zip(&models).map(outlook).collect(),
        }
    };
    Ok(picks.into_iter().map(prospect).collect())
}

fn model_of<'a>(gpu: &Gpu, goal: &Goal<'a>, round: Round, observer: &mut Observer) -> Result<Cow<'a, Model>> {
    if let Some(model) = goal.model {
        return Ok(Cow::Borrowed(model));
    }
    let options =
        Options { seed: round.seed, pretrained: round.pretrained.cloned().map(Into::into), ..Options::default() };
    let mut trained = train_quietly(gpu, goal.data, &options, observer)?;
    if trained.held_out.as_ref().is_some_and(|held_out| !held_out.beats_baseline()) {
        warning!(
            "only_exploring",
            format!(
                "no model predicts {} better than its mean yet, so these picks are little more than guesses",
                goal.name()
            )
        );
    }
    trained.model.learn_what_is_familiar(gpu, goal.data, goal.data.examples.len())?;
    Ok(Cow::Owned(trained.model))
}

/// Truncates the `candidates`, which are in random order, to as many as the device can afford to predict.
fn keep_affordable(gpu: &Gpu, data: &Dataset, model: &Model, candidates: &mut Vec<usize>, count: usize) {
    let most = match data.examples.need_encoder() {
        true => affordable_for(model, &data.examples, gpu.budget()).clamp(4 * count, MOST_OTHERS),
        false => MOST_ROWS,
    };
    if candidates.len() > most {
        warning!(
            "examples_sampled",
            format!("only a random {most} of the {} unlabeled examples are considered", candidates.len())
        );
        candidates.truncate(most);
    }
}

/// The prediction for each of the `chosen` examples, or, if it is labeled, its label with no variance.
fn estimates(
    gpu: &Gpu,
    goal: &Goal,
    model: &Model,
    chosen: &[usize],
    observer: &mut Observer,
) -> Result<Vec<Estimate>> {
    let predictor = model.predictor(gpu)?;
    let mut all = Vec::new();
    for chunk in chosen.chunks(if model.is_slow_on_texts() { SLOW_CHUNK_LEN } else { 4096 }) {
        let predictions = predictor.predict_chosen(&goal.data.examples, chunk)?;
        let known = |(&i, &estimate)| goal.label(i).map_or(estimate, |mean| Estimate::new(mean, 0.0));
        all.extend(chunk.iter().zip(predictions.estimates()).map(known));
        as_stage(observer, "predicting")(all.len(), chosen.len())?;
    }
    Ok(all)
}

/// The indices of the candidates whose upper bounds are highest under some of the `directions`, in their random order.
fn shortlist(goals: &[Goal], estimates: &[Vec<Estimate>], directions: &[Vec<f64>]) -> Vec<usize> {
    let standardised = |(goal, estimates): (&Goal, &Vec<Estimate>)| {
        let bounds = Vec::from_iter(estimates.iter().map(|it| goal.sign() * it.mean + 2.0 * it.std));
        let (mean, std) = mean_and_std(&bounds);
        Vec::from_iter(bounds.iter().map(|bound| (bound - mean) / std.max(f64::MIN_POSITIVE)))
    };
    let bounds = Vec::from_iter(goals.iter().zip(estimates).map(standardised));
    let order = |weights: &Vec<f64>| {
        let sum = |i: usize| bounds.iter().zip(weights).map(|(bounds, weight)| weight * bounds[i]).sum();
        Vec::from_iter(ranked(&Vec::from_iter((0..bounds[0].len()).map(sum))).into_iter().take(SHORTLIST))
    };
    let orders = Vec::from_iter(directions.iter().take(if goals.len() == 1 { 1 } else { usize::MAX }).map(order));
    let mut kept = BTreeSet::new();
    for rank in 0..orders[0].len() {
        if kept.len() < SHORTLIST {
            kept.extend(orders.iter().map(|order| order[rank]));
        }
    }
    kept.into_iter().collect()
}

/// What the surrogate reads of the labeled examples, and of as many of the candidates as can be afforded.
fn points(
    gpu: &Gpu,
    data: &Dataset,
    examples: [&[usize]; 2],
    request: Request,
    observer: &mut Observer,
) -> Result<[Points; 2]> {
    if let Some((columns, rows)) = data.table()
        && let scaling = Scaling::fit(columns, rows)
        && scaling.width() <= MOST_INPUTS
    {
        return Ok(examples.map(|chosen| scaled_columns(&scaling, data, chosen).cast()));
    }
    let [mut all, candidates] = features(gpu, data, examples, request, observer)?;
    let labeled = all.ncols();
    all.extend(candidates.column_iter());
    let mut all = principal_components(all, COMPONENTS)?.cast::<f64>();
    all /= (all.norm_squared() / all.len() as f64).sqrt().max(1e-12);
    Ok([all.columns(0, labeled).into(), all.remove_columns(0, labeled)])
}

/// `known` has a point for each of the `examples`.
fn measured(goal: &Goal, examples: &[usize], known: &Points) -> Measurements {
    let own = Vec::from_iter((0..examples.len()).filter(|&i| goal.label(examples[i]).is_some()));
    Measurements { points: known.select_columns(&own), values: goal.gains(examples) }
}

/// Predictions that stand in for measurements, to tell the surrogate which points are alike. The best are left out, as
/// a point that counts as measured is not picked.
fn stand_ins(predicted: &[Normal], points: &Points) -> Measurements {
    let order = ranked(&Vec::from_iter(predicted.iter().map(|it| it.mean)));
    let chosen = Vec::from_iter(order.iter().copied().skip(order.len() / 10).step_by(order.len().div_ceil(STAND_INS)));
    Measurements { points: points.select_columns(&chosen), values: chosen.iter().map(|&i| predicted[i].mean).collect() }
}
