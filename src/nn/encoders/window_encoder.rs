//! What an encoder of series and sounds does with one window.

use super::Footprint;
use crate::Result;
use crate::autograd::Tensor;
use crate::nn::Weights;

/// Encodes windows `[count, steps, channels]`.
pub(super) trait WindowEncoder {
    /// The parts of a window, and the features of each.
    fn shape(&self) -> [usize; 2];

    fn footprint(&self) -> Footprint {
        Footprint::default()
    }

    fn forward(&self, weights: &Weights, windows: &Tensor) -> Result<Tensor>;
}
