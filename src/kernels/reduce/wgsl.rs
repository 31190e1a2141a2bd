//! The launchers of the shaders in `reduce/`, and how threads share a row in the shaders that reduce along rows.

use super::{PendingSum, Term, Weighting};
use crate::Result;
use crate::gpu::{Buffer, Gpu, Launch, Shader, TileFamily, shader};
use crate::kernels::{MAX_LOOP, WIDTHS, pack_width};

/// Every device binds eight storage buffers, of which the result takes one.
const SUMS_PER_LAUNCH: usize = 7;
const SUM_NAMES: [[&str; 5]; SUMS_PER_LAUNCH] = [
    ["source0", "first0", "offset0", "len0", "inner0"],
    ["source1", "first1", "offset1", "len1", "inner1"],
    ["source2", "first2", "offset2", "len2", "inner2"],
    ["source3", "first3", "offset3", "len3", "inner3"],
    ["source4", "first4", "offset4", "len4", "inner4"],
    ["source5", "first5", "offset5", "len5", "inner5"],
    ["source6", "first6", "offset6", "len6", "inner6"],
];
const SUM_COUNTS: [&str; SUMS_PER_LAUNCH] = ["1", "2", "3", "4", "5", "6", "7"];

static SUM: Shader = shader!("reduce/sum", term: ["value", "square"], width: WIDTHS);
static SHORT_SUMS: Shader = shader!("reduce/short_sums", sums: SUM_COUNTS, lanes: ["1", "32"]);
static WEIGHTED_SUM: Shader = shader!("reduce/weighted_sum", terms: ["1", "2"], lanes: LANES);

pub(crate) static SHADERS: &[&Shader] = &[&SUM, &SHORT_SUMS, &WEIGHTED_SUM];

/// How many terms one thread adds before the next stage takes over.
pub(crate) const RUN: usize = 128;

pub(super) fn sum(term: Term, source: &Buffer, shape @ [outer, len, inner]: [usize; 3], scale: f32) -> Result<Buffer> {
    match term {
        _ if len <= RUN => stage(term, source, shape, scale),
        Term::Value if is_short(shape) => {
            let result = source.gpu().alloc(outer * inner)?;
            short_sums(&[(&PendingSum { source: source.clone(), shape }, 0)], scale, &result)?;
            Ok(result)
        }
        Term::Value | Term::Square => {
            sum(Term::Value, &stage(term, source, shape, 1.0)?, [outer, len.div_ceil(RUN), inner], scale)
        }
    }
}

/// Takes stages until what is left of the sum is short.
pub(super) fn begin(source: &Buffer, shape @ [outer, len, inner]: [usize; 3]) -> Result<PendingSum> {
    if len == 1 || is_short(shape) {
        return Ok(PendingSum { source: source.clone(), shape });
    }
    begin(&stage(Term::Value, source, shape, 1.0)?, [outer, len.div_ceil(RUN).max(1), inner])
}

pub(super) fn finish_into(sums: &[(&PendingSum, usize)], result: &Buffer) -> Result<()> {
    sums.chunks(SUMS_PER_LAUNCH).try_for_each(|sums| short_sums(sums, 1.0, result))
}

pub(super) fn weighted_sum(terms: &[(&Buffer, &Weighting)], result: &Buffer) -> Result<()> {
    const NAMES: [[&str; 5]; 2] = [
        ["values0", "weights0", "len0", "scale0", "weighted0"],
        ["values1", "weights1", "len1", "scale1", "weighted1"],
    ];
    let mut launch = result.gpu().launch(&WEIGHTED_SUM).option("terms", SUM_COUNTS[terms.len() - 1]);
    for (&(source, weighting), [values, weights, len, scale, weighted]) in terms.iter().zip(NAMES) {
        let (factor, each) = weighting.scale_and_weights();
        launch = launch
            .buffer(values, source)
            .buffer(weights, each.unwrap_or(source))
            .size(len, source.len())
            .float(scale, factor)
            .size(weighted, each.is_some().into());
    }
    let longest = terms.iter().map(|(source, _)| source.len()).max().unwrap_or(0);
    Rows::new(result.gpu(), 1, longest).run(launch.buffer("result", result))
}

/// Whether the sum costs about as little as a launch, and its source is small enough to keep until others join it.
fn is_short([outer, len, inner]: [usize; 3]) -> bool {
    len <= 2048 && outer * inner <= 4096 && outer * len * inner <= 1 << 17
}

/// From `[outer, len, inner]` to `[outer, chunks, inner]`, with a chunk for every [`RUN`] terms.
fn stage(term: Term, source: &Buffer, [outer, len, inner]: [usize; 3], scale: f32) -> Result<Buffer> {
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
        .float("scale", scale)
        .shape(&[outer, len, inner])
        .threads(result.len() / width)?;
    Ok(result)
}

fn short_sums(sums: &[(&PendingSum, usize)], scale: f32, result: &Buffer) -> Result<()> {
    let mut launch = result.gpu().launch(&SHORT_SUMS).option("sums", SUM_COUNTS[sums.len() - 1]);
    let mut outputs = 0;
    let mut read = 0;
    for (&(sum, place), [source, first, offset, len, inner]) in sums.iter().zip(SUM_NAMES) {
        launch = launch.buffer(source, &sum.source).size(first, outputs).size(offset, place);
        launch = launch.size(len, sum.shape[1]).size(inner, sum.shape[2]);
        outputs += sum.len();
        read += sum.source.len();
    }
    let launch = launch.buffer("result", result).float("scale", scale).shape(&[read]).moves(read + outputs);
    // However the sums are grouped, each gets the same lanes, and so the same bits.
    Rows::new(result.gpu(), outputs, RUN).run(launch)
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
