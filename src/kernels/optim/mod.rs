//! Gradient clipping and AdamW on flat buffers, gated by fault flags that stay on the device.

mod cpu;
pub(super) mod wgsl;

use bytemuck::{Pod, Zeroable};

use super::on_backend;
use crate::Result;
use crate::gpu::Buffer;

/// One minus Adam's betas, 0.9 and 0.999.
const RATES: [f32; 2] = [0.1, 0.001];

/// The most flat buffers that one update takes.
pub(crate) const MAX_FLATS: usize = 4;

/// The fault bit of a loss, a gradient or a pivot that is infinite or NaN.
pub(crate) const NOT_FINITE: u32 = 1;
/// The fault bit of a Cholesky factorisation that met a pivot of zero or less.
pub(crate) const NOT_POSITIVE_DEFINITE: u32 = 2;

/// The layout of `optim/status.wgsl`, which explains the fields.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Status {
    pub faults: u32,
    pub good_steps: u32,
    pub loss_sum: f32,
    pub gradient_norm: f32,
    pub clip_scale: f32,
    pub corrections: [f32; 2],
}

/// A flat buffer of weights to update. Its length and its offset are multiples of four.
pub(crate) struct Flat<'a> {
    pub weights: &'a Buffer,
    /// Where its part of the gradients and of the moments starts.
    pub offset: usize,
    pub learning_rate: f32,
    pub weight_decay: f32,
}

/// Checks the loss and the gradients, and works out the clipping for this step's updates. Each buffer of gradients has
/// a multiple of four elements.
pub(crate) fn gate(
    status: &Buffer,
    loss: &Buffer,
    gradients: &[&Buffer],
    max_norm: f32,
    loss_scale: f32,
) -> Result<()> {
    let gpu = status.gpu();
    let partials = on_backend!(gpu, squares(gpu, gradients))?;
    on_backend!(gpu, gate(status, loss, &partials, max_norm, loss_scale))
}

/// Updates up to [`MAX_FLATS`] buffers of weights. The `state` is their gradients, and Adam's means and squares. Each
/// element of a gradient is clipped to `max_element`, after the clipping that [`gate`] chose.
pub(crate) fn adamw(status: &Buffer, state: [&Buffer; 3], flats: &[Flat], max_element: f32) -> Result<()> {
    let fits = |flat: &Flat| state.iter().all(|buffer| flat.offset + flat.weights.len() <= buffer.len());
    // The shader runs without bounds checks.
    assert!(flats.len() <= MAX_FLATS && flats.iter().all(fits));
    if flats.is_empty() { Ok(()) } else { on_backend!(status.gpu(), adamw(status, state, flats, max_element)) }
}

/// `averages += rate * (weights - averages)`, for buffers of one length, a multiple of four.
pub(crate) fn average(averages: &Buffer, weights: &Buffer, rate: f32) -> Result<()> {
    on_backend!(weights.gpu(), average(averages, weights, rate))
}
