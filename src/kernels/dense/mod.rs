//! A frozen linear layer, together with the GELU or the residual sum that follows it. Its weights are floats, or 8-bit
//! integers.
//!
//! In 8 bits, each row of the input is rounded to 8 bits too, with a step of its own. The product is then a sum of whole
//! numbers, which is exact on every device, and which takes a quarter of the instructions where they multiply bytes.

mod cpu;
mod int8;
pub(super) mod wgsl;

pub(crate) use int8::{Int8Weights, LARGEST_LEVEL, LEVELS_IN_RANGE};

use super::elementwise::Binary;
use super::gemm::Dims;
use super::{MAX_LOOP, on_backend, within_limit};
use crate::Result;
use crate::gpu::Buffer;

/// What becomes of a layer's result, after its bias has been added.
#[derive(Clone, Copy)]
pub(crate) enum Then<T> {
    Nothing,
    Gelu,
    /// A residual sum with a matrix of the result's shape.
    Add(T),
}

impl<T> Then<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Then<U> {
        match self {
            Self::Nothing => Then::Nothing,
            Self::Gelu => Then::Gelu,
            Self::Add(addend) => Then::Add(change(addend)),
        }
    }

    pub fn addend(self) -> Option<T> {
        if let Self::Add(addend) = self { Some(addend) } else { None }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Nothing => "plain",
            Self::Gelu => "gelu",
            Self::Add(_) => "add",
        }
    }
}

/// A layer from `[rows, inputs]` to `[rows, outputs]`. None of these sizes is 0.
#[derive(Clone, Copy)]
pub(crate) struct Dense<'a> {
    pub rows: usize,
    pub inputs: usize,
    pub outputs: usize,
    pub bias: &'a Buffer,
    pub then: Then<&'a Buffer>,
}

impl Dense<'_> {
    /// With `weights` of `[outputs, inputs]`. Natively, a row's result does not depend on the number of rows.
    pub fn forward(self, x: &Buffer, weights: &Buffer) -> Result<Buffer> {
        let result = on_backend!(x.gpu(), forward(self, x, weights))?;
        match self.then.addend() {
            Some(addend) => Binary::Add.flat(addend, &result),
            None => Ok(result),
        }
    }

    pub fn forward_int8(self, x: &Buffer, weights: &Int8Weights) -> Result<Buffer> {
        within_limit("an 8-bit layer's inputs", self.inputs, MAX_LOOP)?;
        let result = self.allocate_result()?;
        on_backend!(x.gpu(), forward_int8(self, x, weights, &result))?;
        Ok(result)
    }

    fn allocate_result(self) -> Result<Buffer> {
        self.bias.gpu().alloc(self.rows.saturating_mul(self.outputs))
    }

    fn dims(self) -> Dims {
        Dims { batches: 1, m: self.rows, n: self.outputs, k: self.inputs }
    }
}
