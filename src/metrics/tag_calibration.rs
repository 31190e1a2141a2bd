//! From scores for tags to their probabilities, by one logistic regression over all pairs of a label and a tag.
//!
//! A rare tag has too few labels to be calibrated on its own. So all tags share the slope, and each tag's offset is
//! shrunk toward what its frequency suggests.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::tags::{TagCounts, tags_from};

/// The standard deviations of the priors: of a tag's own offset, and of each coefficient that the tags share.
const OFFSET_SPREAD: f64 = 0.5;
const SHARED_SPREAD: f64 = 1.5;
/// Holding a label out lowers the scores of its own tags, so a few labels can make a good learner look useless. A lone
/// learner's slope is therefore at least 1 with up to this many labels, and that floor falls as they grow.
const FEW_LABELS: f64 = 15.0;
const ROUNDS: usize = 12;
/// The fit takes a sample of the labels with at most this many pairs.
const MOST_PAIRS: usize = 200_000;
const THRESHOLDS: [f64; 2] = [0.1, 0.5];

/// A held-out label: its tags, and for each of several learners a score for each tag.
pub(crate) struct ScoredTags<'a> {
    pub truth: &'a [u32],
    pub scores: Vec<&'a [f64]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TagCalibration {
    /// A tag's logit is its score times the slope, plus its offset.
    pub slope: f64,
    pub offsets: Vec<f64>,
    /// A tag is predicted from this probability on.
    pub threshold: f64,
}

fn sigmoid(logit: f64) -> f64 {
    (1.0 + (-logit).exp()).recip()
}

impl TagCalibration {
    /// Fits to the `labels` of a single learner.
    pub fn fit(labels: &[ScoredTags], tags: usize) -> Self {
        let (slopes, offsets) = fit_logits(labels, 1, tags);
        let mut calibration = Self { slope: slopes[0], offsets, threshold: THRESHOLDS[1] };
        // With calibrated probabilities, F1 is highest at a threshold of half that highest F1 (Lipton and others, 2014).
        // That fixed point varies far less than the threshold that happens to do best on these labels.
        let probabilities = Vec::from_iter(labels.iter().map(|label| calibration.probabilities(label.scores[0])));
        calibration.threshold = (0..4).fold(THRESHOLDS[1] / 2.0, |threshold, _| {
            let counts =
                labels.iter().zip(&probabilities).map(|(it, own)| TagCounts::of(it.truth, &tags_from(own, threshold)));
            (TagCounts::total(counts).f1() / 2.0).clamp(THRESHOLDS[0], THRESHOLDS[1])
        });
        calibration
    }

    pub fn probabilities(&self, scores: &[f64]) -> Vec<f64> {
        scores.iter().zip(&self.offsets).map(|(score, offset)| sigmoid(self.slope * score + offset)).collect()
    }

    pub fn counts(&self, truth: &[u32], scores: &[f64]) -> TagCounts {
        TagCounts::of(truth, &tags_from(&self.probabilities(scores), self.threshold))
    }

    /// Validates a calibration that was read from a file.
    pub fn suits(&self, tags: usize) -> bool {
        self.offsets.len() == tags && (0.0..=1.0).contains(&self.threshold)
    }
}

