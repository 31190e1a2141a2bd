//! The launchers of the shaders in `optim/`.

use super::RATES;
use crate::Result;
use crate::gpu::{Buffer, Shader, shader};

static GATE: Shader = shader!("optim/gate");
static AVERAGE: Shader = shader!("optim/average");
static ADAMW: Shader = shader!("optim/adamw");

pub(crate) static SHADERS: &[&Shader] = &[&GATE, &AVERAGE, &ADAMW];

pub(super) fn gate(
    status: &Buffer,
    loss: &Buffer,
    squared_norm: &Buffer,
    max_norm: f32,
    loss_scale: f32,
) -> Result<()> {
    (status.gpu().launch(&GATE))
        .buffer("loss", loss)
        .buffer("squared_norm", squared_norm)
        .buffer("status", status)
        .float("max_norm", max_norm)
        .float("loss_scale", loss_scale)
        .float("rate1", RATES[0])
        .float("rate2", RATES[1])
        .groups(1)
}

pub(super) fn adamw(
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

pub(super) fn average(averages: &Buffer, weights: &Buffer, rate: f32) -> Result<()> {
    let launch = weights.gpu().launch(&AVERAGE).buffer("averages", averages).buffer("weights", weights);
    launch.float("rate", rate).threads(weights.len() / 4)
}
