//! Cholesky factorisation and triangular solves in WGSL: small matrices in training whole, and others block by block.

mod blocked;
mod small;

use self::blocked::{Blocked, CHOLESKY_BLOCK};
use self::small::{CHOLESKY_SMALL, Small, TRIANGULAR_PRODUCT};
use super::Purpose;
use crate::Result;
use crate::gpu::{Buffer, Shader, shader};
use crate::kernels::reduce::wgsl::{LANES, Rows};

static DIAGONAL: Shader = shader!("linalg/diagonal", term: ["value", "log"], lanes: LANES);

pub(crate) static SHADERS: &[&Shader] = &[&CHOLESKY_BLOCK, &CHOLESKY_SMALL, &TRIANGULAR_PRODUCT, &DIAGONAL];

pub(super) enum Factors {
    Small(Small),
    Blocked(Blocked),
}

impl Factors {
    pub fn new(matrices: Buffer, batches: usize, n: usize, purpose: Purpose, faults: &Buffer) -> Result<Self> {
        if purpose == Purpose::Training && Small::suits(&matrices, n) {
            Small::new(&matrices, batches, n, faults).map(Self::Small)
        } else {
            Blocked::new(matrices, batches, n, faults).map(Self::Blocked)
        }
    }

    pub fn lower(&self) -> &Buffer {
        match self {
            Self::Small(Small { lower, .. }) | Self::Blocked(Blocked { lower, .. }) => lower,
        }
    }

    pub fn log_determinants(&self, n: usize, result: &Buffer) -> Result<()> {
        sum_diagonals("log", self.lower(), [n, n], 2.0, result)
    }

    pub fn substitute(&self, sides: Buffer, columns: usize, transposed: bool) -> Result<Buffer> {
        match self {
            Self::Small(factors) => factors.substitute(&sides, columns, transposed),
            Self::Blocked(factors) => factors.substitute(sides, columns, transposed),
        }
    }
}

pub(super) fn traces(matrices: &Buffer, size: [usize; 2], result: &Buffer) -> Result<()> {
    sum_diagonals("value", matrices, size, 1.0, result)
}

fn sum_diagonals(term: &str, matrices: &Buffer, [n, columns]: [usize; 2], scale: f32, result: &Buffer) -> Result<()> {
    let launch = (matrices.gpu().launch(&DIAGONAL))
        .option("term", term)
        .buffer("matrices", matrices)
        .buffer("result", result)
        .size("columns", columns)
        .float("scale", scale)
        .shape(&[result.len(), n])
        .moves(result.len() * (n + 1));
    Rows::new(matrices.gpu(), result.len(), n).run(launch)
}
