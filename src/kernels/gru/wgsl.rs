//! The launchers of the shaders in `gru/`.

use super::GruStep;
use crate::Result;
use crate::gpu::{Buffer, Launch, Shader, shader};
use crate::kernels::{WIDTHS, pack_width};

static FORWARD: Shader = shader!("gru/forward", width: WIDTHS);
static BACKWARD: Shader = shader!("gru/backward", width: WIDTHS);

pub(crate) static SHADERS: &[&Shader] = &[&FORWARD, &BACKWARD];

pub(super) fn forward(step: &GruStep, next_state: &Buffer) -> Result<()> {
    run(step, step.state.gpu().launch(&FORWARD).buffer("next_state", next_state))
}

pub(super) fn backward(step: &GruStep, d_next_state: &Buffer, gradients: [&Buffer; 3]) -> Result<()> {
    let launch = (step.state.gpu().launch(&BACKWARD))
        .buffer("d_next_state", d_next_state)
        .buffer("d_from_input", gradients[0])
        .buffer("d_from_state", gradients[1])
        .buffer("d_state", gradients[2]);
    run(step, launch)
}

fn run(step: &GruStep, launch: Launch) -> Result<()> {
    let (width, width_name) = pack_width(&[step.units]);
    launch
        .option("width", width_name)
        .buffer("from_input", &step.from_input)
        .buffer("from_state", &step.from_state)
        .buffer("state", &step.state)
        .size("units", step.units / width)
        .threads(step.state.len() / width)
}
