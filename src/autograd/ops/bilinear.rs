//! Bilinear scoring, as two products.

use super::matmul::Transpose;
use super::require;
use crate::Result;
use crate::autograd::Tensor;

impl Tensor {
    /// `scores[s * steps + k, j] = candidates[j]' weights[k] context[s]`, where `self` is the contexts
    /// `[sequences, units]`, `weights` is `[steps, width, units]` and `candidates` is `[count, width]`.
    ///
    /// The weights may have a leading axis of groups. Each group then serves its own equal run of the sequences.
    pub fn bilinear_scores(&self, weights: &Self, candidates: &Self) -> Result<Self> {
        let op = "bilinear_scores";
        let [sequences, units] = self.dims(op)?;
        let (groups, [steps, width, weights_units]) = match weights.shape[..] {
            [groups, steps, width, units] => (groups, [steps, width, units]),
            _ => (1, weights.dims(op)?),
        };
        let fits = weights_units == units && candidates.dims::<2>(op)?[1] == width;
        require(fits, op, "weights of [steps, candidate width, context width]", &[self, weights, candidates])?;
        let is_shared_out = groups > 0 && sequences.is_multiple_of(groups);
        require(is_shared_out, op, "as many contexts for each group of weights", &[self, weights])?;
        // Predicting first costs `steps` vectors per sequence; mapping the candidates would cost that many each.
        let contexts = self.reshape(&[groups, sequences / groups, units])?;
        let predictions = contexts.matmul(&weights.reshape(&[groups, steps * width, units])?, Transpose::Right)?;
        predictions.reshape(&[sequences * steps, width])?.matmul(candidates, Transpose::Right)
    }
}
