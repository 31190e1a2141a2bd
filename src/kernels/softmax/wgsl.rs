//! The launchers of the shaders in `softmax/`.

use super::CrossEntropy;
use crate::Result;
use crate::gpu::{Buffer, Launch, Shader, shader};
use crate::kernels::reduce::wgsl::{LANES, Rows};

static FORWARD: Shader = shader!("softmax/forward", lanes: LANES, masked: ["0", "1"]);
static BACKWARD: Shader = shader!("softmax/backward", masked: ["0", "1"]);
static LOG: Shader = shader!("softmax/log");
static SUREST: Shader = shader!("softmax/surest");

pub(crate) static SHADERS: &[&Shader] = &[&FORWARD, &BACKWARD, &LOG, &SUREST];

pub(super) fn forward(rows: &CrossEntropy, losses: &Buffer) -> Result<()> {
    Rows::new(losses.gpu(), losses.len(), rows.len).run(launch(rows, &FORWARD).buffer("losses", losses))
}

pub(super) fn backward(rows: &CrossEntropy, d_losses: &Buffer, d_scores: &Buffer) -> Result<()> {
    let launch = launch(rows, &BACKWARD).buffer("d_losses", d_losses).buffer("d_scores", d_scores);
    launch.size("len", rows.len).threads(d_scores.len())
}

pub(super) fn log_softmax(rows: &CrossEntropy, result: &Buffer) -> Result<()> {
    (result.gpu().launch(&LOG))
        .buffer("scores", &rows.scores)
        .buffer("normalisers", &rows.normalisers)
        .buffer("result", result)
        .size("len", rows.len)
        .threads(result.len())
}

pub(super) fn surest(scores: &Buffer, len: usize, threshold: f32, targets: &Buffer) -> Result<()> {
    (scores.gpu().launch(&SUREST))
        .buffer("scores", scores)
        .buffer("targets", targets)
        .size("len", len)
        .float("threshold", threshold)
        .threads(targets.len())
}

fn launch<'a>(rows: &'a CrossEntropy, shader: &'static Shader) -> Launch<'a> {
    (rows.scores.gpu().launch(shader))
        .option("masked", if rows.mask.is_some() { "1" } else { "0" })
        .buffer("scores", &rows.scores)
        .buffer("targets", &rows.targets)
        .buffer("mask", rows.mask.as_ref())
        .buffer("normalisers", &rows.normalisers)
        .shape(&[rows.targets.len(), rows.len])
}
