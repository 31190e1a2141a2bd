//! The launchers of the GP's shaders.

use super::Layout;
use crate::Result;
use crate::gpu::{Buffer, Launch, Shader, shader};

static SYSTEM: Shader = shader!("gp/system");
static RIGHT_SIDES: Shader = shader!("gp/right_sides");
static TERMS: Shader = shader!("gp/terms");
static GRADIENT: Shader = shader!("gp/gradient", input: ["covariance", "cross_covariance", "targets"]);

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

pub(super) fn system(layout: &Layout, covariance: &Buffer, noise: &Buffer, result: &Buffer) -> Result<()> {
    fill(layout.launch(&SYSTEM).buffer("covariance", covariance).buffer("noise", noise), result)
}

pub(super) fn right_sides(layout: &Layout, cross_covariance: &Buffer, targets: &Buffer, result: &Buffer) -> Result<()> {
    fill(layout.launch(&RIGHT_SIDES).buffer("cross_covariance", cross_covariance).buffer("targets", targets), result)
}

pub(super) fn terms(layout: &Layout, [squares, log_determinants, counts]: [&Buffer; 3], result: &Buffer) -> Result<()> {
    (layout.launch(&TERMS))
        .buffer("squares", squares)
        .buffer("log_determinants", log_determinants)
        .buffer("counts", counts)
        .buffer("result", result)
        .threads(layout.members)
}

pub(super) fn gradients(layout: &Layout, inputs: [&Buffer; 4], results: [&Buffer; 3]) -> Result<()> {
    let [solutions, outer_products, d_terms, counts] = inputs;
    ["covariance", "targets", "cross_covariance"].into_iter().zip(results).try_for_each(|(input, result)| {
        let launch = (layout.launch(&GRADIENT).option("input", input))
            .buffer("solutions", solutions)
            .buffer("d_terms", d_terms)
            .buffer("counts", counts)
            .buffer("outer_products", outer_products);
        fill(launch, result)
    })
}

/// Runs one thread for each element of the result.
fn fill(launch: Launch, result: &Buffer) -> Result<()> {
    launch.buffer("result", result).threads(result.len())
}
