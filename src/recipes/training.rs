//! Training a model: making a plan and carrying it out.

use super::plan::{RecipePlan, plan};
use super::problem::Problem;
use super::validate::Validated;
use super::{Method, Options};
use crate::data::{Dataset, Labels, Task};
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
}

/// Trains a model. The same data, options and device give the same model, bit for bit.
pub fn train(gpu: &Gpu, data: &Dataset, options: &Options, observer: &mut Observer) -> Result<Trained> {
    options.check()?;
    check(data)?;
    let learned_before = options.warm_start().learned_examples(data)?;
    let plan = plan(options, data, gpu.budget())?;

    let identity = || [data.fingerprint(), options.fingerprint()];
    options.ranks.require_same(identity)?;
    let options = &Options { checkpoints: options.checkpoints.shared(&options.ranks)?, ..options.clone() };
    options.checkpoints.bind(identity)?;
    let problem = &Problem::new(gpu, data, options, &plan.featurizer);
    plan.learners.iter().try_for_each(|learner| learner.check(problem))?;
    log::debug!("{plan}");
    plan.messages.iter().for_each(|(level, message)| log::log!(*level, "{message}"));

    let observer = &mut |progress: Progress| options.ranks.defer_stop(observer(progress));
    let trained = carry_out(&plan, problem, &learned_before, observer);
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

/// No example is held out whose label an earlier model has `learned`.
fn carry_out(plan: &RecipePlan, problem: &Problem, learned: &[bool], observer: &mut Observer) -> Result<Trained> {
    let Problem { gpu, data, options, labeled, .. } = problem;
    let folds = plan.validation.folds(data, Key(options.seed), learned);
    if data.schema.task() == Task::Regression && options.from.is_none() && folds.scored().is_empty() {
        let problem = "there is only one labeled row, or one group of them, so none can be held out";
        return Err(Error::input(format!("{problem}; label some others")));
    } else if !folds.scored().is_empty() {
        folds.warn_of_few_groups(data);
    }
    let fitted = plan.learners.iter().map(|learner| learner.fit(problem, &folds, observer).inspect(|_| gpu.trim()));
    let blend = plan.blend.apply(problem, &plan.learner_names(), fitted.collect::<Result<_>>()?)?;

    let (calibration, score) = match data.schema.task() {
        Task::Regression => (blend.intervals(problem), blend.rmse(problem)),
        Task::Classification => {
            (Calibration::Classification { temperature: blend.temperature(problem) }, blend.accuracy(problem))
        }
    };
    let Validated { members, folds, held_out: outputs, .. } = blend;
    let is_scored = plan.validation.gives_a_score();
    if is_scored {
        folds.warn_of_rare_classes(data, &problem.classes);
    }
    let held_out = score.filter(|_| is_scored);
    let examples = folds.scored().into_iter().map(|label| labeled[label]).collect();
    let held_out_predictions = held_out.as_ref().map(|_| (examples, calibration.apply(&outputs, folds.scored())));
    let trunk = members.iter().any(Member::reads_trunk).then(|| problem.features("", observer)?.encoder().cloned());
    let model = Model::new(data, trunk.transpose()?, members, calibration, options.from.as_deref());
    Ok(Trained { model, method: plan.method, held_out, held_out_predictions })
}
