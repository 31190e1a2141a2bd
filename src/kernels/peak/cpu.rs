//! As many multiply-adds as the processor can do.

use super::{FLOPS_PER_VALUE, ROUNDS};
use crate::Result;
use crate::gpu::Buffer;
use crate::kernels::simd::{Vector, vectorised};

/// Nine independent chains keep two units busy that take four cycles each, and fit in sixteen registers.
const ABREAST: usize = 3;

pub(super) fn multiply_add(x: &Buffer, factor: f32, result: &Buffer) -> Result<()> {
    let shape = [x.len()];
    x.gpu().call("peak/multiply_add", &shape).flops(FLOPS_PER_VALUE * x.len()).run(
        [x],
        [result],
        |cpu, [x], [result]| {
            cpu.fill(result, 3 * ROUNDS, |first, part| vectorised!(cpu, chains(&x[first..], factor, part)));
        },
    )
}

#[inline(always)]
fn chains<V: Vector>(x: &[f32], factor: f32, result: &mut [f32]) {
    for (x, result) in x.chunks(ABREAST * V::LANES).zip(result.chunks_mut(ABREAST * V::LANES)) {
        let mut addends = [V::zero(); ABREAST];
        for (addend, values) in addends.iter_mut().zip(x.chunks(V::LANES)) {
            *addend = V::load(values);
        }
        let mut sums = [[V::zero(), V::splat(1.0), V::splat(2.0)]; ABREAST];
        for _ in 0..ROUNDS {
            for (chains, addend) in sums.iter_mut().zip(addends) {
                for sum in chains {
                    *sum = sum.mul_add(V::splat(factor), addend);
                }
            }
        }
        for ([first, second, third], values) in sums.into_iter().zip(result.chunks_mut(V::LANES)) {
            (first + second + third).store(values);
        }
    }
}
