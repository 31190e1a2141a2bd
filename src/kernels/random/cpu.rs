//! Threefry-2x32 with 20 rounds (Salmon et al. 2011), as in `common/random.wgsl`.

use super::Distribution;
use crate::Result;
use crate::gpu::Buffer;
use crate::kernels::simd::{Math, Vector, vectorised};

/// How many counters go through each round together, in a loop that the compiler turns into vector instructions.
const ABREAST: usize = 64;

pub(super) fn draw(distribution: Distribution, key: [u32; 2], result: &Buffer) -> Result<()> {
    let shape = [result.len()];
    result.gpu().call("random/draw", &shape).variant(&[distribution.name()]).run(
        [None],
        [result],
        |cpu, _, [result]| {
            cpu.fill(result, 100, |first, part| vectorised!(cpu, draw_from(distribution, key, first, part)));
        },
    )
}

#[inline(always)]
fn draw_from<V: Vector>(distribution: Distribution, key: [u32; 2], first: usize, result: &mut [f32]) {
    for (counter, result) in (first..).step_by(ABREAST).zip(result.chunks_mut(ABREAST)) {
        let mut radii = [0.0; ABREAST];
        let mut angles = [0.0; ABREAST];
        for index in 0..ABREAST {
            let [x, y] = threefry(key, (counter + index) as u32);
            (radii[index], angles[index]) = (uniform(x), uniform(y));
        }
        for at in V::starts(result.len()) {
            let u = V::load(&radii[at..]);
            let value = match distribution {
                Distribution::Uniform => u,
                // Box and Muller.
                Distribution::Normal => (u.ln() * -2.0).sqrt() * (V::load(&angles[at..]) - 0.5).cos_of_turns(),
            };
            value.store(&mut result[at..]);
        }
    }
}

#[inline(always)]
fn threefry(key: [u32; 2], counter: u32) -> [u32; 2] {
    const ROTATIONS: [[u32; 4]; 2] = [[17, 29, 16, 24], [13, 15, 26, 6]];
    let keys = [key[0], key[1], key[0] ^ key[1] ^ 0x1bd1_1bda];
    let (mut x, mut y) = (counter.wrapping_add(key[0]), key[1]);
    for group in 1..6 {
        for rotation in ROTATIONS[group % 2] {
            x = x.wrapping_add(y);
            y = y.rotate_left(rotation) ^ x;
        }
        x = x.wrapping_add(keys[group % 3]);
        y = y.wrapping_add(keys[(group + 1) % 3]).wrapping_add(group as u32);
    }
    [x, y]
}

#[inline(always)]
fn uniform(bits: u32) -> f32 {
    ((bits >> 9) as f32 + 0.5) / (1 << 23) as f32
}
