//! Bilinear scoring, as two products.

use super::matmul::Transpose;
use super::require;
use crate::Result;
use crate::autograd::Tensor;

impl Tensor {
    /// `scores[s * steps + k, j] = candidates[j]' weights[k] context[s]`, where `self` is the contexts
    /// `[sequences, units]`, `weights` is `[steps, width, units]` and `candidates` is `[count, width]`.
    pub fn bilinear_scores(&self, weights: &Self, candidates: &Self) -> Result<Self> {
        let op = "bilinear_scores";
        let ([sequences, units], [steps, width, _]) = (self.dims(op)?, weights.dims(op)?);
        let fits = weights.shape[2] == units && candidates.dims::<2>(op)?[1] == width;
        require(fits, op, "weights of [steps, candidate width, context width]", &[self, weights, candidates])?;
        // Predicting first costs `steps` vectors per sequence; mapping the candidates would cost that many each.
        let predictions = self.matmul(&weights.reshape(&[steps * width, units])?, Transpose::Right)?;
        predictions.reshape(&[sequences * steps, width])?.matmul(candidates, Transpose::Right)
    }
}
