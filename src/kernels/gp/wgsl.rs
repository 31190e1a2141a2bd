//! The launchers of the GP's shaders.

use super::{Layout, Solved};
use crate::Result;
use crate::gpu::{Buffer, Launch, Shader, shader};
use crate::kernels::elementwise::Columns;

static SYSTEM: Shader = shader!("gp/system");
static RIGHT_SIDES: Shader = shader!("gp/right_sides");
static TERMS: Shader = shader!("gp/terms");
static GRADIENT: Shader = shader!("gp/gradient", input: ["covariances", "targets"]);

pub(crate) static SHADERS: &[&Shader] = &[&SYSTEM, &RIGHT_SIDES, &TERMS, &GRADIENT];

impl Layout {
    fn launch(&self, shader: &'static Shader) -> Launch<'_> {
        (self.mask.gpu().launch(shader))
            .buffer("mask", &self.mask)
            .size("n", self.n)
            .size("padded", self.padded())
            .size("m", self.m)
            .size("outputs", self.outputs)
            .size("identity", self.identity())
            .size("columns", self.columns())
    }
}

pub(super) fn system(layout: &Layout, covariance: Columns, noise: &Buffer, result: &Buffer) -> Result<()> {
    fill(reading(layout.launch(&SYSTEM), "covariance", covariance).buffer("noise", noise), result)
}

pub(super) fn right_sides(layout: &Layout, cross_covariance: Columns, targets: &Buffer, result: &Buffer) -> Result<()> {
    fill(reading(layout.launch(&RIGHT_SIDES), "cross_covariance", cross_covariance).buffer("targets", targets), result)
}

pub(super) fn terms(layout: &Layout, [squares, log_determinants]: [&Buffer; 2], results: [&Buffer; 2]) -> Result<()> {
    let [terms, counts] = results;
    (layout.launch(&TERMS))
        .buffer("squares", squares)
        .buffer("log_determinants", log_determinants)
        .buffer("counts", counts)
        .buffer("result", terms)
        .threads(layout.members)
}

pub(super) fn covariances_gradient(layout: &Layout, solved: Solved, products: &Buffer, result: &Buffer) -> Result<()> {
    fill(gradient(layout, "covariances", solved).buffer("outer_products", products), result)
}

pub(super) fn targets_gradient(layout: &Layout, solved: Solved, result: &Buffer) -> Result<()> {
    fill(gradient(layout, "targets", solved), result)
}

fn gradient<'a>(layout: &'a Layout, input: &'a str, solved: Solved<'a>) -> Launch<'a> {
    (layout.launch(&GRADIENT))
        .option("input", input)
        .buffer("solutions", solved.solutions)
        .buffer("d_terms", solved.d_terms)
        .buffer("counts", solved.counts)
}

fn reading<'a>(launch: Launch<'a>, name: &'a str, source: Columns<'a>) -> Launch<'a> {
    launch.buffer(name, source.buffer).size("source_row", source.row).size("source_start", source.start)
}

/// Runs one thread for each element of the result.
fn fill(launch: Launch, result: &Buffer) -> Result<()> {
    launch.buffer("result", result).threads(result.len())
}
