//! Classes that were labeled in other shares than they occur in. Many users label as many examples of a rare class as
//! of a common class, and a model of those labels then finds the rare class everywhere.
//!
//! The model's mean probability of a class is a mixture of its means inside and outside that class. Held-out labels
//! give those two means, and the unlabeled examples give the mixture, from which the share follows (Forman's adjusted
//! count).

use super::class_shares::complete_shares;
use super::problem::Problem;
use super::validate::{Folds, Validated};
use crate::Result;
use crate::algorithms::censored::mean_beyond;
use crate::algorithms::slips::Normal;
use crate::data::{Side, SplitKind, quote};
use crate::metrics::softmax;
use crate::model::{Calibration, Model};
use crate::notices::note;
use crate::settings::CLASS_SHARES;

/// The most unlabeled examples that are predicted: rows, or the slower images and texts.
const MOST_ROWS: usize = 500;
const MOST_OTHERS: usize = 300;
const FEWEST_UNLABELED: usize = 50;
/// Fewer labels say almost nothing of how a class's probabilities vary.
const FEWEST_LABELS: usize = 5;
/// The model must recognise a class well: its mean probability must be this much higher inside that class than outside.
/// The estimate is divided by that gap, so a small one magnifies every error. The first gap applies where all classes
/// have about as many labels, and the second otherwise.
const LEAST_GAPS: [f64; 2] = [0.15, 0.3];
/// The gap must also be this many standard errors.
const LEAST_SEPARATION: f64 = 3.0;
/// The odds against other shares: where the classes have about equal numbers of labels, which is a common habit, and
/// otherwise.
const ODDS_AGAINST: [f64; 2] = [7.0, 250.0];
/// The estimate is noisy, so the labels' own share keeps this weight in it.
const SHRINKAGE: f64 = 0.1;

/// The classes' shares among the examples to predict, and what follows from them.
pub(super) struct LabelShift {
    pub shares: Vec<f64>,
    /// What is added to each class's logit.
    pub shifts: Vec<f64>,
}

/// Each held-out label's class and its probabilities.
struct HeldOutLabels(Vec<(usize, Vec<f64>)>);

impl LabelShift {
    /// The shares that the user has stated, or else the shares that the unlabeled examples clearly have. `None` if the
    /// labels' own shares are as good. `model` is that of the `blend`, at this `temperature`, and has no shifts yet.
    pub fn find(problem: &Problem, blend: &Validated, model: &Model, temperature: f64) -> Result<Option<Self>> {
        let Some(names) = &problem.data.schema.classes else { return Ok(None) };
        let of_labels = shares_of(problem.classes.iter().map(|&class| class as usize), names.len());
        let probabilities =
            |label: usize| (problem.classes[label] as usize, softmax(blend.held_out.of(label), temperature));
        let held_out = HeldOutLabels(blend.folds.scored().into_iter().map(probabilities).collect());
        // Labels that were chosen for being hard, or that come from other groups or times, differ in more than their
        // shares.
        let are_alike = !problem.data.origin.suggested && blend.folds.kind == SplitKind::Random;
        let shares = match &problem.options.class_shares {
            Some(stated) => stated.resolve(names, &of_labels)?,
            None if are_alike => held_out.estimate(&predict_unlabeled(problem, model)?, &of_labels),
            None => return Ok(None),
        };
        if shares == of_labels {
            return Ok(None);
        }
        let scored = shares_of(held_out.0.iter().map(|(class, _)| *class), names.len());
        // Self-training may have moved part of the way already, which the mean held-out probability shows.
        let learned = |class: usize| match held_out.count(class) >= FEWEST_LABELS {
            true => mean(held_out.0.iter().map(|(_, own)| own[class])) * of_labels[class] / scored[class],
            false => of_labels[class],
        };
        let shifts = (0..names.len()).map(|class| (shares[class].max(1e-6) / learned(class).max(1e-6)).ln()).collect();
        Ok(Some(Self { shares, shifts }))
    }

    /// What a held-out label of each class counts for in a score. Their mean over the scored labels is 1.
    pub fn weights(shift: Option<&Self>, problem: &Problem, folds: &Folds) -> Vec<f64> {
        let Some(Self { shares, .. }) = shift else { return vec![1.0; problem.outputs()] };
        let scored = shares_of(folds.scored().into_iter().map(|label| problem.classes[label] as usize), shares.len());
        let total: f64 = shares.iter().zip(&scored).filter(|(_, scored)| **scored > 0.0).map(|(share, _)| share).sum();
        shares.iter().zip(&scored).map(|(share, scored)| share / (total * scored).max(1e-12)).collect()
    }

    /// Puts the shifts into a classifier's calibration.
    pub fn apply_to(&self, calibration: &mut Calibration) {
        if let Calibration::Classification { shifts, .. } = calibration {
            shifts.clone_from(&self.shifts);
        }
    }

