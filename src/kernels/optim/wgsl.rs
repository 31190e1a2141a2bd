//! The launchers of the shaders in `optim/`.

use super::{Flat, MAX_FLATS, RATES};
use crate::Result;
use crate::gpu::{Buffer, Gpu, Shader, shader};
use crate::kernels::reduce::wgsl::{LANES, RUN, Rows};

const COUNTS: [&str; MAX_FLATS] = ["1", "2", "3", "4"];
const SQUARES_NAMES: [[&str; 4]; MAX_FLATS] = [
    ["gradients0", "first0", "chunks0", "len0"],
    ["gradients1", "first1", "chunks1", "len1"],
    ["gradients2", "first2", "chunks2", "len2"],
    ["gradients3", "first3", "chunks3", "len3"],
];
const ADAMW_NAMES: [[&str; 5]; MAX_FLATS] = [
    ["weights0", "first0", "offset0", "learning_rate0", "weight_decay0"],
    ["weights1", "first1", "offset1", "learning_rate1", "weight_decay1"],
    ["weights2", "first2", "offset2", "learning_rate2", "weight_decay2"],
    ["weights3", "first3", "offset3", "learning_rate3", "weight_decay3"],
];

static SQUARES: Shader = shader!("optim/squares", flats: COUNTS);
static GATE: Shader = shader!("optim/gate", lanes: LANES);
static AVERAGE: Shader = shader!("optim/average");
static ADAMW: Shader = shader!("optim/adamw", flats: COUNTS);

pub(crate) static SHADERS: &[&Shader] = &[&SQUARES, &GATE, &AVERAGE, &ADAMW];

/// Partial sums of the squares of all `gradients`.
pub(super) fn squares(gpu: &Gpu, gradients: &[&Buffer]) -> Result<Buffer> {
    // A small model gets short runs, so that it too has some hundreds of threads.
    let run = (gradients.iter().map(|flat| flat.len() / 4).sum::<usize>() / 512).clamp(8, RUN);
    let chunks_of = |flat: &Buffer| (flat.len() / 4).div_ceil(run);
    let partials = gpu.alloc(gradients.iter().map(|flat| chunks_of(flat)).sum())?;
    let mut offset = 0;
    for flats in gradients.chunks(MAX_FLATS) {
        let mut launch = gpu.launch(&SQUARES).option("flats", COUNTS[flats.len() - 1]).size("offset", offset);
        let mut threads = 0;
        for (&flat, [name, first, chunks, len]) in flats.iter().zip(SQUARES_NAMES) {
            launch = launch.buffer(name, flat).size(first, threads).size(chunks, chunks_of(flat));
            launch = launch.size(len, flat.len() / 4);
            threads += chunks_of(flat);
        }
        launch.buffer("partials", &partials).threads(threads)?;
        offset += threads;
    }
    Ok(partials)
}

pub(super) fn gate(status: &Buffer, loss: &Buffer, partials: &Buffer, max_norm: f32, loss_scale: f32) -> Result<()> {
    let launch = (status.gpu().launch(&GATE))
        .buffer("loss", loss)
        .buffer("squares", partials)
        .buffer("status", status)
        .float("max_norm", max_norm)
        .float("loss_scale", loss_scale)
        .float("rate1", RATES[0])
        .float("rate2", RATES[1]);
    Rows::new(status.gpu(), 1, partials.len()).run(launch)
}

pub(super) fn adamw(
    status: &Buffer,
    [gradients, means, squares]: [&Buffer; 3],
    flats: &[Flat],
    max_element: f32,
) -> Result<()> {
    let mut launch = (status.gpu().launch(&ADAMW))
        .option("flats", COUNTS[flats.len() - 1])
        .buffer("status", status)
        .buffer("gradients", gradients)
        .buffer("means", means)
        .buffer("squares", squares)
        .float("max_element", max_element)
        .float("rate1", RATES[0])
        .float("rate2", RATES[1]);
    let mut threads = 0;
    for (flat, [weights, first, offset, learning_rate, weight_decay]) in flats.iter().zip(ADAMW_NAMES) {
        launch = launch
            .buffer(weights, flat.weights)
            .size(first, threads)
            .size(offset, flat.offset / 4)
            .float(learning_rate, flat.learning_rate)
            .float(weight_decay, flat.weight_decay);
        threads += flat.weights.len() / 4;
    }
    launch.shape(&[4 * threads]).moves(4 * 4 * threads).threads(threads)
}

pub(super) fn average(averages: &Buffer, weights: &Buffer, rate: f32) -> Result<()> {
    let launch = weights.gpu().launch(&AVERAGE).buffer("averages", averages).buffer("weights", weights);
    launch.float("rate", rate).threads(weights.len() / 4)
}
