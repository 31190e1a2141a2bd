//! Picking the most promising of the unlabeled examples.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};

use super::campaign::Campaign;
use super::round::can_be_fitted;
use super::{Goal, Outlook, Round, Standing};
use crate::algorithms::acquisition::{Acquisition, LEVEL, Measurements, Odds, Opinion, Response, spread_weights};
use crate::algorithms::improvement::log_chance_between;
use crate::algorithms::pca::principal_components;
use crate::algorithms::slips::Normal;
use crate::algorithms::surrogate::{Points, Prior};
use crate::data::{Dataset, SLOW_CHUNK_LEN, Scaling, mean_and_std};
use crate::gpu::Gpu;
use crate::metrics::{Estimate, ranked};
use crate::model::Model;
use crate::notices::{note, warning};
use crate::recipes::features::{affordable_for, scaled_columns};
use crate::recipes::progress::as_stage;
use crate::recipes::suggest::{features, labeled_and_candidates};
use crate::recipes::training::train_quietly;
use crate::recipes::{Options, Request, suggest};
use crate::settings::{REQUIRE, SPACE};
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

/// A round that only explores keeps to the candidates that are at least this share as likely to succeed as the
/// likeliest.
const LEAST_SHARE_OF_CHANCE: f64 = 0.7;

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
    /// One for each goal and then for each other outcome. It is `None` while too little is known.
    pub outlooks: Vec<Option<Outlook>>,
    /// The chance that it succeeds and meets all bounds, if that can be told.
    pub chance: Option<f64>,
}

/// The picks of a round.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prospects {
    /// In the order of their choice.
    pub picks: Vec<Prospect>,
    /// Whether the picks were weighed by a chance, as there are bounds or failed runs.
    pub has_chances: bool,
    /// Where the campaign stands.
    pub standing: Standing,
}

/// A varied batch of unlabeled examples that promise most for the goals and their bounds. It is smaller than asked only
/// where there are too few. Until each goal has five labels or a model, it explores as [`suggest`] does.
pub fn optimise(gpu: &Gpu, round: Round, observer: &mut Observer) -> Result<Prospects> {
    let lead = round.lead().filter(|_| !round.goals.is_empty());
    let lead = lead.ok_or(Error::input(format!("{REQUIRE} needs a goal to make high or low, or {SPACE}")))?;
    let mut campaign = Campaign::new(round, lead.data)?;
    let is_bounded = round.requirements.is_some_and(|it| it.are_given());
    campaign.keep_to(|example| round.requirements.is_none_or(|it| it.allow(example)), is_bounded);
    let request =
        Request { count: round.count, class: None, model: lead.model, pretrained: round.pretrained, seed: round.seed };
    let pool = Pool { gpu, campaign: &campaign, eligible: campaign.eligible()?, request };
    let can_aim = campaign.can_aim(|quantity| pool.can_predict(quantity));
    let aimed = if can_aim { pool.aim(observer)? } else { None };
    let (picks, chances_to_beat) = match aimed {
        Some(aimed) => aimed,
        None => (pool.explore(observer)?, Vec::new()),
    };
    let has_chances = is_bounded || !campaign.failed.is_empty();
    Ok(Prospects { picks, has_chances, standing: Standing::of(&campaign, &chances_to_beat) })
}

/// The examples of a round, and how to read them.
struct Pool<'a> {
    gpu: &'a Gpu,
    campaign: &'a Campaign<'a>,
    /// The examples that are still to be measured, and that are not known to break a bound, in order.
    eligible: Vec<usize>,
    request: Request<'a>,
}

/// What is predicted of one quantity.
struct Forecast<'a> {
    /// `None` if every candidate's value is known.
    model: Option<Cow<'a, Model>>,
    /// One for each candidate.
    estimates: Vec<Estimate>,
}

impl Forecast<'_> {
    fn outlook(&self, candidate: usize) -> Outlook {
        let estimate = self.estimates[candidate];
        let interval = self.model.as_ref().and_then(|model| model.interval(estimate, LEVEL));
        Outlook {
            prediction: estimate.mean,
            interval: interval.filter(|_| estimate.std > 0.0).unwrap_or([estimate.mean; 2]),
        }
    }
}

