//! The 8-bit product on 64-bit Arm processors that have the dot product of bytes.
//!
//! SAFETY: the type here is used by one function only, which enables that instruction. Loads and stores go through slices
//! of a register's length.

use std::arch::aarch64::*;
use std::arch::asm;

use super::dots::{Words, multiply};

#[target_feature(enable = "neon,dotprod")]
pub(super) fn with_dot_products(levels: &[u32], panel: &[u32], sums: &mut [u32]) {
    multiply::<NeonDot, 6, 4>(levels, panel, sums);
}

#[derive(Clone, Copy)]
struct NeonDot(uint32x4_t);

impl Words for NeonDot {
    const LANES: usize = 4;

    #[inline(always)]
    fn load(words: &[u32]) -> Self {
        Self(unsafe { vld1q_u32(words[..Self::LANES].as_ptr()) })
    }

    #[inline(always)]
    fn store(self, words: &mut [u32]) {
        unsafe { vst1q_u32(words[..Self::LANES].as_mut_ptr(), self.0) }
    }

    #[inline(always)]
    fn splat(word: u32) -> Self {
        Self(unsafe { vdupq_n_u32(word) })
    }

    #[inline(always)]
    fn add_dots(self, inputs: Self, weights: Self) -> Self {
        Self(unsafe { signed_dots(self.0, inputs.0, weights.0) })
    }
}

/// Stable Rust has no intrinsic for this instruction.
#[inline]
#[target_feature(enable = "neon,dotprod")]
fn signed_dots(mut sums: uint32x4_t, inputs: uint32x4_t, weights: uint32x4_t) -> uint32x4_t {
    unsafe {
        asm!(
            "sdot {sums:v}.4s, {inputs:v}.16b, {weights:v}.16b",
            sums = inout(vreg) sums,
            inputs = in(vreg) inputs,
            weights = in(vreg) weights,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}
