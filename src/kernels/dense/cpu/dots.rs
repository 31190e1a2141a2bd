//! The innermost loop of the 8-bit product, and which instructions run it. All give the same sums.

#[cfg(target_arch = "aarch64")]
use super::arm;
#[cfg(target_arch = "x86_64")]
use super::x86;
use crate::gpu::Instructions;
use crate::kernels::dense::int8::PANEL;
use crate::kernels::gemm::cpu::TILE_ROWS;

/// One register of 32-bit words. A word is four levels, or one sum.
///
/// A type that needs special instructions is private to its file, which uses it only in a function that has them.
pub(super) trait Words: Copy {
    const LANES: usize;

    /// The first `LANES` words.
    fn load(words: &[u32]) -> Self;

    fn store(self, words: &mut [u32]);

    /// `word` in every lane.
    fn splat(word: u32) -> Self;

    /// Adds to each sum the dot product of four `inputs` and four `weights`.
    fn add_dots(self, inputs: Self, weights: Self) -> Self;
}

/// Fills `sums`, `[rows, PANEL]`, from `levels`, `[rows, words]`, and a `panel`, `[words, PANEL]`. A tile of `ROWS` rows
/// and `WIDTH` registers stays in registers. The rows are a multiple of [`TILE_ROWS`], which `ROWS` must divide.
#[inline(always)]
pub(super) fn multiply<W: Words, const ROWS: usize, const WIDTH: usize>(
    levels: &[u32],
    panel: &[u32],
    sums: &mut [u32],
) {
    const { assert!(TILE_ROWS.is_multiple_of(ROWS)) };
    let panel = panel.as_chunks::<PANEL>().0;
    let words = panel.len();
    for (levels, sums) in levels.chunks_exact(ROWS * words).zip(sums.chunks_exact_mut(ROWS * PANEL)) {
        let mut rows = [&levels[..words]; ROWS];
        for (index, row) in rows.iter_mut().enumerate() {
            *row = &levels[index * words..][..words];
        }
        for first in (0..PANEL / (WIDTH * W::LANES)).map(|tile| tile * WIDTH * W::LANES) {
            let mut tile = [[W::splat(0); WIDTH]; ROWS];
            for word in 0..words {
                let mut weights = [W::splat(0); WIDTH];
                for (index, weights) in weights.iter_mut().enumerate() {
                    *weights = W::load(&panel[word][first + index * W::LANES..]);
                }
                for row in 0..ROWS {
                    let inputs = W::splat(rows[row][word]);
                    for index in 0..WIDTH {
                        tile[row][index] = tile[row][index].add_dots(inputs, weights[index]);
                    }
                }
            }
            for (row, tile) in tile.into_iter().enumerate() {
                for (index, own) in tile.into_iter().enumerate() {
                    own.store(&mut sums[row * PANEL + first + index * W::LANES..]);
                }
            }
        }
    }
}

/// A version of [`multiply`] that this processor can run.
#[derive(Clone, Copy)]
pub(super) struct ByteKernel {
    /// Only [`Self::ranked`] sets this, once it has detected the instructions that the function needs.
    multiply: unsafe fn(&[u32], &[u32], &mut [u32]),
    takes_unsigned_inputs: bool,
}

impl ByteKernel {
    /// The kernel of this `rank` among those that suit the `instructions`, where 0 is the fastest. Past the last rank it
    /// is the portable one.
    pub fn ranked(instructions: Instructions, rank: usize) -> Self {
        let signed = |multiply| Self { multiply, takes_unsigned_inputs: false };
        #[cfg(target_arch = "x86_64")]
        let detected = {
            let unsigned = |multiply| Self { multiply, takes_unsigned_inputs: true };
            let has_avx512 = instructions == Instructions::Avx512 && is_x86_feature_detected!("avx512vnni");
            let has_avx2 = instructions != Instructions::Portable && is_x86_feature_detected!("avx2");
            [
                has_avx512.then(|| unsigned(x86::with_avx512_vnni)),
                (has_avx2 && is_x86_feature_detected!("avxvnni")).then(|| unsigned(x86::with_avx_vnni)),
                has_avx2.then(|| signed(x86::with_avx2)),
            ]
        };
        #[cfg(target_arch = "aarch64")]
        let detected = {
            let has_dots = instructions == Instructions::Neon && std::arch::is_aarch64_feature_detected!("dotprod");
            [has_dots.then(|| signed(arm::with_dot_products))]
        };
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let detected = [None];
        detected.into_iter().flatten().nth(rank).unwrap_or(signed(multiply_portably))
    }

    /// What must be added to each level of the inputs.
    pub fn level_offset(self) -> f32 {
        if self.takes_unsigned_inputs { 128.0 } else { 0.0 }
    }

    /// See [`multiply`].
    pub fn multiply(self, levels: &[u32], panel: &[u32], sums: &mut [u32]) {
        // SAFETY: the processor has the function's instructions, which is all that it asks for.
        unsafe { (self.multiply)(levels, panel, sums) }
    }
}

/// Products of two levels, and the sums of two such products, fit 16 bits. Every processor has vectors of those.
fn multiply_portably(levels: &[u32], panel: &[u32], sums: &mut [u32]) {
    let panel = panel.as_chunks::<PANEL>().0;
    let byte = |word: u32, index: u32| i16::from((word >> (8 * index)) as i8);
    for (levels, sums) in levels.chunks_exact(panel.len()).zip(sums.as_chunks_mut::<PANEL>().0) {
        sums.fill(0);
        for (&inputs, weights) in levels.iter().zip(panel) {
            for (sum, &weights) in sums.iter_mut().zip(weights) {
                let product = |index| byte(inputs, index).wrapping_mul(byte(weights, index));
                let pair = |first| i32::from(product(first).wrapping_add(product(first + 1)));
                *sum = sum.wrapping_add_signed(pair(0).wrapping_add(pair(2)));
            }
        }
    }
}
