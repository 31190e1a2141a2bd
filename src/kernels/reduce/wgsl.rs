//! The launcher of `reduce/sum.wgsl`, and how threads share a row in the shaders that reduce along rows.

use super::Term;
use crate::Result;
use crate::gpu::{Buffer, Gpu, Launch, Shader, TileFamily, shader};
use crate::kernels::{MAX_LOOP, WIDTHS, pack_width};

static SUM: Shader = shader!("reduce/sum", term: ["value", "square"], width: WIDTHS);

pub(crate) static SHADERS: &[&Shader] = &[&SUM];

/// How many terms one thread adds before the next stage takes over.
pub(crate) const RUN: usize = 128;

pub(super) fn sum(term: Term, source: &Buffer, [outer, len, inner]: [usize; 3], scale: f32) -> Result<Buffer> {
    let chunks = len.div_ceil(RUN).max(1);
    let (width, width_name) = pack_width(&[inner]);
    let result = source.gpu().alloc(outer.saturating_mul(chunks).saturating_mul(inner))?;
    (source.gpu().launch(&SUM))
        .option("term", term.name())
        .option("width", width_name)
        .buffer("source", source)
        .buffer("result", &result)
        .size("len", len)
        .size("inner", inner / width)
        .size("chunks", chunks)
        .float("scale", if chunks == 1 { scale } else { 1.0 })
        .shape(&[outer, len, inner])
        .threads(result.len() / width)?;
    if chunks == 1 { Ok(result) } else { sum(Term::Value, &result, [outer, chunks, inner], scale) }
}

pub(crate) const LANES: [&str; 3] = ["1", "32", "256"];

/// How the threads of a shader that includes `common/rows` share `count` rows of `len` loads each.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub count: usize,
    pub len: usize,
    pub lanes: usize,
    name: &'static str,
    per_group: usize,
}

impl Rows {
    pub fn new(gpu: &Gpu, count: usize, len: usize) -> Self {
        let (lanes, name, per_group) = match gpu.family() {
            TileFamily::Register if len <= MAX_LOOP / 4 => (1, "1", 8),
            TileFamily::Workgroup if len <= 256 => (32, "32", 8),
            TileFamily::Register | TileFamily::Workgroup => (256, "256", 1),
        };
        Self { count, len, lanes, name, per_group }
    }

    pub fn run(self, launch: Launch) -> Result<()> {
        let launch = launch.option("lanes", self.name).size("rows", self.count).size("len", self.len);
        launch.groups(self.count.div_ceil(self.per_group))
    }
}
