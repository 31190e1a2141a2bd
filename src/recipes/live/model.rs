//! A Gaussian process on the live features: of a standardised number, or of indicators of classes or tags. Its prior
//! mean is what the names of the classes suggest.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use nalgebra::DMatrix;

use super::{Label, LiveFeatures, Subject};
use crate::algorithms::quick_gp::{Hyperparameters, QuickGp};
use crate::data::mean_and_std;
use crate::metrics::{
    Estimate, Metric, ScoredTags, Surprise, TagCalibration, TagCounts, Temperature, fit_temperature, softmax,
};
use crate::model::Predictions;
use crate::ordering::OrderBy;
use crate::{Key, Result};

/// Fitting is O(n³), so the GP learns a sample of at most this many labels.
const MOST_LABELS: usize = 800;
/// In that sample, each class keeps at least this many.
const FEWEST_OF_CLASS: usize = 3;
const FEWEST_NUMBERS: usize = 5;
/// With fewer labels than this, the outputs for tags are taken as their probabilities, and cut at the rough threshold.
const FEWEST_TO_CALIBRATE_TAGS: usize = 8;
const ROUGH_THRESHOLD: f64 = 0.35;
/// Held-out errors choose among these lengths and noises. The first is taken unless another is clearly better.
const CANDIDATES: [[f32; 2]; 5] = [[1.5, 0.1], [0.7, 0.1], [1.5, 0.01], [4.0, 0.01], [1.5, 0.6]];
const CLEARLY_BETTER: f64 = 0.97;
/// The fewest labels that are needed to choose hyperparameters, and about the most that are used.
const CHOOSING_LABELS: [usize; 2] = [15, 200];
const POINTS_AT_ONCE: usize = 1024;
/// In standard deviations.
const MEDIAN_NORMAL_ERROR: f64 = 0.6745;

/// Labels in a random order, except that each block of labels that are held out together is contiguous.
pub(super) struct Sample {
    features: Arc<LiveFeatures>,
    pub labels: Vec<Label>,
    blocks: Vec<Range<usize>>,
    /// `[outputs, labels]`.
    targets: DMatrix<f64>,
    pub subject: Subject,
    /// How much the names of the classes count.
    trust: f64,
}

/// One of the features' views, and the hyperparameters on it.
pub(super) type Setting = (usize, Hyperparameters);

impl Sample {
    fn expected(&self, examples: &[usize]) -> DMatrix<f64> {
        self.subject.expected(&self.features, self.trust, examples)
    }

    fn fit(&self, count: usize, (view, hyperparameters): Setting) -> Result<(QuickGp, DMatrix<f64>, Vec<f64>)> {
        let examples = Vec::from_iter(self.labels[..count].iter().map(|label| label.example));
        let expected = self.expected(&examples);
        let residuals = self.targets.columns(0, count) - &expected;
        let gp = QuickGp::fit(self.features.points(view, &examples), &residuals, hyperparameters)?;
        let (means, variances) =
            gp.held_out(&residuals, &self.blocks[..self.blocks.partition_point(|it| it.end <= count)])?;
        Ok((gp, means + expected, variances))
    }

    /// The least number of labels from `count` on that cuts no block.
    pub fn whole_blocks(&self, count: usize) -> usize {
        self.blocks.iter().map(|block| block.end).find(|&end| end >= count).unwrap_or(self.labels.len())
    }

    /// The outputs for all labels, from a model that knows the first `count` labels, apart from the predicted label's
    /// own block.
    pub fn held_out_means(&self, count: usize, setting: Setting) -> Result<DMatrix<f64>> {
        let (gp, means, _) = self.fit(count, setting)?;
        let others = Vec::from_iter(self.labels[count..].iter().map(|label| label.example));
        let mut all = means.resize_horizontally(self.labels.len(), 0.0);
        let of_others = gp.means(&self.features.points(setting.0, &others)) + self.expected(&others);
        all.columns_mut(count, others.len()).copy_from(&of_others);
        Ok(all)
    }

    fn choose_setting(&self) -> Result<Setting> {
        let on_view = |view| CANDIDATES.map(|[length, noise]| (view, Hyperparameters { length, noise }));
        let mut best = on_view(0)[0];
        let mut to_beat = f64::INFINITY;
        let count = self.whole_blocks(CHOOSING_LABELS[1]);
        for setting in (0..self.features.views()).flat_map(on_view).filter(|_| count >= CHOOSING_LABELS[0]) {
            let error = (self.fit(count, setting)?.1 - self.targets.columns(0, count)).norm_squared();
            if error < to_beat {
                (best, to_beat) = (setting, if to_beat.is_finite() { error } else { CLEARLY_BETTER * error });
            }
        }
        Ok(best)
    }
}

