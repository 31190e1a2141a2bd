//! From held-out scores for tags to a blend, a calibration and a held-out F1 score.

use super::calibrated::Calibrated;
use super::validated::Validated;
use super::weights::prune_and_normalise;
use crate::data::{Tags, mean_and_std};
use crate::metrics::{
    HeldOut, Metric, ScoredTags, TagCalibration, TagCounts, accuracy_error, constant_f1, fit_logits, mean_with_error,
};
use crate::model::{Calibration, TargetRange};
use crate::recipes::options::Scale;
use crate::recipes::problem::Problem;

impl Calibrated for Tags {
    fn calibrate(&self, problem: &Problem, blend: &mut Validated, _: Scale, _: TargetRange) -> Calibration {
        Calibration::Tags(calibration_without(problem, blend, None))
    }

    fn score(&self, problem: &Problem, blend: &mut Validated, _: &Calibration, _: &[f64]) -> Option<HeldOut> {
        let labels = Some(blend.folds.scored()).filter(|labels| labels.len() > 1)?;
        let clusters = Vec::from_iter(labels.iter().map(|&label| blend.folds.cluster_of[label]));
        let (score, error) = mean_with_error(&self.label_scores(problem, blend), &clusters);
        let truths = labels.iter().map(|&label| problem.classes_of(label));
        // Labels that all came out right would have no error at all.
        let least_error = accuracy_error(score, 2.0 * truths.clone().flatten().count() as f64);
        Some(HeldOut::new(Metric::MicroF1, [score, error.max(least_error), constant_f1(truths)], labels.len()))
    }

    /// Each fold is calibrated by the others, since a threshold and an offset for each tag would flatter their own labels.
    fn label_scores(&self, problem: &Problem, learned: &Validated) -> Vec<f64> {
        let Validated { folds, held_out, .. } = learned;
        let of_fold = |fold| calibration_without(problem, learned, Some(fold).filter(|_| folds.count > 1));
        let calibrations = Vec::from_iter((0..folds.count).map(of_fold));
        let counts = |label: usize| {
            Some(calibrations[folds.fold_of[label]?].counts(problem.classes_of(label), held_out.of(label)))
        };
        TagCounts::parts_of_f1(&Vec::from_iter(folds.scored().into_iter().filter_map(counts)))
    }
}

/// All held-out labels but those of the `ignored_fold`, with the scores of these `learners`.
fn scored<'a>(problem: &'a Problem, learners: &[&'a Validated], ignored_fold: Option<usize>) -> Vec<ScoredTags<'a>> {
    let scored = |label: usize| ScoredTags {
        truth: problem.classes_of(label),
        scores: learners.iter().map(|learner| learner.held_out.of(label)).collect(),
    };
    learners[0].folds.scored_outside(ignored_fold).into_iter().map(scored).collect()
}

fn calibration_without(problem: &Problem, learned: &Validated, ignored_fold: Option<usize>) -> TagCalibration {
    TagCalibration::fit(&scored(problem, &[learned], ignored_fold), problem.outputs())
}

/// The standard deviation of a learner's held-out scores.
pub(super) fn spread_of(learner: &Validated) -> f64 {
    mean_and_std(&learner.held_out.values).1
}

/// Each learner's share, by logistic regression on all held-out labels but those of the `ignored_fold`. The learners'
/// scores are on different scales, so a share is a weight times the learner's [`spread_of`].
pub(super) fn shares(problem: &Problem, learners: &[Validated], ignored_fold: Option<usize>) -> Vec<f64> {
    let labels = scored(problem, &Vec::from_iter(learners), ignored_fold);
    let (slopes, _) = fit_logits(&labels, learners.len(), problem.outputs());
    // If no learner has found anything, all get the same share.
    prune_and_normalise(slopes.iter().zip(learners).map(|(slope, learner)| slope * spread_of(learner) + 1e-9))
}
