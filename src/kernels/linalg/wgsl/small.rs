//! A small matrix's whole factorisation in one launch, and each triangular solve in one more.

use crate::Result;
use crate::gpu::{Buffer, Shader, TileFamily, shader};
use crate::kernels::{WIDTHS, pack_width};

/// Up to this size, launches cost more than the work that one workgroup is left to do alone. It is the limit of
/// `linalg/cholesky_small.wgsl` too.
const MAX_SIDE: usize = 128;

pub(super) static CHOLESKY_SMALL: Shader = shader!("linalg/cholesky_small", rows_per_thread: ["1", "4"]);
pub(super) static TRIANGULAR_PRODUCT: Shader =
    shader!("linalg/triangular_product", transposed: ["0", "1"], tile: ["1x1x64", "2x4x8"], width: WIDTHS);

pub(crate) struct Small {
    pub lower: Buffer,
    /// The transposes of the factors' inverses.
    inverses: Buffer,
    batches: usize,
    n: usize,
}

impl Small {
    /// The factors and their inverses share a buffer, which must fit the device.
    pub fn suits(matrices: &Buffer, n: usize) -> bool {
        let fits = Self::inverses_start(matrices) + matrices.len() <= matrices.gpu().max_buffer_len();
        (1..=MAX_SIDE).contains(&n) && n.is_multiple_of(4) && fits
    }

    pub fn new(matrices: &Buffer, batches: usize, n: usize, faults: &Buffer) -> Result<Self> {
        let gpu = matrices.gpu();
        let len = matrices.len();
        let inverses_start = Self::inverses_start(matrices);
        let factors = gpu.alloc(inverses_start + len)?;
        // A software driver wants each load to serve many sums, and a GPU wants many threads.
        let rows_per_thread = match gpu.family() {
            TileFamily::Register => "4",
            TileFamily::Workgroup => "1",
        };
        gpu.launch(&CHOLESKY_SMALL)
            .option("rows_per_thread", rows_per_thread)
            .buffer("matrices", matrices)
            .buffer("factors", &factors)
            .buffer("faults", faults)
            .size("blocks", n / 4)
            .size("inverses_start", inverses_start / 4)
            .shape(&[batches, n])
            .flops(batches * 2 * n.pow(3) / 3)
            .groups(batches)?;
        Ok(Self { lower: factors.view(0, len), inverses: factors.view(inverses_start, len), batches, n })
    }

    pub fn substitute(&self, sides: &Buffer, columns: usize, transposed: bool) -> Result<Buffer> {
        let gpu = sides.gpu();
        let (tile, [band, packs, threads]) = match gpu.family() {
            TileFamily::Register => ("2x4x8", [2, 4, 8]),
            TileFamily::Workgroup => ("1x1x64", [1, 1, 64]),
        };
        let (width, width_name) = pack_width(&[columns]);
        let solutions = gpu.alloc(sides.len())?;
        gpu.launch(&TRIANGULAR_PRODUCT)
            .option("transposed", if transposed { "0" } else { "1" })
            .option("tile", tile)
            .option("width", width_name)
            .buffer("triangles", &self.inverses)
            .buffer("sides", sides)
            .buffer("result", &solutions)
            .size("blocks", self.n / 4)
            .size("columns", columns / width)
            .shape(&[self.batches, self.n, columns])
            .flops(sides.len() * self.n)
            .groups(self.batches * (self.n / 4).div_ceil(band) * (columns / width).div_ceil(packs * threads))?;
        Ok(solutions)
    }

    fn inverses_start(matrices: &Buffer) -> usize {
        matrices.len().next_multiple_of(matrices.gpu().view_alignment())
    }
}