/// From the process's outputs to predictions.
enum Scale {
    Tags(Option<TagCalibration>),
    Classes {
        temperature: f64,
    },
    /// `widening` makes the predicted errors as large as the held-out ones. The `typical_widening` does that for the
    /// median error, which a wrong label cannot raise to hide behind.
    Number {
        mean: f64,
        std: f64,
        widening: f64,
        typical_widening: f64,
    },
}

pub struct LiveModel {
    pub(super) sample: Sample,
    pub(super) setting: Setting,
    pub(super) gp: QuickGp,
    scale: Scale,
    /// The position in the sample of each of its examples, and the held-out outputs there.
    positions: HashMap<usize, usize>,
    pub(super) held_out: (DMatrix<f64>, Vec<f64>),
}

impl LiveModel {
    /// It gives `None` while the labels are too few or all alike, unless the classes have names to go by.
    pub fn fit(features: &Arc<LiveFeatures>, labels: &[Label], subject: Subject) -> Result<Option<Self>> {
        let classes = subject.classes;
        let (labels, blocks) = arranged(features, labels, classes.is_some() && subject.tag_sets.is_none());
        let values = Vec::from_iter(labels.iter().map(|label| label.value));
        let are_alike = values.iter().all(|&value| value == values[0]);
        if (are_alike && !subject.has_names()) || (classes.is_none() && values.len() < FEWEST_NUMBERS) {
            return Ok(None);
        }
        let (mean, std) = mean_and_std(&values);
        let targets = DMatrix::from_fn(classes.unwrap_or(1), values.len(), |output, i| match classes {
            Some(_) => f64::from(subject.has(values[i], output)),
            None => (values[i] - mean) / std,
        });
        let positions = labels.iter().map(|label| label.example).zip(0..).collect();
        let trust = subject.trust_in_names(features, &labels);
        let sample = Sample { features: features.clone(), labels, blocks, targets, subject, trust };
        let setting = sample.choose_setting()?;
        let (gp, means, variances) = sample.fit(values.len(), setting)?;
        let scale = if let Some(sets) = &sample.subject.tag_sets {
            let scored = |(scores, &set)| ScoredTags { truth: &sets[set as usize], scores: vec![scores] };
            let labels = Vec::from_iter(means.as_slice().chunks(means.nrows()).zip(&values).map(scored));
            Scale::Tags((labels.len() >= FEWEST_TO_CALIBRATE_TAGS).then(|| TagCalibration::fit(&labels, means.nrows())))
        } else if classes.is_some() {
            // The only label of a class is always missed, which says nothing of how sure the model may be.
            let counts = sample.targets.column_sum();
            let scores = means.as_slice().chunks(means.nrows()).zip(values.iter().map(|&class| class as u32));
            let scores = Vec::from_iter(scores.filter(|&(_, class)| counts[class as usize] > 1.0));
            Scale::Classes { temperature: fit_temperature(&scores, Temperature::near(0.2)) }
        } else {
            let squares = (0..values.len()).map(|i| (means[i] - sample.targets[i]).powi(2) / variances[i]);
            let mut squares = Vec::from_iter(squares);
            squares.sort_by(f64::total_cmp);
            let widening = (squares.iter().sum::<f64>() / values.len() as f64).sqrt();
            let typical_widening = (squares[squares.len() / 2].sqrt() / MEDIAN_NORMAL_ERROR).max(widening / 4.0);
            Scale::Number { mean, std, widening, typical_widening }
        };
        Ok(Some(Self { sample, setting, gp, scale, positions, held_out: (means, variances) }))
    }

    /// How much a number's `label` disagrees with the `estimate` for it.
    pub fn surprise(&self, label: f64, estimate: Estimate) -> Option<Surprise> {
        let Scale::Number { std, widening, typical_widening, .. } = self.scale else { return None };
        Some(Surprise::of_number(label - estimate.mean, estimate.std * typical_widening / widening, std))
    }

    pub(super) fn metric(&self) -> Metric {
        match self.scale {
            Scale::Classes { .. } => Metric::Accuracy,
            Scale::Tags(_) => Metric::MicroF1,
            Scale::Number { .. } => Metric::Rmse,
        }
    }

    /// The probability from which a tag is guessed. `None` for a class or a number.
    pub fn tag_threshold(&self) -> Option<f64> {
        let Scale::Tags(calibration) = &self.scale else { return None };
        Some(calibration.as_ref().map_or(ROUGH_THRESHOLD, |it| it.threshold))
    }

    pub fn features(&self) -> &LiveFeatures {
        &self.sample.features
    }

