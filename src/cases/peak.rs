//! What a device can do at most: multiply-adds in registers, and a copy.

use super::Case;
use super::case::Values;
use crate::autograd::Tensor;
use crate::gpu::Gpu;
use crate::kernels::peak::{FLOPS_PER_VALUE, ROUNDS, multiply_add};

/// Close enough to 1 that every round shows in the result.
const FACTOR: f32 = 0.999;

pub(super) fn checks() -> Vec<Case> {
    vec![arithmetic(260)]
}

/// Large enough to fill this device, and to overflow its caches.
pub(crate) fn peaks(gpu: &Gpu) -> [Case; 2] {
    let len = if gpu.budget().is_ample { 1 << 25 } else { 1 << 22 }.min(gpu.budget().buffer_len / 64 * 64);
    [arithmetic(len / 16), Case::op(format!("copy/{len}"), &[&[len]], |x| x[0].scale(1.0), |x| x[0].clone())]
}

fn arithmetic(len: usize) -> Case {
    let run = move |_: &_, x: &[Tensor]| Ok(vec![Tensor::from_buffer(multiply_add(x[0].buffer(), FACTOR)?, &[len])?]);
    let reference = |x: &[Values]| {
        let left = f64::from(FACTOR).powi(ROUNDS as i32);
        vec![x[0].iter().map(|x| 3.0 * (left + x * (1.0 - left) / (1.0 - f64::from(FACTOR)))).collect()]
    };
    Case::kernel(format!("multiply-add/{len}"), &[&[len]], run, reference).flops(FLOPS_PER_VALUE * len)
}
