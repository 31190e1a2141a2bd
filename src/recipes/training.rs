//! Training a model: making a plan and carrying it out.

use std::collections::HashSet;

use super::censoring::impute;
use super::class_shift::{LabelShift, shift_classes};
use super::fitting::{calibrate, fit, folds, score};
use super::other_splits::{Settled, optional_columns};
use super::plan::{RecipePlan, Yardstick, plain_plan, plan};
use super::problem::Problem;
use super::screening::{bad_labels, warn_of};
use super::validate::{Blend, Folds, Validated, warn_of_rare_tags};
use super::{Method, Options};
use crate::data::{Dataset, Structure, mean_and_std, quote};
use crate::gpu::Gpu;
use crate::metrics::HeldOut;
use crate::model::{Member, Model, Predictions};
use crate::notices::{Notice, note};
use crate::ordering::OrderBy;
use crate::settings::{FROM, ORDER_NONE};
use crate::train::{Observer, Progress};
use crate::{Error, Result};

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

/// Rows in time order are worth about this many times fewer independent rows.
const ROWS_PER_OBSERVATION: usize = 10;

/// Trains a model. The same data, options and device give the same model, bit for bit.
pub fn train(gpu: &Gpu, data: &Dataset, options: &Options, observer: &mut Observer) -> Result<Trained> {
    options.check()?;
    check(data)?;
    let learned_before = options.warm_start().learned_examples(data)?;

    let identity = || [data.fingerprint(), options.fingerprint()];
    options.ranks.require_same(identity)?;
    let options = &Options { checkpoints: options.checkpoints.shared(&options.ranks)?, ..options.clone() };
    let options = &options.with_kept_defaults(data)?;
    let structure =
        &if data.labeled().is_empty() { Structure::plain(data) } else { Structure::find(data, options.split)? };
    let plan = plan(options, data, gpu.budget(), structure, structure.leading)?;
    options.checkpoints.bind(identity)?;
    let problem = &Problem::new(gpu, data, options, &plan.featurizer);
    plan.learners.iter().try_for_each(|learner| learner.check(problem))?;
    log::debug!("{plan}");
    plan.notices.iter().for_each(Notice::tell);

    let observer = &mut |progress: Progress| options.ranks.defer_stop(observer(progress));
    let trained = carry_out(&plan, problem, structure, learned_before, observer);
    gpu.trim();
    if let Err(Error::Interrupted) = trained {
        options.checkpoints.save()?;
    }
    trained
}

/// A data set's fields are public, so it may not have come from a reader, and its parts may not fit together.
fn check(data: &Dataset) -> Result<()> {
    let count = data.examples.len();
    let labels_fit = data.labels.list().suit(data.schema.class_names());
    if !labels_fit || data.labels.len() != count || data.groups.as_ref().is_some_and(|groups| groups.len() != count) {
        return Err(Error::input("the labels or groups do not match the examples and their schema"));
    }
    if data.labeled().is_empty() && data.schema.descriptions.is_empty() {
        return Err(Error::input("no example has a label; label a few, and train again"));
    }
    Ok(())
}

/// Trains without checkpoints, an earlier model, screening, baselines or messages, as a step of some other job. It
/// looks for no groups or order, and takes the labels' shares as they are.
pub(super) fn train_quietly(gpu: &Gpu, data: &Dataset, options: &Options, observer: &mut Observer) -> Result<Trained> {
    check(data)?;
    let plan = &plain_plan(options, data, gpu.budget())?;
    let problem = &Problem::new(gpu, data, options, &plan.featurizer);
    let folds = &usable_folds(plan, problem, &Structure::plain(data), &vec![false; data.examples.len()])?;
    let problem = &impute(problem, folds, plan.range, observer)?;
    let (mut blend, _) = plan.blend.apply(problem, fit(plan, problem, folds, observer)?)?;
    let model = model_of(plan, problem, &mut blend, observer)?;
    Ok(scored(plan, problem, &mut blend, model, &vec![1.0; problem.outputs()]))
}

