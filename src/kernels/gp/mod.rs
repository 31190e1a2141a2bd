//! A batch of Gaussian processes: their loss terms with the closed-form gradient, and their predictions.
//! `gp/layout.wgsl` describes the padding and the right sides.

mod cpu;
pub(super) mod wgsl;

use super::elementwise::Columns;
use super::gemm::{Dims, Epilogue};
use super::linalg::{Cholesky, traces};
use super::matmul::{Matrix, matmul};
use super::reduce::{sum, sum_of_squares};
use super::{MAX_LOOP, on_backend, within_limit};
use crate::Result;
use crate::gpu::Buffer;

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

    fn for_each_member(&self, per_member: usize) -> Result<Buffer> {
        self.mask.gpu().alloc(self.members * per_member)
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
        let system = layout.for_each_member(layout.padded() * layout.padded())?;
        on_backend!(system.gpu(), system(&layout, covariance, noise, &system))?;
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
        let log_determinants = self.cholesky.log_determinants()?;
        let terms = layout.for_each_member(2)?;
        on_backend!(terms.gpu(), terms(&layout, [&squares, &log_determinants, &counts], &terms))?;
        Ok((terms, Whitened { layout, cholesky: self.cholesky, sides, counts }))
    }

    /// L^-1 times the right sides, and the squared length of each column.
    fn whiten(&self, layout: &Layout, cross_covariance: &Buffer) -> Result<(Buffer, Buffer)> {
        let sides = layout.for_each_member(layout.padded() * layout.columns())?;
        on_backend!(sides.gpu(), right_sides(layout, cross_covariance, &self.targets, &sides))?;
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
        let [d_covariance, d_targets, d_cross] = [n, outputs, m].map(|columns| layout.for_each_member(n * columns));
        let results = [d_covariance?, d_targets?, d_cross?];
        let inputs = [&solutions, &outer_products, d_terms, &counts];
        on_backend!(solutions.gpu(), gradients(&layout, inputs, results.each_ref()))?;
        let [d_covariance, d_targets, d_cross] = results;
        let d_noise = traces(&d_covariance, members, n)?;
        Ok([d_covariance, d_noise, d_targets, d_cross])
    }
}
