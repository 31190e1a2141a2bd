//! The launcher of the tiled shader: how to split k, and which tile to use.

use std::cell::LazyCell;

pub(crate) use super::tiles::NAMES as TILE_NAMES;
use super::tiles::{Tile, Worker};
use super::{Dims, Epilogue};
use crate::gpu::{Buffer, Gpu, Launch, TileFamily};
use crate::{Error, Result};

/// Declares a shader that includes `gemm/core`, with the layouts and epilogues that its launcher can ask for.
macro_rules! gemm_shader {
    ($path:literal, a: $a:expr, b: $b:expr, epilogue: $epilogue:expr) => {
        $crate::gpu::shader!($path, tile: $crate::kernels::gemm::wgsl::TILE_NAMES, a: $a, b: $b, c: ["4", "1"], epilogue: $epilogue)
    };
}
pub(crate) use gemm_shader;

/// Keeps a thread's loops under lavapipe's silent cap of 65,535 iterations, and its rounding error small.
const MAX_SPLIT_DEPTH: usize = 16_384;

/// The axis along which an operand can be loaded four elements at a time.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Vectors {
    Inner,
    Outer,
    None,
}

impl Vectors {
    /// This axis, if every one of `sizes` keeps its loads aligned.
    pub fn if_aligned(self, sizes: &[usize]) -> Self {
        if aligned(sizes) { self } else { Self::None }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Inner => "inner",
            Self::Outer => "outer",
            Self::None => "none",
        }
    }
}

pub(crate) fn aligned(sizes: &[usize]) -> bool {
    sizes.iter().all(|size| size.is_multiple_of(4))
}

/// The names of the tiles that products can use now, in the order in which [`Gpu::with_tile`] counts them.
pub(crate) fn usable_tiles(gpu: &Gpu) -> Vec<&'static str> {
    Tile::usable(gpu).map(|tile| tile.name).collect()
}

pub(crate) struct Gemm<'a> {
    pub dims: Dims,
    pub a: (&'a Buffer, Vectors),
    pub b: (&'a Buffer, Vectors),
    pub c: &'a Buffer,
    /// Whether rows of C and of the bias start at multiples of four.
    pub c_aligned: bool,
    pub epilogue: Epilogue<'a>,
    /// What the problem needs, which can be less than `dims` suggest.
    pub flops: usize,
}

impl Gemm<'_> {
    /// `start` gives a launch of the shader with its own parameters set.
    pub fn run<'l>(&self, start: impl Fn() -> Launch<'l>) -> Result<()> {
        let Dims { batches, m, n, k } = self.dims;
        let gpu = self.c.gpu();
        let outputs = batches * m * n;
        if outputs == 0 {
            return Ok(());
        }
        let split_depth = split_depth(gpu, outputs, k);
        let splits = k.div_ceil(split_depth).max(1);
        let partials = if splits > 1 { Some(gpu.alloc(splits * outputs)?) } else { None };
        let epilogue = match self.epilogue {
            Epilogue { accumulate: true, .. } => "accumulate",
            Epilogue { bias: Some(_), .. } => "bias",
            _ => "plain",
        };
        let launch = |tile, epilogue, c| {
            start()
                .option("tile", tile)
                .option("a", self.a.1.name())
                .option("b", self.b.1.name())
                .option("c", if self.c_aligned && aligned(&[n]) { "4" } else { "1" })
                .option("epilogue", epilogue)
                .buffer("a", self.a.0)
                .buffer("b", self.b.0)
                .buffer("c", c)
                .buffer("bias", self.epilogue.bias)
                .buffer("partials", partials.as_ref())
                .size("batches", batches)
                .size("m", m)
                .size("n", n)
                .size("k", k)
                .size("splits", splits)
                .size("split_depth", split_depth)
                .size("relu", self.epilogue.relu.into())
                .float("scale", self.epilogue.scale)
                .shape(&self.dims.shape())
        };

        let multiply = |tile: Tile, c| {
            let product = match &partials {
                Some(partials) => launch(tile.name, "partial", partials),
                None => launch(tile.name, epilogue, c),
            };
            let read = self.a.0.len().min(batches * m * k) + self.b.0.len().min(batches * k * n);
            let product = product.flops(self.flops).moves(read + outputs);
            let jobs = batches * splits * tile.count(m, n);
            match tile.worker {
                Worker::Thread => product.threads(jobs),
                Worker::Subgroup | Worker::Workgroup | Worker::MatrixUnits { .. } => product.groups(jobs),
            }
        };

        let tiles = Tile::ranked(gpu, batches * splits, m, n, split_depth.min(k));
        // Trials must not add to C.
        let scratch =
            LazyCell::new(|| if self.epilogue.accumulate { gpu.zeros(self.c.len()) } else { Ok(self.c.clone()) });
        let trial = |index: usize| multiply(tiles[index], scratch.as_ref().map_err(Error::clone)?);
        let names: Vec<_> = tiles.iter().map(|tile| tile.name).collect();
        multiply(tiles[gpu.fastest(|| self.kind(start().name()), self.flops, &names, trial)?], self.c)?;
        if splits > 1 {
            launch("finish", epilogue, self.c).moves((splits + 1) * outputs).threads(batches * m * n.div_ceil(4))?;
        }
        Ok(())
    }

    /// Products of one kind share a choice of tile. Sizes are rounded, or each step of a solve would be its own.
    fn kind(&self, shader: &str) -> String {
        let Dims { batches, m, n, k } = self.dims;
        let sizes = [batches, m, n, k].map(|size| size.next_multiple_of(size.next_power_of_two().div_ceil(4)));
        format!("{shader} {} {} {sizes:?}", self.a.1.name(), self.b.1.name())
    }
}

/// Splits k when there are too few outputs to keep the device busy. The split fixes the order of each sum, so it
/// depends on the shape and the family alone, never on the tile.
fn split_depth(gpu: &Gpu, outputs: usize, k: usize) -> usize {
    let (busy_outputs, shallowest) = match gpu.family() {
        TileFamily::Register => (1 << 15, 256),
        TileFamily::Workgroup => (1 << 20, 256),
    };
    let splits = (busy_outputs.min(gpu.max_buffer_len()) / outputs).min(k / shallowest).max(1);
    k.div_ceil(splits).next_multiple_of(16).clamp(16, MAX_SPLIT_DEPTH)
}
