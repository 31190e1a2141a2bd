//! Gradient clipping and AdamW on flat buffers, gated by fault flags that stay on the device.

use bytemuck::{Pod, Zeroable};

use super::elementwise::Binary;
use super::reduce::sum_of_squares;
use crate::Result;
use crate::gpu::{Buffer, Shader, shader};

pub(super) static GATE: Shader = shader!("optim/gate");
pub(super) static AVERAGE: Shader = shader!("optim/average");
pub(super) static ADAMW: Shader = shader!("optim/adamw");

/// One minus Adam's betas, 0.9 and 0.999.
const RATES: [f32; 2] = [0.1, 0.001];

/// The bit that a failed Cholesky factorisation sets. The only other fault is a value that is not finite.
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
    (status.gpu().launch(&GATE))
        .buffer("loss", loss)
        .buffer("squared_norm", &squared_norm)
        .buffer("status", status)
        .float("max_norm", max_norm)
        .float("loss_scale", loss_scale)
        .float("rate1", RATES[0])
        .float("rate2", RATES[1])
        .groups(1)
}

/// The four buffers are of one length, a multiple of four.
pub(crate) fn adamw(
    status: &Buffer,
    [weights, gradients, means, squares]: [&Buffer; 4],
    learning_rate: f32,
    weight_decay: f32,
) -> Result<()> {
    (status.gpu().launch(&ADAMW))
        .buffer("status", status)
        .buffer("weights", weights)
        .buffer("gradients", gradients)
        .buffer("means", means)
        .buffer("squares", squares)
        .float("learning_rate", learning_rate)
        .float("weight_decay", weight_decay)
        .float("rate1", RATES[0])
        .float("rate2", RATES[1])
        .threads(weights.len() / 4)
}

/// `averages += rate * (weights - averages)`, for buffers of one length, a multiple of four.
pub(crate) fn average(averages: &Buffer, weights: &Buffer, rate: f32) -> Result<()> {
    let launch = weights.gpu().launch(&AVERAGE).buffer("averages", averages).buffer("weights", weights);
    launch.float("rate", rate).threads(weights.len() / 4)
}
