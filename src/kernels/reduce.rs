//! Sums in stages, and how threads share a row in the kernels that reduce along rows.

use super::{MAX_LOOP, WIDTHS, pack_width, within_limit};
use crate::Result;
use crate::gpu::{Buffer, Gpu, Launch, Shader, TileFamily, shader};

pub(super) static SUM: Shader = shader!("reduce/sum", term: ["value", "square"], width: WIDTHS);

/// How many terms one thread adds before the next stage takes over.
pub(super) const RUN: usize = 128;

/// `scale` times the sum along the middle axis of `[outer, len, inner]`.
pub(crate) fn sum(source: &Buffer, shape: [usize; 3], scale: f32) -> Result<Buffer> {
    stages("value", source, shape, scale)
}

/// The sum of squares along the middle axis of `[outer, len, inner]`.
pub(crate) fn sum_of_squares(source: &Buffer, shape: [usize; 3]) -> Result<Buffer> {
    stages("square", source, shape, 1.0)
}

/// Adds up partial sums along the middle axis, where there is more than one.
pub(crate) fn combine(partials: Buffer, shape: [usize; 3]) -> Result<Buffer> {
    if shape[1] == 1 { Ok(partials) } else { sum(&partials, shape, 1.0) }
}

fn stages(term: &str, source: &Buffer, [outer, len, inner]: [usize; 3], scale: f32) -> Result<Buffer> {
    let chunks = len.div_ceil(RUN).max(1);
    let (width, width_name) = pack_width(&[inner]);
    let result = source.gpu().alloc(outer.saturating_mul(chunks).saturating_mul(inner))?;
    (source.gpu().launch(&SUM))
        .option("term", term)
        .option("width", width_name)
        .buffer("source", source)
        .buffer("result", &result)
        .size("len", len)
        .size("inner", inner / width)
        .size("chunks", chunks)
        .float("scale", if chunks == 1 { scale } else { 1.0 })
        .shape(&[outer, len, inner])
        .threads(result.len() / width)?;
    if chunks == 1 { Ok(result) } else { sum(&result, [outer, chunks, inner], scale) }
}

pub(super) const LANES: [&str; 3] = ["1", "32", "256"];

/// How the threads of a shader that includes `common/rows` share `count` rows of `len` loads each.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    pub count: usize,
    pub len: usize,
    pub lanes: usize,
    name: &'static str,
    per_group: usize,
}

impl Rows {
    pub fn new(gpu: &Gpu, count: usize, len: usize) -> Result<Self> {
        // Layer norm can leave half of its lanes idle.
        within_limit("a row to normalise, in loads,", len, 128 * MAX_LOOP)?;
        let (lanes, name, per_group) = match gpu.family() {
            TileFamily::Register if len <= MAX_LOOP / 4 => (1, "1", 8),
            TileFamily::Workgroup if len <= 256 => (32, "32", 8),
            _ => (256, "256", 1),
        };
        Ok(Self { count, len, lanes, name, per_group })
    }

    pub fn run(self, launch: Launch) -> Result<()> {
        let launch = launch.option("lanes", self.name).size("rows", self.count).size("len", self.len);
        launch.groups(self.count.div_ceil(self.per_group))
    }
}
