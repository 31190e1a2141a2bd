//! The steps that every plan takes: dealing its folds, fitting its learners, and blending, calibrating and scoring
//! them.

use super::learners::MOST_WITHOUT_HALVES;
use super::plan::RecipePlan;
use super::problem::Problem;
use super::time_left::TimeLeft;
use super::validate::{Balance, Folds, Validated, clusters_in, clusters_of};
use crate::data::{Sets, SplitKind, Structure};
use crate::metrics::HeldOut;
use crate::model::Calibration;
use crate::settings::LR;
use crate::train::Observer;
use crate::{Error, Key, Result};

/// The folds of all of the data's labels. No fold holds out an example that is marked as `learned`.
pub(super) fn folds(plan: &RecipePlan, problem: &Problem, structure: &Structure, learned: &[bool]) -> Folds {
    let Problem { data, options, .. } = problem;
    let labels = data.labeled().len();
    let kept = options.checkpoints.kept();
    let balance = if kept.balances_fold_sizes_alone { Balance::Sizes } else { Balance::Classes };
    let clusters = match (&structure.groups, plan.split) {
        (Some(groups), SplitKind::Group) => clusters_in(data, Sets::by_key(&groups.firsts[..labels])),
        _ => kept.clusters.filter(|it| it.len() == labels).unwrap_or_else(|| clusters_of(data)),
    };
    match (&structure.order, plan.split) {
        (Some(order), SplitKind::Later) => {
            plan.validation.later_folds(data, &clusters, &order.times[..labels], learned)
        }
        (_, kind) => Folds { kind, ..plan.validation.folds(data, clusters, balance, Key(options.seed), learned) },
    }
}

/// What each of the plan's learners has learned.
pub(super) fn fit(
    plan: &RecipePlan,
    problem: &Problem,
    folds: &Folds,
    observer: &mut Observer,
) -> Result<Vec<Validated>> {
    // With an encoder, the learners differ too much in length for one learner's time to predict the next's.
    let parts = if problem.data.examples.need_encoder() { 0 } else { plan.learners.len() };
    // With many labels a GP has several short stages, and conditioning it takes longer than they do.
    let counts_steps = problem.labeled.len() <= MOST_WITHOUT_HALVES;
    let mut time_left = TimeLeft::start(parts, counts_steps);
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

/// The calibration of a blend, whose held-out predictions are first brought into the target's range.
pub(super) fn calibrate(plan: &RecipePlan, problem: &Problem, blend: &mut Validated) -> Result<Calibration> {
    if !blend.held_out.is_finite() {
        return Err(Error::Check(format!("a held-out prediction is not finite; train again with a lower {LR}")));
    }
    Ok(problem.target().calibrate(problem, blend, plan.scale, plan.range))
}

/// The score of a calibrated blend, whose held-out scores then take in the calibration's shifts. A label counts as much
/// as its class's entry in `weights`.
pub(super) fn score(
    plan: &RecipePlan,
    problem: &Problem,
    blend: &mut Validated,
    calibration: &Calibration,
    weights: &[f64],
) -> Option<HeldOut> {
    let score = problem.target().score(problem, blend, calibration, weights);
    score.filter(|_| plan.validation.gives_a_score()).map(|score| HeldOut { split: plan.split, ..score })
}
