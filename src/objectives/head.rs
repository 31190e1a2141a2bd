//! What a classifier's labeled examples are scored by.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::autograd::Tensor;

/// The loss of a linear classifier's scores.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::IntoStaticStr,
    strum::EnumMessage,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Head {
    /// The cross-entropy of their softmax.
    #[default]
    Softmax,
    /// The hinge loss of a support vector machine for each class against the rest.
    Margin,
    /// The cross-entropy against labels that leave a tenth of their probability to all classes alike.
    Smoothed,
}

/// The share of a label's probability that [`Head::Smoothed`] spreads over all classes.
const SMOOTHING: f32 = 0.1;

impl Head {
    /// The loss of each row of `scores`. The first rows have `labels`, and the others a loss of 0.
    pub(super) fn losses(self, scores: &Tensor, labels: &[u32]) -> Result<Tensor> {
        let labels = Vec::from_iter((0..scores.shape()[0]).map(|example| labels.get(example).copied()));
        match self {
            Self::Softmax => scores.cross_entropy(&labels, None),
            Self::Smoothed => smoothed_losses(scores, &labels),
            Self::Margin => hinge_losses(scores, &labels),
        }
    }
}

/// `2 max(0, 1 - t s)`, summed over the classes, where `t` is 1 for the label's class and -1 for each other. That is
/// the negative log of a Bayesian SVM's pseudo-likelihood (Polson and Scott).
fn hinge_losses(scores: &Tensor, labels: &[Option<u32>]) -> Result<Tensor> {
    let [examples, classes] = scores.dims("margin")?;
    let sign = |label: Option<u32>, class| label.map_or(0.0, |label| if label as usize == class { 2.0 } else { -2.0 });
    let signs = Vec::from_iter(labels.iter().flat_map(|&label| (0..classes).map(move |class| sign(label, class))));
    let margins = Vec::from_iter(labels.iter().map(|label| if label.is_some() { 2.0 } else { 0.0 }));
    let signed = scores.mul(&Tensor::new(scores.gpu(), &signs, &[examples, classes])?)?;
    Tensor::new(scores.gpu(), &margins, &[examples, 1])?.sub(&signed)?.relu()?.sum_axis(1)
}

/// Label smoothing (Szegedy et al.). The log of the softmax's sum cancels out of the difference from the plain
/// cross-entropy, which leaves `SMOOTHING * (the label's score - the mean score)`.
fn smoothed_losses(scores: &Tensor, labels: &[Option<u32>]) -> Result<Tensor> {
    let [examples, classes] = scores.dims("smoothed")?;
    let factor = |label: u32, class: usize| SMOOTHING * (f32::from(label as usize == class) - 1.0 / classes as f32);
    let factors =
        labels.iter().flat_map(|&label| (0..classes).map(move |class| label.map_or(0.0, |it| factor(it, class))));
    let factors = Tensor::new(scores.gpu(), &Vec::from_iter(factors), &[examples, classes])?;
    scores.cross_entropy(labels, None)?.add(&scores.mul(&factors)?.sum_axis(1)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::Gpu;

    #[test]
    fn the_smoothed_loss_is_the_cross_entropy_against_smoothed_labels() -> Result<()> {
        let row = [2.0f32, -1.0, 0.5, 0.0];
        let scores = Tensor::new(&Gpu::for_native_tests(), &[row, row].concat(), &[2, 4])?;
        let log_sum = row.iter().map(|score| score.exp()).sum::<f32>().ln();
        let wanted: f32 = row.iter().zip([0.025, 0.025, 0.925, 0.025]).map(|(score, p)| p * (log_sum - score)).sum();
        let losses = Head::Smoothed.losses(&scores, &[2])?.to_vec()?;
        assert!((losses[0] - wanted).abs() < 1e-5 && losses[1] == 0.0, "{losses:?} against {wanted}");
        Ok(())
    }
}
