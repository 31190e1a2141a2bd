//! Random tensors.

use crate::autograd::Tensor;
use crate::autograd::tensor::element_count;
use crate::gpu::Gpu;
use crate::kernels::random::Distribution;
use crate::{Key, Result};

impl Tensor {
    /// Numbers strictly between 0 and 1.
    pub fn uniform(gpu: &Gpu, key: Key, shape: &[usize]) -> Result<Self> {
        Self::from_buffer(Distribution::Uniform.draw(gpu, element_count("uniform", shape)?, key.0)?, shape)
    }

    /// Standard normal numbers.
    pub fn normal(gpu: &Gpu, key: Key, shape: &[usize]) -> Result<Self> {
        Self::from_buffer(Distribution::Normal.draw(gpu, element_count("normal", shape)?, key.0)?, shape)
    }
}