    /// Predicts examples that have features. A learned example gets its held-out prediction.
    pub fn predict(&self, examples: &[usize]) -> Predictions {
        let mut means = Vec::new();
        let mut variances = Vec::new();
        for chunk in examples.chunks(POINTS_AT_ONCE) {
            let points = self.features().points(self.setting.0, chunk);
            let mut own_means = self.gp.means(&points) + self.sample.expected(chunk);
            let mut own_variances = match self.scale {
                Scale::Classes { .. } | Scale::Tags(_) => vec![0.0; chunk.len()],
                Scale::Number { .. } => self.gp.variances(&points),
            };
            for (i, &position) in chunk.iter().enumerate().filter_map(|(i, it)| Some((i, self.positions.get(it)?))) {
                own_means.set_column(i, &self.held_out.0.column(position));
                own_variances[i] = self.held_out.1[position];
            }
            means.extend(own_means.iter());
            variances.extend(own_variances);
        }
        self.calibrated(&means, &variances)
    }

    /// Takes the outputs of one example after another.
    pub(super) fn calibrated(&self, means: &[f64], variances: &[f64]) -> Predictions {
        match self.scale {
            Scale::Tags(ref calibration) => {
                let rough = |scores: &[f64]| Vec::from_iter(scores.iter().map(|score| score.clamp(0.02, 0.9)));
                let chances =
                    |scores: &[f64]| calibration.as_ref().map_or_else(|| rough(scores), |it| it.probabilities(scores));
                Predictions::Classes(means.chunks(self.sample.targets.nrows()).map(chances).collect())
            }
            Scale::Classes { temperature } => Predictions::Classes(
                means.chunks(self.sample.targets.nrows()).map(|it| softmax(it, temperature)).collect(),
            ),
            Scale::Number { mean, std, widening, .. } => {
                let estimate =
                    |(own, variance): (&f64, &f64)| Estimate::new(mean + std * own, std * widening * variance.sqrt());
                Predictions::Values(means.iter().zip(variances).map(estimate).collect())
            }
        }
    }
}

/// The labels to learn, and the blocks of them that are held out together: a group, or else the copies of one example.
fn arranged(features: &LiveFeatures, labels: &[Label], are_classes: bool) -> (Vec<Label>, Vec<Range<usize>>) {
    let mut labels = Vec::from_iter(labels.iter().copied().filter(|label| features.has(label.example)));
    if labels.len() > MOST_LABELS {
        let mut seen = HashMap::new();
        labels.order_by_key(|label| Key(0).at(label.example).0);
        labels.order_by_key(|label| {
            let rank = seen.entry(label.value.to_bits()).and_modify(|rank| *rank += 1).or_insert(0);
            if are_classes { FEWEST_OF_CLASS.min(*rank) } else { 0 }
        });
        labels.truncate(MOST_LABELS);
    }
    let block_of = |label: &Label| match label.group {
        Some(group) => Key(1).at(group as usize).0,
        None => {
            let point = features.points(features.views() - 1, &[label.example]);
            point.iter().fold(Key(2), |key, value| key.at((value * 1e4).round() as i32 as usize)).0
        }
    };
    let mut keyed = Vec::from_iter(labels.into_iter().map(|label| (block_of(&label), label)));
    keyed.order_by_key(|&(block, _)| block);
    let next_range = |end: &mut usize, block: &[(u64, Label)]| Some(std::mem::replace(end, *end + block.len())..*end);
    let blocks = keyed.chunk_by(|a, b| a.0 == b.0).scan(0, next_range).collect();
    (keyed.into_iter().map(|(_, label)| label).collect(), blocks)
}

/// The size of each error, the probability of the wrong classes, or what the tags' probabilities lack of an F1 of 1.
/// That shows a gain on fewer labels than accuracy does.
pub(super) fn losses(subject: &Subject, predictions: &Predictions, truths: &[f64]) -> Vec<f64> {
    let of_tags = |(chances, &truth): (&Vec<f64>, &f64)| {
        let tags = subject.tags(truth).unwrap_or_default();
        let hits = tags.iter().map(|&tag| chances[tag as usize]).sum();
        1.0 - TagCounts { true_ones: tags.len() as f64, predicted: chances.iter().sum(), hits }.f1()
    };
    match predictions {
        Predictions::Classes(all) if subject.tag_sets.is_some() => all.iter().zip(truths).map(of_tags).collect(),
        Predictions::Classes(all) => all.iter().zip(truths).map(|(own, &truth)| 1.0 - own[truth as usize]).collect(),
        Predictions::Values(all) => all.iter().zip(truths).map(|(own, truth)| (own.mean - truth).abs()).collect(),
    }
}