/// `learned` says for each example whether the earlier model (`from`) has learned its label.
fn carry_out(
    plan: &RecipePlan,
    whole: &Problem,
    structure: &Structure,
    mut learned: Vec<bool>,
    observer: &mut Observer,
) -> Result<Trained> {
    let Problem { gpu, data, options, labeled, .. } = whole;
    if let Some(earlier) = &options.from {
        let takes_over = options.warm_start().learned_model().is_some()
            && plan.learners.iter().any(|learner| learner.takes_over_learned_weights());
        let finding = if takes_over || earlier.has_tuned_encoder() {
            let new = labeled.iter().filter(|&&i| !learned[i]).count();
            format!("{new} of the {} labels are new to the model of {FROM}, and only those are held out", labeled.len())
        } else {
            learned.fill(false);
            format!("nothing that is taken from the model of {FROM} has seen a label, so all labels are held out")
        };
        note!("held_out_labels", finding);
    }
    note_giveaways(data, structure);
    let folds = usable_folds(plan, whole, structure, &learned)?;
    folds.report_clusters();
    let (kept, left_out) = &screen(plan, whole, observer)?;
    let screened = &if left_out.is_empty() { whole.clone() } else { whole.only(kept) };
    let folds = &folds.only(kept);
    let problem = &impute(screened, folds, plan.range, observer)?;
    let learners = fit(plan, problem, folds, observer)?;
    let baselines = baseline_scores(plan, problem, &learners, folds, observer)?;
    let (mut blend, weights) = plan.blend.apply(problem, learners)?;
    note_blend(plan, weights);
    if plan.blend == Blend::Logistic {
        warn_of_rare_tags(problem);
    } else if plan.validation.gives_a_score() && !labeled.is_empty() {
        blend.folds.warn_of_unscored_classes(data, &problem.classes, &learned);
    }

    let mut model = model_of(plan, problem, &mut blend, observer)?;
    let shift = shift_classes(problem, &blend, &mut model)?;
    let weights = &LabelShift::weights(shift.as_ref(), problem, &blend.folds);
    let mut trained = scored(plan, problem, &mut blend, model, weights);
    let Trained { model, held_out, .. } = &mut trained;
    if let Some(held_out) = held_out {
        held_out.baselines =
            baselines.into_iter().map(|(name, it)| blend.against(problem, name, &it, weights)).collect();
        held_out.split_by = structure.source(plan.split, data);
        held_out.score_with_left_out = score_with(gpu, model, data, held_out, left_out)?;
        let names = data.schema.class_names().iter().cloned();
        held_out.class_shares = shift.as_ref().map(|shift| names.zip(shift.shares.iter().copied()).collect());
        if !plan.trains_encoder && options.profiled_steps.is_none() {
            let learned = &learned;
            let shift = shift.as_ref();
            Settled { structure, kept, problem: screened, learned, shift, leading_folds: folds }
                .add_other_splits(model, held_out, observer)?;
        }
    }
    if model.trunk.is_none() && model.all_members().any(Member::reads_trunk) {
        model.trunk = Some(problem.features("", observer)?.encoder()?.clone());
    }
    model.schema.optional_columns = optional_columns(&data.schema.input, structure, model);
    model.learn_what_is_familiar(gpu, data, independent_examples(data, structure))?;
    Ok(Trained { left_out: left_out.clone(), scores_only_new_labels: learned.contains(&true), ..trained })
}

fn usable_folds(plan: &RecipePlan, problem: &Problem, structure: &Structure, learned: &[bool]) -> Result<Folds> {
    let folds = folds(plan, problem, structure, learned);
    if problem.data.labels.list().are_ordered() && problem.options.from.is_none() && folds.scored().is_empty() {
        let problem = "there is only one labeled row, or one group of them, so none can be held out";
        return Err(Error::input(format!("{problem}; label some others")));
    }
    Ok(folds)
}

/// The labels that are kept, and the examples whose labels look mistyped.
fn screen(plan: &RecipePlan, problem: &Problem, observer: &mut Observer) -> Result<(Vec<usize>, Vec<usize>)> {
    let all = 0..problem.labeled.len();
    let Some(gp) = &plan.screening else { return Ok((all.collect(), Vec::new())) };
    let bad = bad_labels(gp, problem, observer)?;
    let kept = Vec::from_iter(all.clone().filter(|label| bad.binary_search_by_key(label, |it| it.label).is_err()));
    let rest = problem.only(&kept).values;
    // Skip screening if it would leave only equal labels.
    if rest.iter().all(|&value| value == rest[0]) {
        return Ok((all.collect(), Vec::new()));
    }
    warn_of(&bad, problem, mean_and_std(&rest).1);
    Ok((kept, bad.iter().map(|it| problem.labeled[it.label]).collect()))
}