impl<'a> Pool<'a> {
    /// Whether a quantity such as the cost is known for every example that could be picked.
    fn is_known(&self, quantity: &Goal) -> bool {
        self.eligible.iter().all(|&example| quantity.label(example).is_some()) && !self.eligible.is_empty()
    }

    fn can_predict(&self, quantity: &Goal) -> bool {
        quantity.model.is_some() || quantity.has_enough_labels() || self.is_known(quantity)
    }

    /// Varied picks, away from where runs fail.
    fn explore(&self, observer: &mut Observer) -> Result<Vec<Prospect>> {
        let Self { gpu, campaign, request, .. } = *self;
        let runs = campaign.runs();
        let mut candidates = self.eligible.clone();
        if campaign.has_mixed_success() && candidates.len() > request.count {
            candidates = candidates.iter().copied().step_by(candidates.len().div_ceil(MOST_OTHERS)).collect();
            let [known, points] = points(gpu, campaign.lead, [&runs, &candidates], request, observer)?;
            let success = campaign.success(|examples| points_of(examples, &runs, &known), Key(request.seed))?;
            let chances = Vec::from_iter(Odds::of_success(success.as_ref(), &points).into_iter().map(Odds::chance));
            let order = ranked(&chances);
            let likely = order.iter().filter(|&&i| chances[i] >= LEAST_SHARE_OF_CHANCE * chances[order[0]]).count();
            candidates = order.iter().take(likely.max(request.count)).map(|&i| candidates[i]).collect();
        }
        let kept = Vec::from_iter(BTreeSet::from_iter(runs.into_iter().chain(candidates)));
        let is_whole = kept.len() == campaign.lead.examples.len();
        let data = if is_whole { Cow::Borrowed(campaign.lead) } else { Cow::Owned(campaign.lead.select(&kept)) };
        let outlooks = vec![None; campaign.measured.len()];
        let picks = suggest(gpu, &data, request, observer)?.into_iter();
        Ok(picks
            .map(|it| Prospect { example: kept[it.example], score: it.score, outlooks: outlooks.clone(), chance: None })
            .collect())
    }

