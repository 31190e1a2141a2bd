//! Blending classifiers whose scores are on different scales. Each is calibrated, and weighed by its held-out Brier
//! score.

use super::Validated;
use super::weights::{blend_held_out, prune_and_normalise};
use crate::Result;
use crate::metrics::{Temperature, softmax};
use crate::model::Member;
use crate::recipes::problem::Problem;

/// A candidate's weight is proportional to its Brier score to this power.
const SCORE_POWER: i32 = -6;
/// Added to the sum of each candidate's squared errors, so that less than one mistake decides nothing.
const SCORE_FLOOR: f64 = 1.0;
/// A fold holds out a label of each class, which may be half of a small class. The saved model is then much better than
/// the folds' models. So held-out labels move a temperature freely only with at least this many labels per class.
const TRUSTED_LABELS_PER_CLASS: f64 = 5.0;
const LEAST_TRUST: f64 = 0.1;
/// How far the blend's temperature may be from 1, as its candidates are calibrated already.
const BLEND_SPREAD: f64 = 0.25;

/// The blend, and each candidate's share in it. Without held-out labels, the shares are in the ratio of the `priors`.
pub(super) fn blend(
    problem: &Problem,
    mut candidates: Vec<Validated>,
    priors: &[f64],
) -> Result<(Validated, Vec<f64>)> {
    let per_class = problem.labeled.len() as f64 / problem.outputs() as f64;
    let trust = ((per_class - 1.0) / (TRUSTED_LABELS_PER_CLASS - 1.0)).clamp(LEAST_TRUST, 1.0);
    candidates.iter_mut().for_each(|candidate| candidate.usual_temperature.spread *= trust);

    // Each candidate's share, and the factor that also turns its scores into logits.
    let weigh = |ignored_fold| -> (Vec<f64>, Vec<f64>) {
        let temperatures = Vec::from_iter(candidates.iter().map(|it| it.temperature_without(problem, ignored_fold)));
        let errors =
            candidates.iter().zip(&temperatures).map(|(it, &t)| summed_brier_score(problem, it, t, ignored_fold));
        let shares =
            prune_and_normalise(errors.zip(priors).map(|(sum, prior)| prior * (SCORE_FLOOR + sum).powi(SCORE_POWER)));
        let factors = shares.iter().zip(temperatures).map(|(share, temperature)| share / temperature).collect();
        (shares, factors)
    };
    let folds = candidates[0].folds.clone();
    let held_out = blend_held_out(problem, &folds, &candidates, |fold| weigh(fold).1)?;
    let (shares, factors) = weigh(None);

    let weighted = candidates.into_iter().zip(factors).flat_map(|(candidate, factor)| {
        candidate.members.into_iter().map(move |member| Member { weight: factor * member.weight, ..member })
    });
    // Members on the trunk stay even without weight, so that the model keeps its encoder for cautions and later rounds.
    let (on_trunk, others): (Vec<_>, Vec<_>) = weighted.partition(Member::reads_trunk);
    let members = merged(on_trunk).into_iter().chain(others.into_iter().filter(|member| member.weight > 0.0)).collect();
    let usual_temperature = Temperature { usual: 1.0, spread: BLEND_SPREAD * trust };
    Ok((Validated { members, folds, held_out, usual_temperature }, shares))
}

/// The sum of the Brier scores of all held-out labels but those of the `ignored_fold`.
fn summed_brier_score(problem: &Problem, candidate: &Validated, temperature: f64, ignored_fold: Option<usize>) -> f64 {
    let of_label = |label: usize| -> f64 {
        let probabilities = softmax(candidate.held_out.of(label), temperature);
        probabilities.iter().zip(0..).map(|(p, class)| (p - f64::from(class == problem.classes[label])).powi(2)).sum()
    };
    candidate.folds.scored_outside(ignored_fold).into_iter().map(of_label).sum()
}

/// A weighted sum of linear heads on the same features is one linear head.
fn merged(members: Vec<Member>) -> Option<Member> {
    let mut sum = Member { weight: 1.0, ..members.first()?.clone() };
    for (name, array) in &mut sum.arrays {
        for (i, value) in array.values.iter_mut().enumerate() {
            *value = members.iter().map(|member| member.weight as f32 * member.arrays[name].values[i]).sum();
        }
    }
    Some(sum)
}
