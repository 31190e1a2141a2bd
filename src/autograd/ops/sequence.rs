//! Convolution over time, with max-pooling.

use super::{require, when};
use crate::Result;
use crate::autograd::Tensor;
use crate::autograd::tensor::element_count;
use crate::kernels::sequence::{Peaks, Sizes};

impl Tensor {
    /// Slides `weights` of `[filters, taps, channels]` over `[sequences, steps, channels]`, adds `bias`, applies
    /// ReLU, and gives each filter's maximum over a sequence's first `lengths` windows: `[sequences, filters]`, 0
    /// where there is no window. Only the winning window gets a gradient.
    pub fn conv1d_max(&self, weights: &Self, bias: &Self, lengths: &[u32]) -> Result<Self> {
        let op = "conv1d_max";
        let [sequences, steps, channels] = self.dims(op)?;
        let [filters, taps, _] = weights.dims(op)?;
        let fits = weights.shape[2] == channels && !weights.is_empty() && taps <= steps && bias.shape == [filters];
        require(fits, op, "filters that fit the sequences, and a bias for each", &[self, weights, bias])?;
        let fits = lengths.len() == sequences && lengths.iter().all(|&len| len as usize + taps <= steps + 1);
        require(fits, op, "a length for each sequence, of no more windows than it has", &[self, weights])?;
        element_count(op, &[sequences, steps, filters])?;

        let (x, w) = (self.buffer.clone(), weights.buffer.clone());
        let sizes = Sizes { sequences, steps, channels, filters, taps };
        let saved = Peaks::forward(sizes, [&x, &w, &bias.buffer], lengths)?;
        Self::from_op(op, [self, weights, bias], saved.peaks.clone(), &[sequences, filters], move |d, wanted| {
            Ok([
                when(wanted[0], || saved.input_gradient(&w, &d))?,
                when(wanted[1], || saved.weight_gradient(&x, &d))?,
                when(wanted[2], || saved.bias_gradient(&d))?,
            ])
        })
    }
}