fn note_giveaways(data: &Dataset, structure: &Structure) {
    let columns = data.schema.input.columns();
    for name in structure.giveaways.iter().map(|&column| quote(&columns[column].name)) {
        let finding = format!("the classes come one after another along column {name}");
        note!(
            "column_gives_order",
            format!("{finding}, which would tell nothing of later rows, so it is no input"),
            format!("{ORDER_NONE} keeps it")
        );
    }
}

fn note_blend(plan: &RecipePlan, weights: Vec<f64>) {
    if plan.blend != Blend::MeanLogits && weights.len() > 1 {
        // Learners whose share rounds to 0% are not named.
        let mut shares = Vec::from_iter(plan.learner_names().into_iter().zip(weights).filter(|it| it.1 > 0.005));
        shares.order_by(|a, b| b.1.total_cmp(&a.1));
        let shares = Vec::from_iter(shares.iter().map(|(name, share)| format!("{name} {:.0}%", 100.0 * share)));
        note!("blend", format!("blended by held-out error: {}", shares.join(", ")));
    }
}

fn baseline_scores(
    plan: &RecipePlan,
    problem: &Problem,
    learners: &[Validated],
    folds: &Folds,
    observer: &mut Observer,
) -> Result<Vec<(String, Vec<f64>)>> {
    let of_labels = |learned: &Validated| problem.target().label_scores(problem, learned);
    let scores = |baseline: &Yardstick| match baseline {
        &Yardstick::InBlend(index) => Ok((plan.learners[index].name().into(), of_labels(&learners[index]))),
        Yardstick::Apart(it) => Ok((it.name().into(), of_labels(&it.fit(problem, folds, observer)?))),
    };
    plan.baselines.iter().filter(|_| !folds.scored().is_empty()).map(scores).collect()
}

/// Calibrates a blend, and moves its members into a model.
fn model_of(plan: &RecipePlan, problem: &Problem, blend: &mut Validated, observer: &mut Observer) -> Result<Model> {
    let calibration = calibrate(plan, problem, blend)?;
    let members = std::mem::take(&mut blend.members);
    let trunk = members.iter().any(Member::reads_trunk).then(|| problem.features("", observer)?.encoder().cloned());
    Ok(Model::new(problem.data, trunk.transpose()?, members, calibration, problem.options.from.as_deref()))
}

fn scored(plan: &RecipePlan, problem: &Problem, blend: &mut Validated, model: Model, weights: &[f64]) -> Trained {
    let examples = blend.folds.scored().into_iter().map(|label| problem.labeled[label]).collect();
    let predictions = model.calibration.apply(&blend.held_out, blend.folds.scored());
    let held_out = score(plan, problem, blend, &model.calibration, weights);
    Trained {
        model,
        method: plan.method,
        held_out_predictions: held_out.is_some().then_some((examples, predictions)),
        held_out,
        left_out: Vec::new(),
        scores_only_new_labels: false,
    }
}

/// The RMSE if the labels that were `left_out` are true after all. The model has not learned them, so it can be scored
/// on them.
fn score_with(gpu: &Gpu, model: &Model, data: &Dataset, held_out: &HeldOut, left_out: &[usize]) -> Result<Option<f64>> {
    if left_out.is_empty() {
        return Ok(None);
    }
    let predictions = model.predictor(gpu)?.predict_chosen(&data.examples, left_out)?;
    let errors =
        left_out.iter().zip(predictions.estimates()).filter_map(|(&i, it)| Some(data.labels.number(i)? - it.mean));
    let all = data.labeled().len();
    let of_kept = held_out.score * ((all - left_out.len()) as f64).sqrt();
    Ok(Some(errors.fold(of_kept, f64::hypot) / (all as f64).sqrt()))
}

/// About how many of the data's examples are independent of each other.
fn independent_examples(data: &Dataset, structure: &Structure) -> usize {
    let named = data.groups.as_ref().map(|groups| HashSet::<&u32>::from_iter(groups).len());
    let found = structure.groups.as_ref().map(|groups| HashSet::<&usize>::from_iter(&groups.firsts).len());
    let in_order = structure.order.as_ref().map(|_| data.examples.len().div_ceil(ROWS_PER_OBSERVATION));
    [named, found, in_order].into_iter().flatten().fold(data.examples.len(), usize::min)
}
