//! A batch of Gaussian processes: their loss terms with the closed-form gradient, and their predictions.
//! `gp/layout.wgsl` describes the padding and the right sides.

use super::elementwise::Columns;
use super::gemm::{Dims, Epilogue};
use super::linalg::{Cholesky, traces};
use super::matmul::{Matrix, matmul};
use super::reduce::{sum, sum_of_squares};
use super::{MAX_LOOP, within_limit};
use crate::Result;
use crate::gpu::{Buffer, Launch, Shader, shader};

pub(super) static SYSTEM: Shader = shader!("gp/system");
pub(super) static RIGHT_SIDES: Shader = shader!("gp/right_sides");
pub(super) static TERMS: Shader = shader!("gp/terms");
pub(super) static GRADIENT: Shader = shader!("gp/gradient", input: ["covariance", "cross_covariance", "targets"]);

/// The sizes of one solve: `n` labeled and `m` unlabeled points for each member.
#[derive(Clone)]
struct Layout {
    members: usize,
    n: usize,
    m: usize,
    outputs: usize,
    with_identity: bool,
    mask: Buffer,
}

impl Layout {
    fn padded(&self) -> usize {
        self.n.next_multiple_of(4)
    }

    fn identity(&self) -> usize {
        (self.m + self.outputs).next_multiple_of(4)
    }

    fn columns(&self) -> usize {
        self.identity() + if self.with_identity { self.padded() } else { 0 }
    }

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

    /// Runs one thread for each element of a new buffer.
    fn fill(&self, launch: Launch, per_member: usize) -> Result<Buffer> {
        let result = self.mask.gpu().alloc(self.members * per_member)?;
        launch.buffer("result", &result).threads(result.len())?;
        Ok(result)
    }
}

/// The factored covariance of each member's labeled points.
pub(crate) struct Factored {
    layout: Layout,
    cholesky: Cholesky,
    targets: Buffer,
}

impl Factored {
    /// Takes covariances `[members, n, n]`, noise variances `[members]`, targets `[members, n, outputs]` and masks
    /// `[members, n]`.
    pub fn new(covariance: &Buffer, noise: &Buffer, targets: &Buffer, mask: &Buffer, faults: &Buffer) -> Result<Self> {
        let (members, n) = (noise.len(), mask.len() / noise.len());
        let outputs = targets.len() / mask.len();
        within_limit("a GP's outputs", outputs, MAX_LOOP)?;
        let layout = Layout { members, n, m: 0, outputs, with_identity: false, mask: mask.clone() };
        let launch = layout.launch(&SYSTEM).buffer("covariance", covariance).buffer("noise", noise);
        let system = layout.fill(launch, layout.padded() * layout.padded())?;
        let cholesky = Cholesky::new(system, members, layout.padded(), faults)?;
        Ok(Self { layout, cholesky, targets: targets.clone() })
    }

    /// The posterior means at `m` points, and the variances that the labels explain there.
    pub fn predict(&self, cross_covariance: &Buffer, m: usize) -> Result<[Buffer; 2]> {
        let layout = Layout { m, ..self.layout.clone() };
        let (whitened, squares) = self.whiten(&layout, cross_covariance)?;
        let v = Matrix::new(&whitened, layout.padded(), layout.columns());
        let dims = Dims { batches: layout.members, m, n: layout.outputs, k: layout.padded() };
        let explained = Columns { buffer: &squares, row: layout.columns(), start: 0 }.take(layout.members, m)?;
        Ok([matmul(dims, v.t(), v.at(0, m), Epilogue::NONE)?, explained])
    }

    /// The two terms of `gp/terms.wgsl`, `[members, 2]`, and what their gradient needs.
    pub fn terms(self, cross_covariance: &Buffer, m: usize, for_gradient: bool) -> Result<(Buffer, Whitened)> {
        within_limit("a GP's unlabeled batch", m, MAX_LOOP)?;
        let layout = Layout { m, with_identity: for_gradient, ..self.layout.clone() };
        let (sides, squares) = self.whiten(&layout, cross_covariance)?;
        let counts = sum(&layout.mask, [layout.members, layout.n, 1], 1.0)?;
        let terms = counts.gpu().alloc(2 * layout.members)?;
        (layout.launch(&TERMS))
            .buffer("squares", &squares)
            .buffer("log_determinants", &self.cholesky.log_determinants()?)
            .buffer("counts", &counts)
            .buffer("result", &terms)
            .threads(layout.members)?;
        Ok((terms, Whitened { layout, cholesky: self.cholesky, sides, counts }))
    }

    /// L^-1 times the right sides, and the squared length of each column.
    fn whiten(&self, layout: &Layout, cross_covariance: &Buffer) -> Result<(Buffer, Buffer)> {
        let launch = layout.launch(&RIGHT_SIDES).buffer("cross_covariance", cross_covariance);
        let sides = layout.fill(launch.buffer("targets", &self.targets), layout.padded() * layout.columns())?;
        let whitened = self.cholesky.solve(sides, layout.columns())?;
        let squares = sum_of_squares(&whitened, [layout.members, layout.padded(), layout.columns()])?;
        Ok((whitened, squares))
    }
}

/// The right sides after the first of the two triangular solves.
pub(crate) struct Whitened {
    layout: Layout,
    cholesky: Cholesky,
    sides: Buffer,
    counts: Buffer,
}

impl Whitened {
    /// The gradients of the covariance, the noise, the targets and the cross-covariance.
    pub fn gradients(self, d_terms: &Buffer) -> Result<[Buffer; 4]> {
        let Self { layout, cholesky, sides, counts } = self;
        let Layout { members, n, m, outputs, .. } = layout;
        let solutions = cholesky.solve_transposed(sides, layout.columns())?;
        let a = Matrix::new(&solutions, layout.padded(), layout.columns());
        let dims = Dims { batches: members, m: layout.padded(), n: layout.padded(), k: m };
        let outer_products = matmul(dims, a, a.t(), Epilogue::NONE)?;
        let gradient = |input, per_member| {
            let launch = (layout.launch(&GRADIENT).option("input", input))
                .buffer("solutions", &solutions)
                .buffer("d_terms", d_terms)
                .buffer("counts", &counts)
                .buffer("outer_products", &outer_products);
            layout.fill(launch, per_member)
        };
        let d_covariance = gradient("covariance", n * n)?;
        let d_noise = traces(&d_covariance, members, n)?;
        Ok([d_covariance, d_noise, gradient("targets", n * outputs)?, gradient("cross_covariance", n * m)?])
    }
}
