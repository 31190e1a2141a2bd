//! Predictions, and how a model turns its members' blended outputs into them.

use serde::{Deserialize, Serialize};

use super::{LogScale, Outputs, TargetRange};
use crate::metrics::{Estimate, Intervals, TagCalibration, softmax};

/// The greatest standard deviation of a logarithm. It keeps an interval finite.
pub(super) const WIDEST_LOG: f64 = 5.0;
/// The extra standard deviation of a prediction beyond all measured labels, as a share of its distance from them.
pub(super) const UNMEASURED_DOUBT: f64 = 0.25;

/// One prediction per example.
#[derive(Clone, Debug, PartialEq)]
pub enum Predictions {
    /// Numbers; [`Model::interval`](super::Model::interval) gives their intervals.
    Values(Vec<Estimate>),
    /// Probabilities, in the order of the schema's classes. Those of tags need not add up to 1, and
    /// [`Model::tags`](super::Model::tags) names the likely ones.
    Classes(Vec<Vec<f64>>),
}

impl Predictions {
    /// The estimates, if the target is a number, and otherwise none.
    pub(crate) fn estimates(&self) -> &[Estimate] {
        if let Self::Values(all) = self { all } else { &[] }
    }

    /// Each example's probabilities, if the target has classes, and otherwise none.
    pub(crate) fn probabilities(&self) -> &[Vec<f64>] {
        if let Self::Classes(all) = self { all } else { &[] }
    }

    /// The mean of example `i`'s number, or the probabilities of its classes.
    pub(crate) fn outputs(&self, i: usize) -> &[f64] {
        match self {
            Self::Values(all) => std::slice::from_ref(&all[i].mean),
            Self::Classes(all) => &all[i],
        }
    }

    /// Removes and returns the first `count` predictions.
    pub(crate) fn take_first(&mut self, count: usize) -> Self {
        match self {
            Self::Values(all) => Self::Values(all.drain(..count).collect()),
            Self::Classes(all) => Self::Classes(all.drain(..count).collect()),
        }
    }

    /// Puts the predictions of a `part` of the examples at their `positions`.
    pub(super) fn replace(&mut self, positions: &[usize], part: Self) {
        match (self, part) {
            (Self::Values(all), Self::Values(own)) => positions.iter().zip(own).for_each(|(&at, it)| all[at] = it),
            (Self::Classes(all), Self::Classes(own)) => positions.iter().zip(own).for_each(|(&at, it)| all[at] = it),
            (Self::Values(_), Self::Classes(_)) | (Self::Classes(_), Self::Values(_)) => {}
        }
    }

    /// The number of examples.
    pub fn len(&self) -> usize {
        match self {
            Self::Values(estimates) => estimates.len(),
            Self::Classes(probabilities) => probabilities.len(),
        }
    }

    /// Whether there are no examples.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Calibration {
    /// Members predict `(target - mean) / std`.
    Regression {
        mean: f64,
        std: f64,
        intervals: Intervals,
        #[serde(default, skip_serializing_if = "Shape::is_plain")]
        shape: Shape,
        /// Predictions and intervals are clamped to this range.
        #[serde(default, skip_serializing_if = "TargetRange::is_unbounded")]
        range: TargetRange,
        /// Beyond this range, the labels were only limits, so no held-out error has checked a prediction there.
        #[serde(default, skip_serializing_if = "TargetRange::is_unbounded")]
        measured: TargetRange,
    },
    /// The probabilities are the softmax of the scores over the temperature, plus any `shifts`.
    Classification {
        temperature: f64,
        /// For each class, the logarithm of how much commoner it is than its labels suggest. It may be empty.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        shifts: Vec<f64>,
    },
    /// Each tag has a probability of its own.
    Tags(TagCalibration),
}

/// The shape of the interval around a predicted number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shape {
    /// Symmetric around the prediction.
    #[default]
    Plain,
    /// Symmetric, but cut off at 0.
    NotNegative,
    /// Symmetric on a logarithmic scale. The [`Intervals`] are then those of the logarithm.
    Relative(LogScale),
}

impl Shape {
    pub fn is_plain(&self) -> bool {
        *self == Self::Plain
    }

    /// The nearest prediction that this shape allows.
    pub fn bounded(self, prediction: f64) -> f64 {
        match self {
            Self::Plain => prediction,
            Self::NotNegative => prediction.max(0.0),
            // A prediction of 0 would have an interval of no width.
            Self::Relative(log) => prediction.max(log.range[0] / 2.0),
        }
    }

