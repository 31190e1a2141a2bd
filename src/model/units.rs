//! Members that have learned a number in other units than the model's, such as its logarithm.

use serde::{Deserialize, Serialize};

use super::Outputs;

/// The mean of a log-normal grows without bound with its variance. Far from the labels that would be no useful
/// prediction.
pub(super) const MOST_LOG_VARIANCE: f64 = 1.0;
/// How far past the greatest label the logarithm is undone exactly, as a share of the logarithms' range.
pub(super) const HEADROOM: f64 = 0.15;

/// The logarithmic scale of a target that is never negative.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LogScale {
    /// Added before the logarithm is taken: the least positive label if some label is 0, and otherwise 0.
    pub offset: f64,
    /// The least and the greatest label.
    pub range: [f64; 2],
}

impl LogScale {
    /// `None` unless some label is positive. Negative ones are ignored.
    pub fn fit(labels: &[f64]) -> Option<Self> {
        let positive = labels.iter().copied().filter(|&label| label > 0.0);
        let (least, most) = (positive.clone().reduce(f64::min)?, positive.reduce(f64::max)?);
        let has_zero = labels.contains(&0.0);
        Some(Self { offset: if has_zero { least } else { 0.0 }, range: [if has_zero { 0.0 } else { least }, most] })
    }

    /// A value that has no logarithm counts as the least label.
    pub fn apply(self, value: f64) -> f64 {
        (self.offset + if value + self.offset > 0.0 { value } else { self.range[0] }).ln()
    }

    /// The mean and the standard deviation of the target, from those of its logarithm. Well past the greatest label the
    /// exponential goes on as its tangent, so that a small error of extrapolation does not become a huge one.
    fn invert(self, mean: f64, variance: f64) -> [f64; 2] {
        let [least, most] = self.range.map(|label| self.apply(label));
        let log = mean + variance.min(MOST_LOG_VARIANCE) / 2.0;
        let top = most + HEADROOM * (most - least);
        let value = log.min(top).exp() * (1.0 + (log - top).max(0.0));
        [value - self.offset, value * variance.sqrt()]
    }
}

/// What a member's output stands for: `mean + std * output` is the target, or its logarithm.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Units {
    pub mean: f64,
    pub std: f64,
    pub log: Option<LogScale>,
}

impl Units {
    /// Turns outputs in these units into those of a target that is standardised by this `mean` and `std`.
    pub fn convert(self, outputs: &mut Outputs, [mean, std]: [f64; 2]) {
        for (value, variance) in outputs.values.iter_mut().zip(&mut outputs.variances) {
            let own = [self.mean + self.std * *value, self.std * variance.sqrt()];
            let [target, spread] = self.log.map_or(own, |log| log.invert(own[0], own[1] * own[1]));
            (*value, *variance) = ((target - mean) / std, (spread / std).powi(2));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_logarithm_is_undone_within_the_labels_and_extrapolates_linearly() {
        let log = LogScale::fit(&[0.0, 2.0, 98.0]).unwrap();
        let mut outputs = Outputs {
            values: vec![log.apply(0.0), log.apply(30.0), log.apply(98.0) + HEADROOM * 50f64.ln() + 3.0],
            variances: vec![0.0; 3],
        };
        Units { mean: 0.0, std: 1.0, log: Some(log) }.convert(&mut outputs, [10.0, 2.0]);
        assert!(
            outputs
                .values
                .iter()
                .zip([-5.0, 10.0, 200.0 * 50f64.powf(HEADROOM) - 6.0])
                .all(|(got, wanted)| (got - wanted).abs() < 1e-9)
        );
    }
}
