//! Layer norm with a gain and a bias per channel, and an optional ReLU.

mod cpu;
pub(super) mod wgsl;

use super::reduce::{PendingSum, check_row_len};
use super::{on_backend, pack_width};
use crate::Result;
use crate::gpu::Buffer;

/// A layer norm that has run forward, with what its gradients need.
pub(crate) struct LayerNorm {
    x: Buffer,
    gains: Buffer,
    biases: Buffer,
    /// Each row's mean and inverse standard deviation.
    moments: Buffer,
    rows: usize,
    len: usize,
    epsilon: f32,
    relu: bool,
}

impl LayerNorm {
    /// Normalises `rows` rows of `len` elements, a whole number of times as many as gains. Also returns the result.
    pub fn forward(inputs: [&Buffer; 3], [rows, len]: [usize; 2], epsilon: f32, relu: bool) -> Result<(Self, Buffer)> {
        let [x, gains, biases] = inputs.map(Buffer::clone);
        check_row_len(len / pack_width(&[gains.len()]).0)?;
        let y = x.gpu().alloc(x.len())?;
        let moments = x.gpu().alloc(2 * rows)?;
        let norm = Self { x, gains, biases, moments, rows, len, epsilon, relu };
        on_backend!(y.gpu(), forward(&norm, &y))?;
        Ok((norm, y))
    }

    /// The gradients of the input, the gain and the bias.
    pub fn backward(&self, dy: &Buffer) -> Result<(Buffer, [PendingSum; 2])> {
        let dx = dy.gpu().alloc(dy.len())?;
        let [d_gains, d_biases] = on_backend!(dy.gpu(), backward(self, dy, &dx))?;
        let shape = [1, d_gains.len() / self.gains.len(), self.gains.len()];
        Ok((dx, [PendingSum::new(&d_gains, shape)?, PendingSum::new(&d_biases, shape)?]))
    }
}