    /// For a [`bounded`](Self::bounded) prediction of a target with this `std`: the change of the target that counts as
    /// an error of 1 in the [`Intervals`].
    pub fn unit_at(self, prediction: f64, std: f64) -> f64 {
        match self {
            Self::Plain | Self::NotNegative => std,
            Self::Relative(log) => prediction + log.offset,
        }
    }

    /// A blend's variance, in the unit of [`Self::unit_at`]. Members on the linear scale may have a standard deviation
    /// of many times a small prediction, though the truth is not negative, so relative variances are capped.
    pub fn variance_at(self, prediction: f64, std: f64, variance: f64) -> f64 {
        match self {
            Self::Plain | Self::NotNegative => variance,
            Self::Relative(_) => (variance * (std / self.unit_at(prediction, std)).powi(2)).min(1.0),
        }
    }

    /// The ends of the interval whose half-width is `reach` standard deviations.
    pub fn interval(self, Estimate { mean, std, .. }: Estimate, reach: f64) -> [f64; 2] {
        match self {
            Self::Plain => [mean - reach * std, mean + reach * std],
            Self::NotNegative => [(mean - reach * std).max(0.0), mean + reach * std],
            Self::Relative(LogScale { offset, .. }) => {
                let ratio = (reach * (std / (mean + offset)).asinh()).exp();
                [((mean + offset) / ratio - offset).max(0.0), ((mean + offset) * ratio - offset).min(f64::MAX)]
            }
        }
    }
}

impl Calibration {
    /// The mean and the standard deviation by which members standardise a number.
    pub fn units(&self) -> Option<[f64; 2]> {
        if let &Self::Regression { mean, std, .. } = self { Some([mean, std]) } else { None }
    }

    /// The predictions for the `chosen` examples among those of the `blend`.
    pub fn apply(&self, blend: &Outputs, chosen: impl IntoIterator<Item = usize>) -> Predictions {
        match self {
            Self::Regression { mean, std, intervals, shape, range, measured } => {
                let estimate = |i: usize| {
                    let mean = range.clamp(shape.bounded(mean + std * blend.values[i]));
                    let unit = shape.unit_at(mean, *std);
                    let spread = intervals.std(shape.variance_at(mean, *std, blend.variances[i]));
                    // On the logarithmic scale, report half the distance from exp(-spread) to exp(spread).
                    let spread = if let Shape::Relative(_) = shape { spread.min(WIDEST_LOG).sinh() } else { spread };
                    Estimate::new(mean, (unit * spread).hypot(UNMEASURED_DOUBT * (mean - measured.clamp(mean))))
                };
                Predictions::Values(chosen.into_iter().map(estimate).collect())
            }
            Self::Classification { temperature, shifts } => {
                let probabilities = |i: usize| {
                    let mut scores = blend.of(i).to_vec();
                    scores.iter_mut().zip(shifts).for_each(|(score, shift)| *score += temperature * shift);
                    softmax(&scores, *temperature)
                };
                Predictions::Classes(chosen.into_iter().map(probabilities).collect())
            }
            Self::Tags(tags) => {
                Predictions::Classes(chosen.into_iter().map(|i| tags.probabilities(blend.of(i))).collect())
            }
        }
    }

    /// The ends of an interval that holds the truth with probability `level`; `None` for classes.
    pub fn interval(&self, estimate: Estimate, level: f64) -> Option<[f64; 2]> {
        let Self::Regression { intervals, shape, range, .. } = self else { return None };
        Some(shape.interval(estimate, intervals.reach(level)).map(|end| range.clamp(end)))
    }

    /// Validates a calibration that was read from a file. `classes` is the model's number of classes, if any.
    pub fn suits(&self, classes: Option<usize>) -> bool {
        match (self, classes) {
            (Self::Classification { temperature, shifts }, Some(count)) => {
                *temperature > 0.0 && [0, count].contains(&shifts.len())
            }
            (Self::Regression { std, intervals, range, .. }, None) => {
                *std > 0.0 && intervals.is_sound() && range.is_sound()
            }
            (Self::Tags(tags), Some(count)) => tags.suits(count),
            (Self::Classification { .. } | Self::Tags(_), None) | (Self::Regression { .. }, Some(_)) => false,
        }
    }
}
