//! The ops. Each checks its shapes, launches its kernels, and hands its backward pass to `Tensor::from_op`.

mod attention;
mod bilinear;
mod binary;
pub(super) mod cholesky;
pub(super) mod conv;
pub(super) mod covariance;
mod dense;
mod gaussian;
pub(super) mod gp;
mod gru;
mod layer_norm;
pub(super) mod linear;
pub(super) mod matmul;
mod patches;
mod pool;
mod random;
mod sequence;
mod shape;
mod signal;
mod softmax;
mod sparse;
pub(super) mod sum;
mod unary;

use super::Tensor;
use crate::{Error, Result};

/// An error that names the op, what it expects and the shapes that it got.
fn mismatch(op: &'static str, expected: &str, tensors: &[&Tensor]) -> Error {
    let shapes: Vec<_> = tensors.iter().map(|tensor| format!("{:?}", tensor.shape)).collect();
    Error::shape(op, format!("expected {expected}, got {}", shapes.join(" and ")))
}

fn require(fits: bool, op: &'static str, expected: &str, tensors: &[&Tensor]) -> Result<()> {
    if fits { Ok(()) } else { Err(mismatch(op, expected, tensors)) }
}

/// Computes a gradient only if its input wants one.
fn when<T>(wanted: bool, gradient: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
    wanted.then(gradient).transpose()
}
