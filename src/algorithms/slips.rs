//! Telling slips, which are numbers with a misplaced decimal point, from a heavy tail that is real.
//!
//! Each label is set against a Gaussian process's prediction from the others. It may be sound, with an error from a
//! heavy-tailed distribution; or its decimal point may have slipped; or, if it stands apart from all others, it may be
//! anything. Expectation-maximisation finds how common slips are, so among clean labels a slip needs strong evidence.
//!
//! Every label that looks bad is hidden from the GP. But a label is reported only if a slip explains it, and the tail
//! of the other errors would not reach as far.

use nalgebra::{DMatrix, DVector};

use crate::ordering::OrderBy;
use crate::{Error, Result};

/// The factors that put a slipped label right, and how likely each is.
const SLIPS: [(f64, f64); 9] = [
    (10.0, 0.4),
    (0.1, 0.4),
    (100.0, 0.05),
    (0.01, 0.05),
    (1e3, 0.05),
    (1e-3, 0.05),
    // A decimal point that was dropped makes a label larger by as many powers of ten as it had decimals.
    (1e-4, 0.01),
    (1e-5, 0.005),
    (1e-6, 0.005),
];
/// The degrees of freedom of a sound label's error, and the 70th percentile of its size.
const FREEDOM: f64 = 5.0;
const TYPICAL_ERROR: f64 = 1.16;
/// The prior on the rate of slips, as a number of slips and the number of labels that they are among.
const PRIOR_SLIPS: [f64; 2] = [0.1, 20.0];
/// A label within this many standard deviations of its prediction is always kept.
const LEAST_DEVIATIONS: f64 = 3.0;
/// A label inside the range of the sound ones does less harm, and is more often real, so its chance of being bad must
/// exceed this.
const CERTAINTY_INSIDE: f64 = 0.95;
/// A slip explains a label if putting it right brings it within the first number of standard deviations of its
/// prediction; or within the second, where that is a third of its error at most.
const MOST_DEVIATIONS_PUT_RIGHT: [f64; 2] = [4.0, 10.0];
/// A label is kept if the other errors' tail would give the second number of labels as far out, and is a slip if it
/// would give fewer than the first. Between them, a slip must fit so exactly that it is `LEAST_ODDS` times likelier
/// than that tail.
const EXPECTED_IN_TAIL: [f64; 2] = [0.01, 0.7];
const LEAST_ODDS: f64 = 2.0;

/// A normal distribution.
#[derive(Clone, Copy, Debug, Default)]
pub struct Normal {
    pub mean: f64,
    pub std: f64,
}

/// For each value, its distribution given the other values that are not `hidden`. `prior` includes the noise.
pub fn leave_one_out(prior: &DMatrix<f64>, values: &[f64], hidden: &[bool]) -> Result<Vec<Normal>> {
    let seen = Vec::from_iter((0..values.len()).filter(|&i| !hidden[i]));
    let with_seen = prior.select_rows(&seen);
    let inverse = with_seen.select_columns(&seen).cholesky().ok_or(Error::NotPositiveDefinite)?.inverse();
    let weights = &inverse * DVector::from_iterator(seen.len(), seen.iter().map(|&i| values[i]));
    let predict = |i: usize| match seen.binary_search(&i) {
        Ok(own) => Normal { mean: values[i] - weights[own] / inverse[(own, own)], std: inverse[(own, own)].powf(-0.5) },
        Err(_) => {
            let covariances = with_seen.column(i);
            let variance = prior[(i, i)] - covariances.dot(&(&inverse * covariances));
            Normal { mean: covariances.dot(&weights), std: variance.max(1e-6 * prior[(i, i)]).sqrt() }
        }
    };
    Ok((0..values.len()).map(predict).collect())
}

pub struct Judgement {
    pub is_bad: Vec<bool>,
    /// The bad labels that are slips.
    pub is_slip: Vec<bool>,
    /// How well the predictions and the slips explain the labels. It can be compared between scales.
    pub log_likelihood: f64,
}

