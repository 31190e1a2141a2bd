//! Sums in stages, and how threads share a row in the kernels that reduce along rows.

use super::{MAX_LOOP, WIDTHS, pack_width, within_limit};
use crate::Result;
use crate::gpu::{Buffer, Launch, Shader, TileFamily, shader};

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
        .threads(result.len() / width)?;
    if chunks == 1 { Ok(result) } else { sum(&result, [outer, chunks, inner], scale) }
}

pub(super) const LANES: [&str; 3] = ["1", "32", "256"];

/// Runs a shader that includes `common/rows` on `rows` rows of `len` loads each.
pub(super) fn launch_rows(launch: Launch, family: TileFamily, rows: usize, len: usize) -> Result<()> {
    within_limit("a row to normalise, in loads,", len, 256 * MAX_LOOP)?;
    let (lanes, rows_per_group) = match family {
        TileFamily::Register if len <= MAX_LOOP / 4 => ("1", 8),
        TileFamily::Workgroup if len <= 256 => ("32", 8),
        _ => ("256", 1),
    };
    launch.option("lanes", lanes).size("rows", rows).size("len", len).groups(rows.div_ceil(rows_per_group))
}