/// A slope for each of the `learners`, none of them negative, and an offset for each tag.
pub(crate) fn fit_logits(labels: &[ScoredTags], learners: usize, tags: usize) -> (Vec<f64>, Vec<f64>) {
    let labels = Vec::from_iter(labels.iter().step_by((labels.len() * tags).div_ceil(MOST_PAIRS).max(1)));
    let pairs = labels.len() * tags;
    let truths =
        DVector::from_fn(pairs, |pair, _| f64::from(labels[pair / tags].truth.contains(&((pair % tags) as u32))));
    let base_logit = |tag: usize| {
        let count: f64 = truths.iter().skip(tag).step_by(tags).sum();
        ((count + 0.5) / (labels.len() as f64 - count + 0.5)).ln()
    };
    let base_logits = Vec::from_iter((0..tags).map(base_logit));
    // The columns are each learner's standardised scores, the logit of the tag's frequency, and a constant.
    let mut inputs =
        DMatrix::from_fn(pairs, learners + 2, |pair, column| match labels[pair / tags].scores.get(column) {
            Some(scores) => scores[pair % tags],
            None if column == learners => base_logits[pair % tags],
            None => 1.0,
        });
    let mut standardise = |learner: usize| {
        let (mean, std) = crate::data::mean_and_std(inputs.column(learner).as_slice());
        inputs.column_mut(learner).apply(|score| *score = (*score - mean) / std);
        [mean, std]
    };
    let scales = Vec::from_iter((0..learners).map(|learner| if pairs > 0 { standardise(learner) } else { [0.0, 1.0] }));
    let mut prior = DVector::repeat(learners + 2, 1.0 / learners as f64);
    prior[learners] = 0.5;
    prior[learners + 1] = 0.0;

    let least_slope = if learners == 1 { (FEW_LABELS / labels.len() as f64).min(1.0).powi(2) } else { 0.0 };
    let mut shared = prior.clone();
    shared.rows_mut(0, learners).fill(least_slope);
    shared[learners] = 1.0;
    let mut own = vec![0.0; tags];
    let chances = |shared: &DVector<f64>, own: &[f64]| {
        (&inputs * shared).map_with_location(|pair, _, logit| sigmoid(logit + own[pair % tags]))
    };
    for _ in 0..ROUNDS {
        let guesses = chances(&shared, &own);
        let weighted = inputs.map_with_location(|pair, _, input| input * guesses[pair] * (1.0 - guesses[pair]));
        let pull = SHARED_SPREAD.powi(-2);
        let mut gradient = inputs.tr_mul(&(&guesses - &truths)) + (&shared - &prior) * pull;
        let mut curvature = inputs.tr_mul(&weighted) + DMatrix::identity(learners + 2, learners + 2) * pull;
        // A slope that is at its floor, and would fall further, stays out of Newton's step.
        for learner in 0..learners {
            if shared[learner] <= least_slope && gradient[learner] > 0.0 {
                gradient[learner] = 0.0;
                curvature.row_mut(learner).fill(0.0);
                curvature.column_mut(learner).fill(0.0);
                curvature[(learner, learner)] = 1.0;
            }
        }
        let Some(step) = curvature.cholesky().map(|factor| factor.solve(&gradient)) else { break };
        // Far from the optimum, a whole step may overshoot.
        shared -= &step / step.amax().max(1.0);
        shared.rows_mut(0, learners).apply(|slope| *slope = slope.max(least_slope));

        let guesses = chances(&shared, &own);
        for (tag, offset) in own.iter_mut().enumerate() {
            let of_tag = || (tag..pairs).step_by(tags);
            let pull = OFFSET_SPREAD.powi(-2);
            let gradient = of_tag().map(|pair| guesses[pair] - truths[pair]).sum::<f64>() + pull * *offset;
            let curvature = of_tag().map(|pair| guesses[pair] * (1.0 - guesses[pair])).sum::<f64>() + pull;
            *offset -= (gradient / curvature).clamp(-1.0, 1.0);
        }
    }
    let slopes = Vec::from_iter(scales.iter().zip(&shared).map(|([_, std], slope)| slope / std));
    let centring: f64 = scales.iter().zip(&slopes).map(|([mean, _], slope)| mean * slope).sum();
    let offset = |(own, base): (&f64, &f64)| own + shared[learners] * base + shared[learners + 1] - centring;
    (slopes, own.iter().zip(&base_logits).map(offset).collect())
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::Key;

    #[test]
    fn it_recovers_the_true_logits_and_gives_noise_no_weight() {
        let mut rng = Key(1).rng();
        let offsets = [-1.0, -2.0, -3.0];
        let mut draw = || {
            let [signal, noise] = [(); 2].map(|()| [(); 3].map(|()| rng.random_range(-1.0..1.0)));
            let is_true =
                |&tag: &u32| rng.random::<f64>() < sigmoid(4.0 * signal[tag as usize] + offsets[tag as usize]);
            (Vec::from_iter((0..3).filter(is_true)), signal, noise)
        };
        let drawn = Vec::from_iter((0..2000).map(|_| draw()));
        let labels = Vec::from_iter(drawn.iter().map(|(truth, a, b)| ScoredTags { truth, scores: vec![a, b] }));
        let (slopes, fitted) = fit_logits(&labels, 2, 3);
        assert!((slopes[0] - 4.0).abs() < 0.3 && (0.0..0.15).contains(&slopes[1]), "{slopes:?}");
        assert!(fitted.iter().zip(offsets).all(|(fitted, truth)| (fitted - truth).abs() < 0.3), "{fitted:?}");
    }
}