    /// A forecast for each quantity that can be predicted. It may shorten the `candidates` to what can be afforded.
    fn forecasts(&self, candidates: &mut Vec<usize>, observer: &mut Observer) -> Result<Vec<Option<Forecast<'a>>>> {
        let Self { gpu, campaign, .. } = *self;
        let model = |quantity: &Goal<'a>| {
            let needs_model = self.can_predict(quantity) && !self.is_known(quantity);
            needs_model.then(|| model_of(gpu, quantity, campaign.round, observer)).transpose()
        };
        let models = campaign.measured.iter().map(model).collect::<Result<Vec<_>>>()?;
        if let Some(model) = models.iter().flatten().next() {
            keep_affordable(gpu, campaign.lead, model, candidates, campaign.round.count);
        }
        let forecast = |(quantity, model): (&Goal, Option<Cow<'a, Model>>)| {
            let estimates = match &model {
                Some(model) => Some(estimates(gpu, quantity, model, candidates, observer)?),
                None => candidates.iter().map(|&i| Some(Estimate::new(quantity.label(i)?, 0.0))).collect(),
            };
            Ok(estimates.map(|estimates| Forecast { model, estimates }))
        };
        campaign.measured.iter().zip(models).map(forecast).collect()
    }

    /// For each of `count` candidates, the logarithm of its chance of meeting the bounds on outcomes.
    fn log_chances(&self, forecasts: &[Option<Forecast>], count: usize) -> Vec<f64> {
        let mut log_chances = vec![0.0; count];
        for limit in &self.campaign.limits {
            let bounds = limit.requirement.bounds;
            let estimates = forecasts[limit.quantity].iter().flat_map(|forecast| &forecast.estimates);
            // A known value meets its bounds, or its example would not be eligible.
            for (log_chance, &Estimate { mean, std, .. }) in
                log_chances.iter_mut().zip(estimates).filter(|it| it.1.std > 0.0)
            {
                *log_chance += log_chance_between(Normal { mean, std }, [bounds.min, bounds.max]);
            }
        }
        log_chances
    }

    /// The picks by expected improvement, and each one's chance to beat the best. `None` if some goal is expected to be
    /// the same everywhere.
    fn aim(&self, observer: &mut Observer) -> Result<Option<(Vec<Prospect>, Vec<f64>)>> {
        let Self { gpu, campaign, request, .. } = *self;
        let Round { goals, count, seed, .. } = campaign.round;
        let mut candidates = self.candidates()?;
        let forecasts = self.forecasts(&mut candidates, observer)?;
        let of_goals = Vec::from_iter(forecasts[..goals.len()].iter().flatten());
        let log_chances = self.log_chances(&forecasts, candidates.len());
        let rng = &mut Key(seed).named("optimise").rng();
        let mut listed = shortlist(goals, &of_goals, &log_chances, &spread_weights(goals.len(), DIRECTIONS, rng));
        if !campaign.failed.is_empty() {
            // All the highest bounds may lie where runs fail, so some random candidates join them.
            listed.extend(0..candidates.len().min(SHORTLIST));
        }
        let mut listed = Vec::from_iter(listed);

        let to_beat = campaign.to_beat();
        let labeled = goals.iter().flat_map(|goal| self.learned_from(goal).into_iter().take(MOST_OTHERS));
        let runs = campaign.runs().into_iter().filter(|_| !campaign.failed.is_empty());
        let settled = Vec::from_iter(BTreeSet::from_iter(labeled.chain(runs).chain(to_beat.iter().copied())));
        let examples = Vec::from_iter(listed.iter().map(|&i| candidates[i]));
        let reader = forecasts
            .iter()
            .zip(&campaign.measured)
            .find_map(|(it, own)| Some((own.data, it.as_ref()?.model.as_deref()?)));
        let (data, model) = reader.map_or((campaign.lead, None), |(data, model)| (data, Some(model)));
        let [known, points] = points(gpu, data, [&settled, &examples], Request { model, ..request }, observer)?;
        listed.truncate(points.ncols());
        let known_points = |examples: &[usize]| points_of(examples, &settled, &known);

        let mut responses = Vec::new();
        let mut opinions = Vec::new();
        let mut to_beat = known_points(&to_beat);
        for (index, (goal, forecast)) in goals.iter().zip(&of_goals).enumerate() {
            let estimates = listed.iter().map(|&i| forecast.estimates[i]);
            let predicted = Vec::from_iter(estimates.map(|it| Normal { mean: goal.sign() * it.mean, std: it.std }));
            let labeled = Vec::from_iter(self.learned_from(goal).into_iter().take(MOST_OTHERS));
            let values = goal.gains(&labeled);
            let has_labels = can_be_fitted(&values);
            let key = Key(seed).at(index);
            let measurements = if has_labels {
                Measurements { points: known_points(&labeled), values }
            } else {
                stand_ins(&predicted, &points)
            };
            if measurements.values.iter().all(|&value| value == measurements.values[0]) {
                goal.note_too_few_labels();
                return Ok(None);
            } else if !has_labels && to_beat.ncols() == 0 && !campaign.is_bounded {
                to_beat = measurements.points.clone();
            }
            let is_measured = has_labels && forecast.model.is_some();
            responses.push(match is_measured {
                true => goal.response(&labeled, &measurements, PRIOR, key)?,
                false => Response::fit(&measurements, PRIOR, key)?,
            });
            let weight = |value: &Normal| if has_labels && value.std > 0.0 { 0.5 } else { 1.0 };
            opinions.push(Vec::from_iter(predicted.iter().map(|&value| Opinion { value, weight: weight(&value) })));
        }
        let exact = |goal: &Goal| {
            Some(goal.gains(&campaign.to_beat()))
                .filter(|values| self.is_known(goal) && values.len() == to_beat.ncols())
        };
        let exact = Vec::from_iter(goals.iter().map(exact));
        let acquisition = Acquisition::new(responses, to_beat, &exact);

        let within = Vec::from_iter(listed.iter().map(|&i| log_chances[i]));
        let success = campaign.success(known_points, Key(seed))?;
        let weights = spread_weights(goals.len(), count.min(listed.len()), rng);
        if weights.len() < count {
            let finding = format!("too few examples are left, so the suggestions end after {}", weights.len());
            warning!("few_examples_left", finding);
        }
        let picks = acquisition.choose_among(
            &points,
            &opinions,
            (&within, success),
            &weights,
            &mut as_stage(observer, "choosing"),
        )?;
        if picks.first().is_some_and(|pick| pick.is_fallback) {
            note!(
                "nothing_promises",
                "no example is likely to beat the best so far, so these are the best predictions"
            );
        }
        let has_chances = forecasts.iter().all(Option::is_some);
        let prospects = picks.iter().map(|pick| Prospect {
            example: examples[pick.index],
            score: pick.score,
            outlooks: forecasts.iter().map(|own| Some(own.as_ref()?.outlook(listed[pick.index]))).collect(),
            chance: has_chances.then_some(pick.chance),
        });
        Ok(Some((prospects.collect(), picks.iter().map(|pick| pick.chance_to_beat).collect())))
    }

    /// The eligible examples that are worth picking, in random order.
    fn candidates(&self) -> Result<Vec<usize>> {
        // Copies only fill up a batch, so all are asked for where bounds may rule the others out.
        let count = if self.campaign.is_bounded { usize::MAX } else { self.request.count };
        let (_, mut candidates) = labeled_and_candidates(self.campaign.lead, Request { count, ..self.request })?;
        candidates.retain(|example| self.eligible.binary_search(example).is_ok());
        if self.campaign.is_bounded {
            let mut seen = HashSet::new();
            let (distinct, copies): (Vec<_>, Vec<_>) =
                candidates.iter().partition(|&&i| seen.insert(self.campaign.lead.examples.fingerprint(i)));
            candidates = distinct.iter().chain(&copies).copied().take(distinct.len().max(self.request.count)).collect();
        }
        match candidates.is_empty() {
            true => Err(Error::input("no example that may meet the bounds is left to suggest")),
            false => Ok(candidates),
        }
    }

    /// The examples that a goal's surrogate learns from. If the goal is known for all, the surrogate only sets its
    /// scale, for which a few are enough.
    fn learned_from(&self, goal: &Goal) -> Vec<usize> {
        let labeled = goal.data.labeled();
        let few = Vec::from_iter(labeled.iter().copied().step_by(labeled.len().div_ceil(STAND_INS).max(1)));
        if self.is_known(goal) && can_be_fitted(&goal.gains(&few)) { few } else { labeled }
    }
}

