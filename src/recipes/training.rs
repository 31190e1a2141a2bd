//! Training a model: making a plan and carrying it out.

use super::plan::{RecipePlan, Yardstick, plan};
use super::problem::Problem;
use super::screening::{bad_labels, warn_of};
use super::time_left::TimeLeft;
use super::validate::{Blend, Folds, LabelScores, Validated, clusters_of, first_revision_clusters};
use super::{Method, Options};
use crate::data::{Dataset, Examples, Labels, Task};
use crate::gpu::Gpu;
use crate::metrics::HeldOut;
use crate::model::{Calibration, Member, Model, Predictions};
use crate::train::{Observer, Progress};
use crate::{Error, Key, Result};

/// What training gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The model.
    pub model: Model,
    /// The method that ran: the one that `auto` chose, or `Auto` itself for a recipe that has no other name.
    pub method: Method,
    /// Its score on labels that it held out, if it held out any.
    pub held_out: Option<HeldOut>,
    /// The examples behind that score, and what was predicted for each while it was held out.
    pub held_out_predictions: Option<(Vec<usize>, Predictions)>,
    /// The examples whose labels looked mistyped, and were neither learned nor scored.
    pub left_out: Vec<usize>,
    /// Whether the score leaves out the labels that an earlier model had learned.
    pub(crate) scores_only_new_labels: bool,
}

/// Past this many labels, conditioning a GP takes longer than the steps that fit its hyperparameters.
const MOST_LABELS_TIMED_BY_STEPS: usize = 1000;

/// Trains a model. The same data, options and device give the same model, bit for bit.
pub fn train(gpu: &Gpu, data: &Dataset, options: &Options, observer: &mut Observer) -> Result<Trained> {
    options.check()?;
    check(data)?;
    let learned_before = options.warm_start().learned_examples(data)?;

    let identity = || [data.fingerprint(), options.fingerprint()];
    options.ranks.require_same(identity)?;
    let options = &Options { checkpoints: options.checkpoints.shared(&options.ranks)?, ..options.clone() };
    // The plan depends on the revision of the recipe, which only the leader's checkpoints know.
    let plan = plan(options, data, gpu.budget())?;
    options.checkpoints.bind(identity)?;
    let problem = &Problem::new(gpu, data, options, &plan.featurizer);
    plan.learners.iter().try_for_each(|learner| learner.check(problem))?;
    log::debug!("{plan}");
    plan.messages.iter().for_each(|(level, message)| log::log!(*level, "{message}"));

    let observer = &mut |progress: Progress| options.ranks.defer_stop(observer(progress));
    let trained = carry_out(&plan, problem, learned_before, observer);
    gpu.trim();
    if let Err(Error::Interrupted) = trained {
        options.checkpoints.save()?;
    }
    trained
}

/// A data set's fields are public, so it may not have come from a reader, and its parts may not fit together.
fn check(data: &Dataset) -> Result<()> {
    let count = data.examples.len();
    let labels_fit = match (&data.labels, &data.schema.classes) {
        (Labels::Classes(labels), Some(names)) => labels.iter().flatten().all(|&class| (class as usize) < names.len()),
        (Labels::Values(values), None) => values.iter().flatten().all(|value| value.is_finite()),
        (Labels::Classes(_), None) | (Labels::Values(_), Some(_)) => false,
    };
    if !labels_fit || data.labels.len() != count || data.groups.as_ref().is_some_and(|groups| groups.len() != count) {
        return Err(Error::input("the labels or groups do not match the examples and their schema"));
    }
    if data.labeled().is_empty() {
        return Err(Error::input("no example has a label; label a few, and train again"));
    }
    Ok(())
}

/// Trains without checkpoints, an earlier model, screening, baselines or messages, as a step of some other job.
pub(super) fn train_quietly(gpu: &Gpu, data: &Dataset, options: &Options, observer: &mut Observer) -> Result<Trained> {
    check(data)?;
    let plan = plan(options, data, gpu.budget())?;
    let problem = &Problem::new(gpu, data, options, &plan.featurizer);
    let learners = fit(&plan, problem, &folds(&plan, problem, &vec![false; data.examples.len()])?, observer)?;
    let (blend, _) = plan.blend.apply(problem, learners)?;
    calibrate(&plan, problem, blend, observer)
}

/// `learned` says for each example whether the model of `--from` has learned its label.
fn carry_out(plan: &RecipePlan, problem: &Problem, mut learned: Vec<bool>, observer: &mut Observer) -> Result<Trained> {
    let Problem { gpu, data, options, labeled, .. } = problem;
    let is_first_revision = options.checkpoints.revision() == 1;
    if let Some(earlier) = &options.from {
        let takes_over = plan.learners.iter().any(|learner| learner.takes_over_learned_weights());
        if takes_over || earlier.has_tuned_encoder() || is_first_revision {
            let (new, all) = (labeled.iter().filter(|&&i| !learned[i]).count(), labeled.len());
            log::info!("{new} of the {all} labels are new to the model of --from, and only those are held out");
        } else {
            log::info!("nothing that is taken from the model of --from has seen a label, so all labels are held out");
            learned.fill(false);
        }
    }
    let folds = folds(plan, problem, &learned)?;
    folds.report_clusters(data);
    let (problem, folds, left_out) = &screen(plan, problem, folds, observer)?;
    let learners = fit(plan, problem, folds, observer)?;
    let baselines = baseline_scores(plan, problem, &learners, folds, observer)?;
    let (blend, weights) = plan.blend.apply(problem, learners)?;
    if plan.blend != Blend::MeanLogits && weights.len() > 1 {
        let mut shares = Vec::from_iter(plan.learner_names().into_iter().zip(weights).filter(|it| it.1 > 0.0));
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        let shares = Vec::from_iter(shares.iter().map(|(name, share)| format!("{name} {:.0}%", 100.0 * share)));
        log::info!("blended by held-out error: {}", shares.join(", "));
    }
    if plan.validation.gives_a_score() {
        blend.folds.warn_of_unscored_classes(data, &problem.classes, &learned);
    }
    let baselines = Vec::from_iter(baselines.into_iter().map(|(name, scores)| blend.against(problem, name, &scores)));
    let mut trained = calibrate(plan, problem, blend, observer)?;
    if let Some(held_out) = &mut trained.held_out {
        held_out.baselines = baselines;
    }
    trained.left_out.clone_from(left_out);
    trained.scores_only_new_labels = learned.contains(&true);
    if !is_first_revision {
        trained.model.learn_what_is_familiar(gpu, data)?;
    }
    Ok(trained)
}