/// `scaled` gives a label on the scale of the `predictions`, and the slope of that map. Only a label that `is_wild` can
/// be bad without looking like a slip.
pub fn judge(labels: &[f64], is_wild: &[bool], predictions: &[Normal], scaled: impl Fn(f64) -> [f64; 2]) -> Judgement {
    let deviations = |i: usize, label: f64| (scaled(label)[0] - predictions[i].mean).abs() / predictions[i].std;
    let mut sorted = Vec::from_iter(labels.iter().enumerate().map(|(i, &label)| deviations(i, label)));
    sorted.sort_by(f64::total_cmp);
    // Most labels are sound, so their errors show how far the predicted deviations can be trusted.
    let widening = (sorted[sorted.len() * 7 / 10] / TYPICAL_ERROR).max(0.3);
    let density = |i: usize, label: f64| {
        student(deviations(i, label) / widening, FREEDOM) * scaled(label)[1] / (widening * predictions[i].std)
    };
    let explanations = |(i, &label): (usize, &f64)| {
        let slipped: f64 = SLIPS.iter().map(|&(factor, chance)| chance * factor * density(i, factor * label)).sum();
        // Ten times the spread of the labels, and a tail so heavy that any number may be in it.
        let anything = student(scaled(label)[0] / 10.0, 0.5) * scaled(label)[1] / 10.0;
        [density(i, label), if label == 0.0 { 0.0 } else { slipped } + if is_wild[i] { 0.1 * anything } else { 0.0 }]
    };
    let explanations = Vec::from_iter(labels.iter().enumerate().map(explanations));
    let total = |rate: f64, [sound, bad]: [f64; 2]| ((1.0 - rate) * sound + rate * bad).max(f64::MIN_POSITIVE);
    let chances = |rate: f64| explanations.iter().map(move |&it| rate * it[1] / total(rate, it));
    let update = |rate, _| (chances(rate).sum::<f64>() + PRIOR_SLIPS[0]) / (labels.len() as f64 + PRIOR_SLIPS[1]);
    let rate = (0..8).fold(0.02, update);

    let sound = labels.iter().zip(chances(rate)).filter(|&(_, chance)| chance <= 0.5);
    let [least, most] =
        sound.fold([f64::MAX, f64::MIN], |[least, most], (&label, _)| [least.min(label), most.max(label)]);
    let is_bad = |(i, chance): (usize, f64)| {
        let certainty = if (least..=most).contains(&labels[i]) { CERTAINTY_INSIDE } else { 0.5 };
        chance > certainty && deviations(i, labels[i]) > LEAST_DEVIATIONS * widening
    };
    let log_likelihood = explanations.iter().map(|&it| total(rate, it).ln()).sum();
    let is_bad = Vec::from_iter(chances(rate).enumerate().map(is_bad));

    let error = |i: usize| (scaled(labels[i])[0] - predictions[i].mean) / (widening * predictions[i].std);
    let is_explained = |i: usize| {
        let most = (error(i).abs() / 3.0).clamp(MOST_DEVIATIONS_PUT_RIGHT[0], MOST_DEVIATIONS_PUT_RIGHT[1]);
        is_bad[i] && SLIPS.iter().any(|&(factor, _)| deviations(i, factor * labels[i]) < most * widening)
    };
    let mut is_slip = Vec::from_iter((0..labels.len()).map(is_explained));
    // A label that the first round keeps lengthens the tail, which may then reach another.
    for _ in 0..2 {
        let others = Vec::from_iter((0..labels.len()).filter(|&i| !is_slip[i]).map(error));
        let tails = [-1.0, 1.0].map(|sign| Tail::fit(others.iter().map(|error| sign * error).collect()));
        for (i, is_slip) in is_slip.iter_mut().enumerate() {
            let [expected, per_deviation] = tails[usize::from(error(i) > 0.0)].beyond(error(i).abs());
            let in_tail = per_deviation / labels.len() as f64 * scaled(labels[i])[1] / (widening * predictions[i].std);
            let fits_exactly = rate * explanations[i][1] > LEAST_ODDS * in_tail;
            *is_slip &= expected < EXPECTED_IN_TAIL[usize::from(fits_exactly)];
        }
    }
    Judgement { is_slip, is_bad, log_likelihood }
}

/// The largest tenth of some errors, as exponential excesses over a threshold.
struct Tail {
    threshold: f64,
    count: f64,
    total_excess: f64,
}

impl Tail {
    fn fit(mut errors: Vec<f64>) -> Self {
        errors.order_by(|a, b| b.total_cmp(a));
        let count = (errors.len() / 10).max(4).min(errors.len().saturating_sub(1));
        let threshold = errors.get(count).copied().unwrap_or_default();
        let total_excess = errors[..count].iter().map(|error| error - threshold).sum::<f64>().max(1e-6);
        Self { threshold, count: count as f64, total_excess }
    }

    /// The expected number of errors beyond `error`, and their density there. As the mean excess is itself uncertain,
    /// the tail follows a power law.
    fn beyond(&self, error: f64) -> [f64; 2] {
        let stretch = 1.0 + (error - self.threshold).max(0.0) / self.total_excess;
        let expected = self.count * stretch.powf(-self.count);
        [expected, expected * self.count / (stretch * self.total_excess)]
    }
}

/// The density of Student's t, up to a factor near 1 that depends only on its degrees of `freedom`.
fn student(deviations: f64, freedom: f64) -> f64 {
    0.38 * (1.0 + deviations * deviations / freedom).powf(-(freedom + 1.0) / 2.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leaving_a_value_out_is_the_same_as_hiding_it() -> Result<()> {
        let prior = DMatrix::from_fn(6, 6, |i, j| (-(i.abs_diff(j) as f64) / 3.0).exp() + 0.1 * f64::from(i == j));
        let values = [0.3, -1.0, 0.2, 2.0, 1.1, -0.4];
        let left_out = leave_one_out(&prior, &values, &[false; 6])?;
        for (i, own) in left_out.iter().enumerate() {
            let hidden = leave_one_out(&prior, &values, &[0, 1, 2, 3, 4, 5].map(|other| other == i))?[i];
            assert!((hidden.mean - own.mean).abs() < 1e-12 && (hidden.std - own.std).abs() < 1e-12);
        }
        Ok(())
    }

    #[test]
    fn slipped_labels_are_bad_and_a_large_error_that_is_no_slip_is_kept() {
        let predictions = Vec::from_iter((0..50).map(|i| Normal { mean: 20.0 + f64::from(i), std: 1.0 }));
        let mut labels = Vec::from_iter(predictions.iter().map(|it| it.mean + (7.0 * it.mean).sin()));
        (labels[3], labels[9], labels[20]) = (10.0 * labels[3], labels[9] / 100.0, labels[20] + 9.0);
        let is_slip = judge(&labels, &[false; 50], &predictions, |label| [label, 1.0]).is_slip;
        assert_eq!(Vec::from_iter((0..50).filter(|&i| is_slip[i])), [3, 9]);
    }
}
