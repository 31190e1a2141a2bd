//! Element-wise arithmetic on two tensors, which broadcast by NumPy's rule.

use super::{require, when};
use crate::Result;
use crate::autograd::Tensor;
use crate::autograd::addends::Addend;
use crate::autograd::tensor::element_count;
use crate::gpu::Buffer;
use crate::kernels::addition::{Placed, add_up};
use crate::kernels::elementwise::{Binary, Unary};
use crate::kernels::reduce::sum;

impl Tensor {
    /// `self + other`.
    pub fn add(&self, other: &Self) -> Result<Self> {
        let (result, shape) = self.combine("add", Binary::Add, other)?;
        self.record("add", other, result, shape, |d, _| Ok([Some(d.clone()), Some(d)]))
    }

    /// `self + factor * other`, for tensors of one shape.
    pub(crate) fn add_scaled(&self, other: &Self, factor: f32) -> Result<Self> {
        require(self.shape == other.shape, "add_scaled", "equal shapes", &[self, other])?;
        let terms = move |a: &Buffer, b: &Buffer| [Placed::scaled(a.clone(), 1.0), Placed::scaled(b.clone(), factor)];
        let result = add_up(&terms(&self.buffer, &other.buffer))?;
        Self::from_op_with_addends("add_scaled", [self, other], result, &self.shape, move |d, _| {
            Ok(terms(&d, &d).map(|term| Some(term.into())))
        })
    }

    /// `self - other`.
    pub fn sub(&self, other: &Self) -> Result<Self> {
        let (result, shape) = self.combine("sub", Binary::Subtract, other)?;
        self.record("sub", other, result, shape, |d, wanted| {
            let negated = when(wanted[1], || Unary::Affine { scale: -1.0, shift: 0.0 }.forward(&d))?;
            Ok([Some(d), negated])
        })
    }

    /// `self * other`.
    pub fn mul(&self, other: &Self) -> Result<Self> {
        let (result, shape) = self.combine("mul", Binary::Multiply, other)?;
        let a = self.detach();
        let b = other.detach();
        let full = shape.clone();
        self.record("mul", other, result, shape, move |d, wanted| {
            let times = |x: &Self| Binary::Multiply.broadcast((&d, &full), (&x.buffer, &x.shape), &full, 1.0);
            Ok([when(wanted[0], || times(&b))?, when(wanted[1], || times(&a))?])
        })
    }

    /// `y = self / other`, with derivatives `1 / other` and `-y / other`.
    pub fn div(&self, other: &Self) -> Result<Self> {
        let (result, shape) = self.combine("div", Binary::Divide, other)?;
        let y = result.clone();
        let b = other.detach();
        let full = shape.clone();
        self.record("div", other, result, shape, move |d, wanted| {
            let d_a = Binary::Divide.broadcast((&d, &full), (&b.buffer, &b.shape), &full, 1.0)?;
            let d_b = when(wanted[1], || Binary::Multiply.broadcast((&d_a, &full), (&y, &full), &full, -1.0))?;
            Ok([Some(d_a), d_b])
        })
    }

    fn combine(&self, op: &'static str, kernel: Binary, other: &Self) -> Result<(Buffer, Vec<usize>)> {
        let rank = self.shape.len().max(other.shape.len());
        let sizes = || with_rank(&self.shape, rank).into_iter().zip(with_rank(&other.shape, rank));
        require(sizes().all(|(a, b)| a == b || a == 1 || b == 1), op, "shapes that broadcast", &[self, other])?;
        let shape: Vec<_> = sizes().map(|(a, b)| if a == 1 { b } else { a }).collect();
        element_count(op, &shape)?;
        Ok((kernel.broadcast((&self.buffer, &self.shape), (&other.buffer, &other.shape), &shape, 1.0)?, shape))
    }

    /// `backward` gives gradients of the result's shape; this sums them over the axes that were broadcast.
    fn record(
        &self,
        op: &'static str,
        other: &Self,
        result: Buffer,
        shape: Vec<usize>,
        backward: impl FnOnce(Buffer, [bool; 2]) -> Result<[Option<Buffer>; 2]> + 'static,
    ) -> Result<Self> {
        let own = [self, other].map(|x| with_rank(&x.shape, shape.len()));
        let full = shape.clone();
        Self::from_op_with_addends(op, [self, other], result, &shape, move |d, wanted| {
            let [d_a, d_b] = backward(d, wanted)?;
            let reduce = |d: Option<Buffer>, i: usize| d.filter(|_| wanted[i]).map(|d| sum_to(d, &full, &own[i]));
            Ok([reduce(d_a, 0).transpose()?, reduce(d_b, 1).transpose()?])
        })
    }
}

fn with_rank(shape: &[usize], rank: usize) -> Vec<usize> {
    [&vec![1; rank - shape.len()], shape].concat()
}

/// Sums a buffer of shape `full` down to `shape`, one run of neighbouring axes at a time.
fn sum_to(mut buffer: Buffer, full: &[usize], shape: &[usize]) -> Result<Addend> {
    let mut start = 0;
    let mut stages = Vec::new();
    while start < shape.len() {
        let end = (start..shape.len()).find(|&axis| shape[axis] != 1).unwrap_or(shape.len());
        let sizes = [&shape[..start], &full[start..end], &full[end..]].map(|sizes| sizes.iter().product());
        if sizes[1] != 1 {
            stages.push(sizes);
        }
        start = end + 1;
    }
    let Some(last) = stages.pop() else { return Ok(buffer.into()) };
    for sizes in stages {
        buffer = sum(&buffer, sizes, 1.0)?;
    }
    Addend::sum(&buffer, last)
}