    /// Tells the user of estimated shares.
    pub fn note(&self, problem: &Problem) {
        let names = problem.data.schema.class_names();
        let of_labels = shares_of(problem.classes.iter().map(|&class| class as usize), names.len());
        let change = |class: usize| (self.shares[class] / of_labels[class]).ln().abs();
        let Some(class) = (0..names.len()).max_by(|&a, &b| change(a).total_cmp(&change(b))) else { return };
        let [labeled, estimated] = [of_labels[class], self.shares[class]].map(|share| (100.0 * share).round());
        let finding = format!(
            "{} has {labeled}% of the labels, but about {estimated}% of the unlabeled examples",
            quote(&names[class])
        );
        note!(
            "class_shares",
            format!("{finding}, so predictions and scores follow the latter"),
            format!("{CLASS_SHARES} states the true shares")
        );
    }
}

pub(super) fn shares_of(classes: impl ExactSizeIterator<Item = usize>, count: usize) -> Vec<f64> {
    let total = classes.len().max(1) as f64;
    let mut counts = vec![0.0; count];
    classes.for_each(|class| counts[class] += 1.0);
    counts.into_iter().map(|count| count / total).collect()
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The variance of the mean of these values.
fn variance_of_mean(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let centre = mean(values.clone());
    mean(values.clone().map(|value| (value - centre).powi(2))) / values.count() as f64
}

/// The probabilities of some unlabeled examples; none if there are too few to tell anything.
fn predict_unlabeled(problem: &Problem, model: &Model) -> Result<Vec<Vec<f64>>> {
    let most = if problem.data.examples.need_encoder() { MOST_OTHERS } else { MOST_ROWS };
    // A frozen encoder's features of the pool are in the cache already.
    let mut examples = problem.pool("").examples.split_off(problem.labeled.len());
    if examples.is_empty() {
        examples = problem.labeled_and_sample(most).split_off(problem.labeled.len());
    }
    let sample = Vec::from_iter(examples.iter().copied().step_by(examples.len().div_ceil(most).max(1)));
    if sample.len() < FEWEST_UNLABELED {
        return Ok(Vec::new());
    }
    Ok(model.predictor(problem.gpu)?.predict_chosen(&problem.data.examples, &sample)?.probabilities().into())
}

impl HeldOutLabels {
    fn count(&self, class: usize) -> usize {
        self.0.iter().filter(|(own, _)| *own == class).count()
    }

    /// The classes without clear evidence divide what the others leave, as their labels do.
    fn estimate(&self, unlabeled: &[Vec<f64>], of_labels: &[f64]) -> Vec<f64> {
        let clear = Vec::from_iter((0..of_labels.len()).map(|class| self.clear_share(unlabeled, class, of_labels)));
        if clear.iter().all(Option::is_none) { of_labels.into() } else { complete_shares(&clear, of_labels, SHRINKAGE) }
    }

    /// A class's share of the unlabeled examples, if the labels cannot be a random sample of the same population.
    fn clear_share(&self, unlabeled: &[Vec<f64>], class: usize, of_labels: &[f64]) -> Option<f64> {
        let count = self.count(class);
        if unlabeled.is_empty() || count.min(self.0.len() - count) < FEWEST_LABELS {
            return None;
        }
        let part = |is_inside: bool| self.0.iter().filter(move |it| (it.0 == class) == is_inside).map(|it| it.1[class]);
        let inside = mean(part(true));
        let outside = mean(part(false));
        let [of_inside, of_outside] = [true, false].map(|is_inside| variance_of_mean(part(is_inside)));
        let all = self.0.iter().map(|it| it.1[class]);
        let new = unlabeled.iter().map(|own| own[class]);
        let is_uneven = of_labels.iter().any(|share| (share * of_labels.len() as f64 - 1.0).abs() > 0.05);
        // Among many classes, some would pass a fixed number of standard errors by chance.
        let evidence = (2.0 * (ODDS_AGAINST[usize::from(is_uneven)] * of_labels.len() as f64).ln()).sqrt();
        let error = (variance_of_mean(all.clone()) + variance_of_mean(new.clone())).sqrt();
        let is_separated = inside - outside
            > LEAST_GAPS[usize::from(is_uneven)].max(LEAST_SEPARATION * (of_inside + of_outside).sqrt());
        if !is_separated || (mean(new.clone()) - mean(all)).abs() <= evidence * error {
            return None;
        }
        let raw = (mean(new.clone()) - outside) / (inside - outside);
        let own = raw.clamp(0.0, 1.0);
        let variance = variance_of_mean(new) + own * own * of_inside + (1.0 - own).powi(2) * of_outside;
        let estimate = Normal { mean: raw, std: variance.sqrt().max(1e-6) / (inside - outside) };
        // The mean of the truncated estimate is never 0 or 1, so no class vanishes.
        let possible =
            if raw < 0.5 { mean_beyond(estimate, 0.0, Side::Above) } else { mean_beyond(estimate, 1.0, Side::Below) };
        Some((1.0 - SHRINKAGE) * possible.clamp(0.0, 1.0) + SHRINKAGE * of_labels[class])
    }
}

/// Moves a classifier toward the classes' shares among the examples to predict, where those are not the labels' shares.
pub(super) fn shift_classes(problem: &Problem, blend: &Validated, model: &mut Model) -> Result<Option<LabelShift>> {
    let Calibration::Classification { temperature, .. } = model.calibration else { return Ok(None) };
    let Some(shift) = LabelShift::find(problem, blend, model, temperature)? else { return Ok(None) };
    if problem.options.class_shares.is_none() {
        shift.note(problem);
    }
    shift.apply_to(&mut model.calibration);
    Ok(Some(shift))
}