/// The points of some `examples`, where `points` has one for each of `all` examples, which are in order.
fn points_of(examples: &[usize], all: &[usize], points: &Points) -> Points {
    points.select_columns(&Vec::from_iter(examples.iter().filter_map(|example| all.binary_search(example).ok())))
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

/// The indices of the candidates whose upper bounds are highest under some of the `directions`, once each is lowered by
/// the logarithm of its chance to count.
fn shortlist(goals: &[Goal], forecasts: &[&Forecast], log_chances: &[f64], directions: &[Vec<f64>]) -> BTreeSet<usize> {
    let standardised = |(goal, forecast): (&Goal, &&Forecast)| {
        let bounds = Vec::from_iter(forecast.estimates.iter().map(|it| goal.sign() * it.mean + 2.0 * it.std));
        let (mean, std) = mean_and_std(&bounds);
        Vec::from_iter(bounds.iter().map(|bound| (bound - mean) / std.max(f64::MIN_POSITIVE)))
    };
    let bounds = Vec::from_iter(goals.iter().zip(forecasts).map(standardised));
    let order = |weights: &Vec<f64>| {
        let sum =
            |i: usize| log_chances[i] + bounds.iter().zip(weights).map(|(own, weight)| weight * own[i]).sum::<f64>();
        Vec::from_iter(ranked(&Vec::from_iter((0..bounds[0].len()).map(sum))).into_iter().take(SHORTLIST))
    };
    let orders = Vec::from_iter(directions.iter().take(if goals.len() == 1 { 1 } else { usize::MAX }).map(order));
    let mut kept = BTreeSet::new();
    for rank in 0..orders[0].len() {
        if kept.len() < SHORTLIST {
            kept.extend(orders.iter().map(|order| order[rank]));
        }
    }
    kept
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

/// Predictions that stand in for measurements, to tell the surrogate which points are alike. The best are left out, as
/// a point that counts as measured is not picked.
fn stand_ins(predicted: &[Normal], points: &Points) -> Measurements {
    let order = ranked(&Vec::from_iter(predicted.iter().map(|it| it.mean)));
    let chosen = Vec::from_iter(order.iter().copied().skip(order.len() / 10).step_by(order.len().div_ceil(STAND_INS)));
    Measurements { points: points.select_columns(&chosen), values: chosen.iter().map(|&i| predicted[i].mean).collect() }
}
