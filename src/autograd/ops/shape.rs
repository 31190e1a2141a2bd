//! Reshaping, slicing and joining. There are no strided views, so the last two copy.

use std::ops::Range;

use super::{mismatch, require, when};
use crate::Result;
use crate::autograd::Tensor;
use crate::autograd::tensor::element_count;
use crate::kernels::addition::Placed;
use crate::kernels::elementwise::Columns;

impl Tensor {
    /// The same elements in another shape. Nothing is copied.
    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        if element_count("reshape", shape)? != self.len() {
            return Err(mismatch("reshape", &format!("as many elements as {shape:?}"), &[self]));
        }
        Ok(Self { shape: shape.to_vec(), ..self.clone() })
    }

    /// The part that lies in `range` along `axis`. The rest gets a gradient of 0.
    pub fn narrow(&self, axis: usize, range: Range<usize>) -> Result<Self> {
        let [outer, len, inner] = self.around("narrow", axis)?;
        if range.start > range.end || range.end > len {
            return Err(mismatch("narrow", &format!("{range:?} to lie within axis {axis}"), &[self]));
        }
        if range.len() == len {
            return Ok(self.clone());
        }
        let row = len * inner;
        let start = range.start * inner;
        let run = range.len() * inner;
        let result = Columns { buffer: &self.buffer, row, start }.take(outer, run)?;
        Self::from_op_with_addends("narrow", [self], result, &self.resized(axis, range.len()), move |d, _| {
            Ok([Some(Placed::padded(d, [outer, row], start, run).into())])
        })
    }

    /// `self` followed by `other` along `axis`.
    pub fn concat(&self, other: &Self, axis: usize) -> Result<Self> {
        let [outer, first, inner] = self.around("concat", axis)?;
        let [_, second, _] = other.around("concat", axis)?;
        require(self.resized(axis, second) == other.shape, "concat", "the other axes to match", &[self, other])?;
        let shape = self.resized(axis, first + second);
        let result = self.gpu().alloc(element_count("concat", &shape)?)?;
        let row = (first + second) * inner;
        let parts = [(0, first * inner), (first * inner, second * inner)];
        for (Self { buffer, .. }, (start, run)) in [self, other].into_iter().zip(parts) {
            Columns { buffer, row: run, start: 0 }.copy_to(Columns { buffer: &result, row, start }, outer, run)?;
        }
        Self::from_op("concat", [self, other], result, &shape, move |d, wanted| {
            let part =
                |i: usize| when(wanted[i], || Columns { buffer: &d, row, start: parts[i].0 }.take(outer, parts[i].1));
            Ok([part(0)?, part(1)?])
        })
    }

    fn resized(&self, axis: usize, size: usize) -> Vec<usize> {
        [&self.shape[..axis], &[size], &self.shape[axis + 1..]].concat()
    }
}
