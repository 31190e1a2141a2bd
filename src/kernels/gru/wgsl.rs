//! The launchers of the shaders in `gru/`.

use super::{GruStep, Strides};
use crate::Result;
use crate::gpu::{Buffer, Launch, Shader, shader};
use crate::kernels::{WIDTHS, pack_width};

const STARTS: [&str; 2] = ["state", "zero"];

static FORWARD: Shader = shader!("gru/forward", start: STARTS, width: WIDTHS);
static BACKWARD: Shader = shader!("gru/backward", start: STARTS, width: WIDTHS);

pub(crate) static SHADERS: &[&Shader] = &[&FORWARD, &BACKWARD];

pub(super) fn forward(step: &GruStep, next_state: &Buffer) -> Result<()> {
    run(step, next_state.gpu().launch(&FORWARD).buffer("next_state", next_state))
}

pub(super) fn backward(step: &GruStep, d_next_state: &Buffer, gradients: [&Buffer; 3]) -> Result<()> {
    let launch = (d_next_state.gpu().launch(&BACKWARD))
        .buffer("d_next_state", d_next_state)
        .buffer("d_from_input", gradients[0])
        .buffer("d_from_state", gradients[1])
        .buffer("d_state", gradients[2]);
    run(step, launch)
}

fn run(step: &GruStep, launch: Launch) -> Result<()> {
    let (width, width_name) = pack_width(&[step.units]);
    let Strides { input_row, input_start, sharing } = step.strides();
    launch
        .option("start", if step.state.is_some() { "state" } else { "zero" })
        .option("width", width_name)
        .buffer("from_input", &step.from_inputs)
        .buffer("from_state", &step.from_state)
        .buffer("state", step.state.as_ref())
        .size("units", step.units / width)
        .size("input_row", input_row / width)
        .size("input_start", input_start / width)
        .size("sharing", sharing)
        .shape(&[3 * step.sequences * step.units])
        .threads(step.sequences * step.units / width)
}
