//! Four lanes, on 64-bit Arm.
//!
//! SAFETY: each intrinsic here needs NEON, and [`super::checked_by_macro`] says why the processor has it.

use std::arch::aarch64::*;

use super::{Vector, arithmetic};

#[derive(Clone, Copy)]
pub(crate) struct Neon(float32x4_t);

arithmetic!(Neon: vaddq_f32, vsubq_f32, vmulq_f32, vdivq_f32);

impl Vector for Neon {
    const LANES: usize = 4;
    const REGISTERS: usize = 32;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self(unsafe { vdupq_n_f32(value) })
    }

    #[inline(always)]
    unsafe fn read(source: *const f32) -> Self {
        Self(unsafe { vld1q_f32(source) })
    }

    #[inline(always)]
    unsafe fn write(self, target: *mut f32) {
        unsafe { vst1q_f32(target, self.0) }
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(unsafe { vfmaq_f32(addend.0, self.0, factor.0) })
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(unsafe { vsqrtq_f32(self.0) })
    }

    #[inline(always)]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        Self(unsafe { vbslq_f32(vcltq_f32(self.0, bound.0), then.0, otherwise.0) })
    }

    #[inline(always)]
    fn zip(self, other: Self) -> [Self; 2] {
        unsafe { [Self(vzip1q_f32(self.0, other.0)), Self(vzip2q_f32(self.0, other.0))] }
    }

    #[inline(always)]
    fn integer_as_bits(self) -> Self {
        Self(unsafe { vreinterpretq_f32_s32(vcvtq_s32_f32(self.0)) })
    }

    #[inline(always)]
    fn bits_as_integer(self) -> Self {
        Self(unsafe { vcvtq_f32_s32(vreinterpretq_s32_f32(self.0)) })
    }
}
