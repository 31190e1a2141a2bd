//! Element-wise functions, broadcasting, filling and copying.

use super::{DIRECTIONS, WIDTHS, pack_width};
use crate::gpu::{Buffer, Gpu, Shader, shader};
use crate::{Error, Result};

pub(super) static UNARY: Shader = shader!(
    "elementwise/unary",
    op: ["affine", "relu", "sigmoid", "tanh", "exp", "log", "square"],
    direction: DIRECTIONS,
    width: WIDTHS,
);
pub(super) static BINARY: Shader = shader!(
    "elementwise/binary",
    op: ["add", "subtract", "multiply", "divide", "expand"],
    indexing: ["packed", "flat", "broadcast"],
);
pub(super) static FILL: Shader = shader!("elementwise/fill");
pub(super) static COPY: Shader = shader!("elementwise/copy", width: WIDTHS);

#[derive(Clone, Copy)]
pub(crate) enum Unary {
    Affine { scale: f32, shift: f32 },
    Relu,
    Sigmoid,
    Tanh,
    Exp,
    Log,
    Square,
}

impl Unary {
    /// Whether the derivative is written in terms of the input, rather than the output.
    pub fn saves_input(self) -> bool {
        matches!(self, Self::Log | Self::Square)
    }

    pub fn forward(self, x: &Buffer) -> Result<Buffer> {
        self.run("forward", x, None)
    }

    pub fn backward(self, saved: &Buffer, d_output: &Buffer) -> Result<Buffer> {
        self.run("backward", saved, Some(d_output))
    }

    fn run(self, direction: &str, source: &Buffer, d_output: Option<&Buffer>) -> Result<Buffer> {
        let (op, scale, shift) = match self {
            Self::Affine { scale, shift } => ("affine", scale, shift),
            Self::Relu => ("relu", 1.0, 0.0),
            Self::Sigmoid => ("sigmoid", 1.0, 0.0),
            Self::Tanh => ("tanh", 1.0, 0.0),
            Self::Exp => ("exp", 1.0, 0.0),
            Self::Log => ("log", 1.0, 0.0),
            Self::Square => ("square", 1.0, 0.0),
        };
        let (width, width_name) = pack_width(&[source.len()]);
        let result = source.gpu().alloc(source.len())?;
        (source.gpu().launch(&UNARY))
            .option("op", op)
            .option("direction", direction)
            .option("width", width_name)
            .buffer("source", source)
            .buffer("d_output", d_output)
            .buffer("result", &result)
            .float("scale", scale)
            .float("shift", shift)
            .threads(source.len() / width)?;
        Ok(result)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// The first operand alone, broadcast.
    Expand,
}

/// A buffer and its shape.
pub(crate) type Shaped<'a> = (&'a Buffer, &'a [usize]);

impl Binary {
    /// `a op b` for buffers of one length.
    pub fn flat(self, a: &Buffer, b: &Buffer) -> Result<Buffer> {
        self.broadcast((a, &[a.len()]), (b, &[a.len()]), &[a.len()], 1.0)
    }

    /// `scale * (a op b)`, where both shapes broadcast to `shape` by NumPy's rule.
    pub fn broadcast(self, a: Shaped, b: Shaped, shape: &[usize], scale: f32) -> Result<Buffer> {
        const NAMES: [[&str; 3]; 4] = [
            ["size3", "a_stride3", "b_stride3"],
            ["size2", "a_stride2", "b_stride2"],
            ["size1", "a_stride1", "b_stride1"],
            ["size0", "a_stride0", "b_stride0"],
        ];
        let op = ["add", "subtract", "multiply", "divide", "expand"][self as usize];
        let len = shape.iter().product();
        let result = a.0.gpu().alloc(len)?;
        let mut launch = (a.0.gpu().launch(&BINARY))
            .option("op", op)
            .buffer("a", a.0)
            .buffer("b", b.0)
            .buffer("result", &result)
            .float("scale", scale);
        if a.0.len() == len && b.0.len() == len {
            let (width, _) = pack_width(&[len]);
            launch.option("indexing", if width == 4 { "packed" } else { "flat" }).threads(len / width)?;
            return Ok(result);
        }
        let axes = merged_axes(a.1, b.1, shape);
        if axes.len() > NAMES.len() {
            return Err(Error::shape(op, format!("{:?} and {:?} alternate over more than four axes", a.1, b.1)));
        }
        for (names, values) in NAMES.iter().zip(axes.into_iter().chain(std::iter::repeat([1, 0, 0]))) {
            launch = names.iter().zip(values).fold(launch, |launch, (name, value)| launch.size(name, value));
        }
        launch.option("indexing", "broadcast").threads(len)?;
        Ok(result)
    }
}

/// The size and both strides of each axis, innermost first, with neighbours that broadcast alike merged.
fn merged_axes(a: &[usize], b: &[usize], shape: &[usize]) -> Vec<[usize; 3]> {
    let mut axes: Vec<[usize; 3]> = Vec::new();
    let (mut a_stride, mut b_stride) = (1, 1);
    for (back, &size) in shape.iter().rev().enumerate().filter(|(_, size)| **size != 1) {
        let has = |operand: &[usize]| operand.iter().rev().nth(back) == Some(&size);
        match axes.last_mut() {
            Some(last) if (last[1] > 0, last[2] > 0) == (has(a), has(b)) => last[0] *= size,
            _ => axes.push([size, if has(a) { a_stride } else { 0 }, if has(b) { b_stride } else { 0 }]),
        }
        a_stride *= if has(a) { size } else { 1 };
        b_stride *= if has(b) { size } else { 1 };
    }
    axes
}

pub(crate) fn filled(gpu: &Gpu, len: usize, value: f32) -> Result<Buffer> {
    let result = gpu.alloc(len)?;
    gpu.launch(&FILL).buffer("result", &result).float("value", value).threads(len)?;
    Ok(result)
}

/// The columns from `start` on, of a buffer whose rows are `row` long.
#[derive(Clone, Copy)]
pub(crate) struct Columns<'a> {
    pub buffer: &'a Buffer,
    pub row: usize,
    pub start: usize,
}

impl Columns<'_> {
    /// Copies `run` columns of `rows` rows into another buffer.
    pub fn copy_to(self, result: Columns, rows: usize, run: usize) -> Result<()> {
        let (width, width_name) = pack_width(&[run, self.row, self.start, result.row, result.start]);
        (self.buffer.gpu().launch(&COPY))
            .option("width", width_name)
            .buffer("source", self.buffer)
            .buffer("result", result.buffer)
            .size("run", run / width)
            .size("source_start", self.start / width)
            .size("source_row", self.row / width)
            .size("result_start", result.start / width)
            .size("result_row", result.row / width)
            .shape(&[rows, run])
            .moves(2 * rows * run)
            .threads(rows * run / width)
    }

    /// Copies `run` columns of `rows` rows into a buffer of their own.
    pub fn take(self, rows: usize, run: usize) -> Result<Buffer> {
        let result = self.buffer.gpu().alloc(rows * run)?;
        self.copy_to(Columns { buffer: &result, row: run, start: 0 }, rows, run)?;
        Ok(result)
    }
}
