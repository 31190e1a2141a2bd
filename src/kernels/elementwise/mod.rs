//! Element-wise functions, broadcasting, filling and copying.

mod cpu;
pub(super) mod wgsl;

use super::on_backend;
use crate::gpu::{Buffer, Gpu};
use crate::{Error, Result};

/// The most axes that a broadcast can have, once those that behave alike are merged.
const MAX_AXES: usize = 4;

#[derive(Clone, Copy)]
pub(crate) enum Unary {
    Affine {
        scale: f32,
        shift: f32,
    },
    Relu,
    Sigmoid,
    Tanh,
    /// `exp(scale * x)`.
    Exp {
        scale: f32,
    },
    Log,
    Square,
    /// `log(1 + exp(x))`.
    Softplus,
    /// `x` times the normal distribution function of `x`.
    Gelu,
}

impl Unary {
    /// Whether the derivative is written in terms of the input, rather than the output.
    pub fn saves_input(self) -> bool {
        match self {
            Self::Log | Self::Square | Self::Softplus | Self::Gelu => true,
            Self::Affine { .. } | Self::Relu | Self::Sigmoid | Self::Tanh | Self::Exp { .. } => false,
        }
    }

    pub fn forward(self, x: &Buffer) -> Result<Buffer> {
        let y = x.gpu().alloc(x.len())?;
        on_backend!(x.gpu(), unary(self, x, &y))?;
        Ok(y)
    }

    pub fn backward(self, saved: &Buffer, d_output: &Buffer) -> Result<Buffer> {
        let d_input = saved.gpu().alloc(saved.len())?;
        on_backend!(saved.gpu(), unary_gradient(self, saved, d_output, &d_input))?;
        Ok(d_input)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Affine { .. } => "affine",
            Self::Relu => "relu",
            Self::Sigmoid => "sigmoid",
            Self::Tanh => "tanh",
            Self::Exp { .. } => "exp",
            Self::Log => "log",
            Self::Square => "square",
            Self::Softplus => "softplus",
            Self::Gelu => "gelu",
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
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
        let len = shape.iter().product();
        let result = a.0.gpu().alloc(len)?;
        let axes = if a.0.len() == len && b.0.len() == len {
            vec![Axis { size: len, strides: [1, 1] }]
        } else {
            merged_axes([a.1, b.1], shape)
        };
        if axes.len() > MAX_AXES {
            return Err(Error::shape(
                self.name(),
                format!("{:?} and {:?} alternate over more than four axes", a.1, b.1),
            ));
        }
        on_backend!(result.gpu(), binary(self, [a.0, b.0], &axes, scale, &result))?;
        Ok(result)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Subtract => "subtract",
            Self::Multiply => "multiply",
            Self::Divide => "divide",
        }
    }
}

/// An axis of a broadcast's result. An operand that lacks it has a stride of 0.
#[derive(Clone, Copy)]
struct Axis {
    size: usize,
    strides: [usize; 2],
}

/// The axes, innermost first, with neighbours that broadcast alike merged.
fn merged_axes(operands: [&[usize]; 2], shape: &[usize]) -> Vec<Axis> {
    let mut axes: Vec<Axis> = Vec::new();
    let mut inner_lens = [1, 1];
    for (back, &size) in shape.iter().rev().enumerate().filter(|(_, size)| **size != 1) {
        let has = operands.map(|operand| operand.iter().rev().nth(back) == Some(&size));
        match axes.last_mut() {
            Some(last) if last.strides.map(|stride| stride > 0) == has => last.size *= size,
            _ => axes.push(Axis { size, strides: [0, 1].map(|side| if has[side] { inner_lens[side] } else { 0 }) }),
        }
        inner_lens = [0, 1].map(|side| if has[side] { inner_lens[side] * size } else { inner_lens[side] });
    }
    axes
}

pub(crate) fn filled(gpu: &Gpu, len: usize, value: f32) -> Result<Buffer> {
    let result = gpu.alloc(len)?;
    on_backend!(gpu, fill(value, &result))?;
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
        on_backend!(self.buffer.gpu(), copy_columns(self, result, rows, run))
    }

    /// Copies `run` columns of `rows` rows into a buffer of their own.
    pub fn take(self, rows: usize, run: usize) -> Result<Buffer> {
        let result = self.buffer.gpu().alloc(rows * run)?;
        self.copy_to(Columns { buffer: &result, row: run, start: 0 }, rows, run)?;
        Ok(result)
    }
}
