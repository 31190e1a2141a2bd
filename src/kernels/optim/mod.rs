//! Gradient clipping and AdamW on flat buffers, gated by fault flags that stay on the device.

mod cpu;
pub(super) mod wgsl;

use bytemuck::{Pod, Zeroable};

use super::elementwise::Binary;
use super::on_backend;
use super::reduce::sum_of_squares;
use crate::Result;
use crate::gpu::Buffer;

/// One minus Adam's betas, 0.9 and 0.999.
const RATES: [f32; 2] = [0.1, 0.001];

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

/// Checks the loss and the gradients, and works out the clipping for this step's updates.
pub(crate) fn gate(
    status: &Buffer,
    loss: &Buffer,
    gradients: &[&Buffer],
    max_norm: f32,
    loss_scale: f32,
) -> Result<()> {
    let mut total: Option<Buffer> = None;
    for flat in gradients {
        let squares = sum_of_squares(flat, [1, flat.len(), 1])?;
        total = Some(match total {
            Some(total) => Binary::Add.flat(&total, &squares)?,
            None => squares,
        });
    }
    let squared_norm = total.map_or_else(|| status.gpu().zeros(1), Ok)?;
    on_backend!(status.gpu(), gate(status, loss, &squared_norm, max_norm, loss_scale))
}

/// The weights, their gradients, and Adam's means and squares are of one length, a multiple of four.
pub(crate) fn adamw(status: &Buffer, buffers: [&Buffer; 4], learning_rate: f32, weight_decay: f32) -> Result<()> {
    on_backend!(status.gpu(), adamw(status, buffers, learning_rate, weight_decay))
}

/// `averages += rate * (weights - averages)`, for buffers of one length, a multiple of four.
pub(crate) fn average(averages: &Buffer, weights: &Buffer, rate: f32) -> Result<()> {
    on_backend!(weights.gpu(), average(averages, weights, rate))
}
