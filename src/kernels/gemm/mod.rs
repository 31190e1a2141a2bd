//! The tiled core that products and convolutions share.

pub(super) mod cpu;
mod tiles;
pub(super) mod wgsl;

pub(crate) use self::wgsl::usable_tiles;
use crate::gpu::Buffer;

/// What happens to a sum on its way out: `c = relu(scale * sum + bias)`, or `c += scale * sum`.
#[derive(Clone, Copy)]
pub(crate) struct Epilogue<'a> {
    pub scale: f32,
    pub bias: Option<&'a Buffer>,
    pub relu: bool,
    pub accumulate: bool,
}

impl Epilogue<'_> {
    pub const NONE: Self = Self { scale: 1.0, bias: None, relu: false, accumulate: false };
    pub const SUBTRACT: Self = Self { scale: -1.0, accumulate: true, ..Self::NONE };
}

/// `batches` products of (m x k) by (k x n).
#[derive(Clone, Copy)]
pub(crate) struct Dims {
    pub batches: usize,
    pub m: usize,
    pub n: usize,
    pub k: usize,
}

impl Dims {
    /// The sizes that a profile lists the product under.
    pub fn shape(&self) -> Vec<usize> {
        [self.batches, self.m, self.n, self.k][usize::from(self.batches == 1)..].to_vec()
    }

    pub fn flops(&self) -> usize {
        2 * self.batches * self.m * self.n * self.k
    }
}
