//! Sixteen lanes, on x86 processors with AVX-512.
//!
//! SAFETY: each intrinsic here needs AVX-512F, and [`super::checked_by_macro`] says why the processor has it.

use std::arch::x86_64::*;

use super::{Vector, arithmetic};

#[derive(Clone, Copy)]
pub(crate) struct Avx512(__m512);

arithmetic!(Avx512: _mm512_add_ps, _mm512_sub_ps, _mm512_mul_ps, _mm512_div_ps);

impl Avx512 {
    /// Runs `kernel` in a function that is compiled for these instructions.
    #[inline(always)]
    pub fn enable<T>(kernel: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx512f")]
        fn enabled<T>(kernel: impl FnOnce() -> T) -> T {
            kernel()
        }
        unsafe { enabled(kernel) }
    }
}

/// A mask of the lanes that `values` has an element for. A masked load or store does not touch the others.
#[inline(always)]
fn lanes_of(values: &[f32]) -> __mmask16 {
    ((1u32 << values.len().min(Avx512::LANES)) - 1) as __mmask16
}

impl Vector for Avx512 {
    const LANES: usize = 16;
    const REGISTERS: usize = 32;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self(unsafe { _mm512_set1_ps(value) })
    }

    #[inline(always)]
    unsafe fn read(source: *const f32) -> Self {
        Self(unsafe { source.cast::<__m512>().read_unaligned() })
    }

    #[inline(always)]
    unsafe fn write(self, target: *mut f32) {
        unsafe { target.cast::<__m512>().write_unaligned(self.0) }
    }

    #[inline(always)]
    fn load_part(values: &[f32]) -> Self {
        Self(unsafe { _mm512_maskz_loadu_ps(lanes_of(values), values.as_ptr()) })
    }

    #[inline(always)]
    fn store_part(self, values: &mut [f32]) {
        let lanes = lanes_of(values);
        unsafe { _mm512_mask_storeu_ps(values.as_mut_ptr(), lanes, self.0) }
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(unsafe { _mm512_fmadd_ps(self.0, factor.0, addend.0) })
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(unsafe { _mm512_sqrt_ps(self.0) })
    }

    #[inline(always)]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        Self(unsafe { _mm512_mask_blend_ps(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(self.0, bound.0), otherwise.0, then.0) })
    }

    /// These two instructions give their second operand if either is NaN.
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(unsafe { _mm512_max_ps(other.0, self.0) })
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(unsafe { _mm512_min_ps(other.0, self.0) })
    }

    #[inline(always)]
    fn zip(self, other: Self) -> [Self; 2] {
        unsafe {
            let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
            let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
            [Self(_mm512_permutex2var_ps(self.0, low, other.0)), Self(_mm512_permutex2var_ps(self.0, high, other.0))]
        }
    }

    #[inline(always)]
    fn integer_as_bits(self) -> Self {
        Self(unsafe { _mm512_castsi512_ps(_mm512_cvttps_epi32(self.0)) })
    }

    #[inline(always)]
    fn bits_as_integer(self) -> Self {
        Self(unsafe { _mm512_cvtepi32_ps(_mm512_castps_si512(self.0)) })
    }
}
