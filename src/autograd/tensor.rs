//! A contiguous f32 array on the device, and its place on a tape.

use super::tape::Node;
use crate::gpu::{Buffer, Gpu};
use crate::kernels::elementwise::filled;
use crate::{Error, Result};

/// A contiguous, row-major array of f32 on the device. Ops never change it, and clones share its memory.
#[derive(Clone)]
pub struct Tensor {
    pub(super) buffer: Buffer,
    pub(super) shape: Vec<usize>,
    pub(super) node: Option<Node>,
}

impl Tensor {
    /// Uploads `values`.
    pub fn new(gpu: &Gpu, values: &[f32], shape: &[usize]) -> Result<Self> {
        Self::from_buffer(gpu.upload(values)?, shape)
    }

    /// A tensor with every element equal to `value`.
    pub fn full(gpu: &Gpu, value: f32, shape: &[usize]) -> Result<Self> {
        Self::from_buffer(filled(gpu, element_count("full", shape)?, value)?, shape)
    }

    /// Gives a buffer a shape.
    pub fn from_buffer(buffer: Buffer, shape: &[usize]) -> Result<Self> {
        if element_count("tensor", shape)? != buffer.len() {
            return Err(Error::shape("tensor", format!("{} values do not fill {shape:?}", buffer.len())));
        }
        Ok(Self { buffer, shape: shape.to_vec(), node: None })
    }

    /// The size of each axis. A scalar has none.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.buffer.len()
    }

    /// Whether some axis has size 0.
    pub fn is_empty(&self) -> bool {
        self.buffer.is_empty()
    }

    /// The device that holds it.
    pub fn gpu(&self) -> &Gpu {
        self.buffer.gpu()
    }

    /// Its memory, for a kernel of your own.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// Waits for the recorded work, and returns the elements.
    pub fn to_vec(&self) -> Result<Vec<f32>> {
        self.buffer.read()
    }

    /// The same values, through which no gradient flows.
    pub fn detach(&self) -> Self {
        Self { node: None, ..self.clone() }
    }

    /// The shape as an array, or an error that names `op` if the tensor has another number of axes.
    pub fn dims<const N: usize>(&self, op: &'static str) -> Result<[usize; N]> {
        self.shape[..].try_into().map_err(|_| Error::shape(op, format!("expected {N} axes, got {:?}", self.shape)))
    }

    /// The sizes before, along and after `axis`.
    pub(super) fn around(&self, op: &'static str, axis: usize) -> Result<[usize; 3]> {
        let len =
            self.shape.get(axis).ok_or_else(|| Error::shape(op, format!("{:?} has no axis {axis}", self.shape)))?;
        Ok([self.shape[..axis].iter().product(), *len, self.shape[axis + 1..].iter().product()])
    }
}

/// Refuses shapes that a u32 cannot index. Empty axes count as 1 there, so no partial product can overflow later.
pub(super) fn element_count(op: &'static str, shape: &[usize]) -> Result<usize> {
    match shape.iter().try_fold(1u32, |count, &size| count.checked_mul(size.max(1).try_into().ok()?)) {
        Some(_) => Ok(shape.iter().product()),
        None => Err(Error::shape(op, format!("{shape:?} has more than {} elements", u32::MAX))),
    }
}

impl std::fmt::Debug for Tensor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Tensor").field(&self.shape).finish()
    }
}