/// No fold holds out an example that is marked as `learned`.
fn folds(plan: &RecipePlan, Problem { data, options, .. }: &Problem, learned: &[bool]) -> Result<Folds> {
    let clusters = if options.checkpoints.revision() == 1 { first_revision_clusters(data) } else { clusters_of(data) };
    let folds = plan.validation.folds(data, clusters, Key(options.seed), learned);
    if data.schema.task() == Task::Regression && options.from.is_none() && folds.scored().is_empty() {
        let problem = "there is only one labeled row, or one group of them, so none can be held out";
        return Err(Error::input(format!("{problem}; label some others")));
    }
    Ok(folds)
}

/// The problem and its folds without the labels that look mistyped, and the examples of those.
fn screen<'a>(
    plan: &RecipePlan,
    problem: &Problem<'a>,
    folds: Folds,
    observer: &mut Observer,
) -> Result<(Problem<'a>, Folds, Vec<usize>)> {
    let Some(gp) = &plan.screening else { return Ok((problem.clone(), folds, Vec::new())) };
    let bad = bad_labels(gp, problem, observer)?;
    let is_kept = |label: &usize| bad.binary_search_by_key(label, |it| it.label).is_err();
    let kept = Vec::from_iter((0..problem.labeled.len()).filter(is_kept));
    let rest = problem.only(&kept);
    // A rare value among equal ones is all that there is to learn.
    if rest.values.iter().all(|&value| value == rest.values[0]) {
        return Ok((problem.clone(), folds, Vec::new()));
    }
    warn_of(&bad, problem);
    Ok((rest, folds.only(&kept), bad.iter().map(|it| problem.labeled[it.label]).collect()))
}

/// What each of the plan's learners has learned.
fn fit(plan: &RecipePlan, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Vec<Validated>> {
    let is_table = matches!(problem.data.examples, Examples::Rows(_));
    let parts = if is_table { plan.learners.len() } else { 0 };
    let mut time_left = TimeLeft::start(parts, problem.labeled.len() <= MOST_LABELS_TIMED_BY_STEPS);
    let mut all = Vec::new();
    for learner in &plan.learners {
        all.push(learner.fit(problem, folds, &mut |progress| {
            time_left.observe(&progress);
            observer(progress)
        })?);
        problem.gpu.trim();
        time_left.finish_part();
    }
    Ok(all)
}

fn baseline_scores(
    plan: &RecipePlan,
    problem: &Problem,
    learners: &[Validated],
    folds: &Folds,
    observer: &mut Observer,
) -> Result<Vec<(String, LabelScores)>> {
    let scores = |baseline: &Yardstick| match baseline {
        &Yardstick::InBlend(index) => Ok((plan.learners[index].name().into(), learners[index].label_scores(problem))),
        Yardstick::Apart(it) => Ok((it.name().into(), it.fit(problem, folds, observer)?.label_scores(problem))),
    };
    plan.baselines.iter().filter(|_| !folds.scored().is_empty()).map(scores).collect()
}

/// Turns a blend into a calibrated model, and scores it.
fn calibrate(plan: &RecipePlan, problem: &Problem, blend: Validated, observer: &mut Observer) -> Result<Trained> {
    let Problem { data, options, labeled, .. } = problem;
    if !blend.held_out.is_finite() {
        return Err(Error::Check("a held-out prediction is not finite; train again with a lower --lr".into()));
    }
    let (calibration, score) = match data.schema.task() {
        Task::Regression => (blend.intervals(problem, plan.scale), blend.rmse(problem)),
        Task::Classification => {
            let temperature = blend.temperature(problem);
            (Calibration::Classification { temperature }, blend.accuracy(problem, temperature))
        }
    };
    let Validated { members, folds, held_out: outputs, .. } = blend;
    let held_out = score.filter(|_| plan.validation.gives_a_score());
    let examples = folds.scored().into_iter().map(|label| labeled[label]).collect();
    let held_out_predictions = held_out.as_ref().map(|_| (examples, calibration.apply(&outputs, folds.scored())));
    let trunk = members.iter().any(Member::reads_trunk).then(|| problem.features("", observer)?.encoder().cloned());
    let model = Model::new(data, trunk.transpose()?, members, calibration, options.from.as_deref());
    Ok(Trained {
        model,
        method: plan.method,
        held_out,
        held_out_predictions,
        left_out: Vec::new(),
        scores_only_new_labels: false,
    })
}
