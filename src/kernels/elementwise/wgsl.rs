//! The launchers of the shaders in `elementwise/`.

use super::{Axis, Binary, Columns, MAX_AXES, Unary};
use crate::Result;
use crate::gpu::{Buffer, Shader, shader};
use crate::kernels::{DIRECTIONS, WIDTHS, pack_width};

static UNARY: Shader = shader!(
    "elementwise/unary",
    op: ["affine", "relu", "sigmoid", "tanh", "exp", "log", "square", "softplus", "gelu"],
    direction: DIRECTIONS,
    width: WIDTHS,
);
static BINARY: Shader = shader!(
    "elementwise/binary",
    op: ["add", "subtract", "multiply", "divide"],
    indexing: ["packed", "flat", "broadcast"],
);
static FILL: Shader = shader!("elementwise/fill");
static COPY: Shader = shader!("elementwise/copy", width: WIDTHS);

pub(crate) static SHADERS: &[&Shader] = &[&UNARY, &BINARY, &FILL, &COPY];

pub(super) fn unary(op: Unary, x: &Buffer, y: &Buffer) -> Result<()> {
    run_unary(op, "forward", x, None, y)
}

pub(super) fn unary_gradient(op: Unary, saved: &Buffer, d_output: &Buffer, d_input: &Buffer) -> Result<()> {
    run_unary(op, "backward", saved, Some(d_output), d_input)
}

fn run_unary(op: Unary, direction: &str, source: &Buffer, d_output: Option<&Buffer>, result: &Buffer) -> Result<()> {
    let (scale, shift) = match op {
        Unary::Affine { scale, shift } => (scale, shift),
        Unary::Exp { scale } => (scale, 0.0),
        Unary::Relu | Unary::Sigmoid | Unary::Tanh | Unary::Log | Unary::Square | Unary::Softplus | Unary::Gelu => {
            (1.0, 0.0)
        }
    };
    let (width, width_name) = pack_width(&[source.len()]);
    (source.gpu().launch(&UNARY))
        .option("op", op.name())
        .option("direction", direction)
        .option("width", width_name)
        .buffer("source", source)
        .buffer("d_output", d_output)
        .buffer("result", result)
        .float("scale", scale)
        .float("shift", shift)
        .threads(source.len() / width)
}

pub(super) fn binary(op: Binary, [a, b]: [&Buffer; 2], axes: &[Axis], scale: f32, result: &Buffer) -> Result<()> {
    const NAMES: [[&str; 3]; MAX_AXES] = [
        ["size3", "a_stride3", "b_stride3"],
        ["size2", "a_stride2", "b_stride2"],
        ["size1", "a_stride1", "b_stride1"],
        ["size0", "a_stride0", "b_stride0"],
    ];
    let len = result.len();
    let mut launch = (result.gpu().launch(&BINARY))
        .option("op", op.name())
        .buffer("a", a)
        .buffer("b", b)
        .buffer("result", result)
        .float("scale", scale);
    if a.len() == len && b.len() == len {
        let (width, _) = pack_width(&[len]);
        return launch.option("indexing", if width == 4 { "packed" } else { "flat" }).threads(len / width);
    }
    let axes = axes.iter().chain(std::iter::repeat(&Axis { size: 1, strides: [0, 0] }));
    for ([size, a_stride, b_stride], axis) in NAMES.into_iter().zip(axes) {
        launch = launch.size(size, axis.size).size(a_stride, axis.strides[0]).size(b_stride, axis.strides[1]);
    }
    launch.option("indexing", "broadcast").threads(len)
}

pub(super) fn fill(value: f32, result: &Buffer) -> Result<()> {
    result.gpu().launch(&FILL).buffer("result", result).float("value", value).threads(result.len())
}

pub(super) fn copy_columns(source: Columns, result: Columns, rows: usize, run: usize) -> Result<()> {
    let (width, width_name) = pack_width(&[run, source.row, source.start, result.row, result.start]);
    (source.buffer.gpu().launch(&COPY))
        .option("width", width_name)
        .buffer("source", source.buffer)
        .buffer("result", result.buffer)
        .size("run", run / width)
        .size("source_start", source.start / width)
        .size("source_row", source.row / width)
        .size("result_start", result.start / width)
        .size("result_row", result.row / width)
        .shape(&[rows, run])
        .moves(2 * rows * run)
        .threads(rows * run / width)
}
