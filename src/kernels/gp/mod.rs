//! A batch of Gaussian processes: their loss terms with the closed-form gradient, and their predictions.
//! `gp/layout.wgsl` describes the padding and the right sides.

mod cpu;
pub(super) mod wgsl;

use super::elementwise::Columns;
use super::gemm::{Dims, Epilogue};
use super::linalg::{Cholesky, Purpose, traces};
use super::matmul::{Matrix, matmul};
use super::reduce::sum_of_squares;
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
    /// Takes covariances `[members, n, n]`, which may have more columns that it does not read, noise variances
    /// `[members]`, targets `[members, n, outputs]` and masks `[members, n]`.
    pub fn new([covariance, noise, targets, mask]: [&Buffer; 4], purpose: Purpose, faults: &Buffer) -> Result<Self> {
        let members = noise.len();
        let n = mask.len() / noise.len();
        let outputs = targets.len() / mask.len();
        within_limit("a GP's outputs", outputs, MAX_LOOP)?;
        let layout = Layout { members, n, m: 0, outputs, with_identity: false, mask: mask.clone() };
        let system = layout.for_each_member(layout.padded() * layout.padded())?;
        let covariance = Columns { buffer: covariance, row: covariance.len() / mask.len(), start: 0 };
        on_backend!(system.gpu(), system(&layout, covariance, noise, &system))?;
        let cholesky = Cholesky::new(system, members, layout.padded(), purpose, faults)?;
        Ok(Self { layout, cholesky, targets: targets.clone() })
    }

    /// The posterior means at `m` points, and the variances that the labels explain there.
    pub fn predict(&self, cross_covariance: &Buffer, m: usize) -> Result<[Buffer; 2]> {
        let layout = Layout { m, ..self.layout.clone() };
        let (whitened, squares) = self.whiten(&layout, Columns { buffer: cross_covariance, row: m, start: 0 })?;
        let v = Matrix::new(&whitened, layout.padded(), layout.columns());
        let dims = Dims { batches: layout.members, m, n: layout.outputs, k: layout.padded() };
        let explained = Columns { buffer: &squares, row: layout.columns(), start: 0 }.take(layout.members, m)?;
        Ok([matmul(dims, v.t(), v.at(0, m), Epilogue::NONE)?, explained])
    }

    /// The two terms of `gp/terms.wgsl`, `[members, 2]`, and what their gradient needs. The joint covariances are
    /// `[members, n, n + m]`.
    pub fn terms(self, joint: &Buffer, m: usize, for_gradient: bool) -> Result<(Buffer, Whitened)> {
        within_limit("a GP's unlabeled batch", m, MAX_LOOP)?;
        let layout = Layout { m, with_identity: for_gradient, ..self.layout.clone() };
        let (sides, squares) = self.whiten(&layout, Columns { buffer: joint, row: layout.n + m, start: layout.n })?;
        let log_determinants = self.cholesky.log_determinants()?;
        let terms = layout.for_each_member(2)?;
        let counts = layout.for_each_member(1)?;
        on_backend!(terms.gpu(), terms(&layout, [&squares, &log_determinants], [&terms, &counts]))?;
        Ok((terms, Whitened { layout, cholesky: self.cholesky, sides, counts }))
    }

    /// L^-1 times the right sides, and the squared length of each column.
    fn whiten(&self, layout: &Layout, cross_covariance: Columns) -> Result<(Buffer, Buffer)> {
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

/// What the gradients are made from.
#[derive(Clone, Copy)]
struct Solved<'a> {
    /// The right sides after both solves.
    solutions: &'a Buffer,
    d_terms: &'a Buffer,
    /// How many points each member uses.
    counts: &'a Buffer,
}

impl Whitened {
    /// The gradients of the joint covariances and of the noise, and if asked for, that of the targets.
    pub fn gradients(self, d_terms: &Buffer, of_targets: bool) -> Result<[Option<Buffer>; 3]> {
        let Self { layout, cholesky, sides, counts } = self;
        let Layout { members, n, m, outputs, .. } = layout;
        let solutions = cholesky.solve_transposed(sides, layout.columns())?;
        let solved = Solved { solutions: &solutions, d_terms, counts: &counts };
        let a = Matrix::new(&solutions, layout.padded(), layout.columns());
        let dims = Dims { batches: members, m: layout.padded(), n: layout.padded(), k: m };
        let outer_products = matmul(dims, a, a.t(), Epilogue::NONE)?;
        let d_joint = layout.for_each_member(n * (n + m))?;
        on_backend!(d_joint.gpu(), covariances_gradient(&layout, solved, &outer_products, &d_joint))?;
        let d_noise = traces(&d_joint, members, [n, n + m])?;
        let d_targets = of_targets.then(|| layout.for_each_member(n * outputs)).transpose()?;
        if let Some(d_targets) = &d_targets {
            on_backend!(d_targets.gpu(), targets_gradient(&layout, solved, d_targets))?;
        }
        Ok([Some(d_joint), Some(d_noise), d_targets])
    }
}
