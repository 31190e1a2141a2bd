//! Training a model: making a plan and carrying it out.

use super::learners::Problem;
use super::plan::{RecipePlan, plan};
use super::validate::{HeldOutClasses, HeldOutNumbers, Validated, Validation, cross_validate};
use super::warm_start::WarmStart;
use super::{Method, Options};
use crate::data::{Dataset, Labels, Task};
use crate::gpu::Gpu;
use crate::metrics::HeldOut;
use crate::model::{Calibration, Member, Model, Predictions};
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
}

/// Trains a model. The same data, options and device give the same model, bit for bit.
pub fn train(gpu: &Gpu, data: &Dataset, options: &Options, observer: &mut Observer) -> Result<Trained> {
    options.check()?;
    check(data)?;
    let learned_before = WarmStart(options.from.as_deref()).learned_examples(data)?;
    let plan = plan(options, data, gpu.budget())?;

    let identity = || [data.fingerprint(), options.fingerprint()];
    options.ranks.require_same(identity)?;
    let options = &Options { checkpoints: options.checkpoints.shared(&options.ranks)?, ..options.clone() };
    options.checkpoints.bind(identity)?;
    log::debug!("{plan}");
    plan.messages.iter().for_each(|(level, message)| log::log!(*level, "{message}"));

    let observer = &mut |progress: Progress| options.ranks.defer_stop(observer(progress));
    let featurizer = plan.featurizer.as_ref().map(|(featurizer, most_unlabeled)| (&**featurizer, *most_unlabeled));
    let trained = carry_out(&plan, &Problem::new(gpu, data, options, featurizer), &learned_before, observer);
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

fn carry_out(
    plan: &RecipePlan,
    problem: &Problem,
    learned_before: &[bool],
    observer: &mut Observer,
) -> Result<Trained> {
    let data = problem.data;
    let folds = plan.validation.folds(data, problem.key, learned_before);
    if data.schema.task() == Task::Regression && problem.warm_start.0.is_none() && folds.scored().is_empty() {
        let problem = "there is only one labeled row, or one group of them, so none can be held out";
        return Err(Error::input(format!("{problem}; label some others")));
    }
    if plan.validation != Validation::Folds(1) {
        folds.warn_of_few_groups(data);
    }
    plan.learners[1..].iter().try_for_each(|learner| learner.check(problem))?;
    let learners = plan.learners.iter().map(|learner| cross_validate(&**learner, problem, &folds, observer));
    let blend = plan.blend.apply(problem, learners.collect::<Result<_>>()?);

    let (calibration, score) = match data.schema.task() {
        Task::Regression => (HeldOutNumbers(problem, &blend).calibration(), HeldOutNumbers(problem, &blend).rmse()),
        Task::Classification => {
            let classes = HeldOutClasses(problem, &blend);
            (Calibration::Classification { temperature: classes.temperature() }, classes.accuracy())
        }
    };
    let Validated { members, folds, held_out: outputs, .. } = blend;
    let is_scored = matches!(plan.validation, Validation::Folds(2..));
    if is_scored {
        folds.warn_of_rare_classes(data, &problem.classes);
    }
    let held_out = score.filter(|_| is_scored);
    let held_out_predictions = held_out.as_ref().map(|_| {
        let examples = folds.scored().into_iter().map(|label| problem.labeled[label]).collect();
        (examples, calibration.apply(&outputs, folds.scored().into_iter()))
    });
    let trunk = members.iter().any(Member::reads_trunk).then(|| problem.frozen_encoder(observer)).transpose()?;
    let model = Model::new(data, trunk, members, calibration, problem.warm_start.0);
    Ok(Trained { model, method: plan.method, held_out, held_out_predictions })
}
