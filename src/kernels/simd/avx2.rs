//! Eight lanes, on x86 processors with AVX2 and FMA.
//!
//! SAFETY: each intrinsic here needs one of those two, and [`super::checked_by_macro`] says why the processor has them.

use std::arch::x86_64::*;

use super::{Vector, arithmetic};

#[derive(Clone, Copy)]
pub(crate) struct Avx2(__m256);

arithmetic!(Avx2: _mm256_add_ps, _mm256_sub_ps, _mm256_mul_ps, _mm256_div_ps);

impl Avx2 {
    /// Runs `kernel` in a function that is compiled for these instructions.
    #[inline(always)]
    pub fn enable<T>(kernel: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,fma")]
        fn enabled<T>(kernel: impl FnOnce() -> T) -> T {
            kernel()
        }
        unsafe { enabled(kernel) }
    }
}

/// A mask of the lanes that `values` has an element for. A masked load or store does not touch the others.
#[inline(always)]
fn lanes_of(values: &[f32]) -> __m256i {
    let count = values.len().min(Avx2::LANES) as i32;
    unsafe { _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)) }
}

impl Vector for Avx2 {
    const LANES: usize = 8;
    const REGISTERS: usize = 16;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self(unsafe { _mm256_set1_ps(value) })
    }

    #[inline(always)]
    unsafe fn read(source: *const f32) -> Self {
        Self(unsafe { source.cast::<__m256>().read_unaligned() })
    }

    #[inline(always)]
    unsafe fn write(self, target: *mut f32) {
        unsafe { target.cast::<__m256>().write_unaligned(self.0) }
    }

    #[inline(always)]
    fn load_part(values: &[f32]) -> Self {
        Self(unsafe { _mm256_maskload_ps(values.as_ptr(), lanes_of(values)) })
    }

    #[inline(always)]
    fn store_part(self, values: &mut [f32]) {
        let lanes = lanes_of(values);
        unsafe { _mm256_maskstore_ps(values.as_mut_ptr(), lanes, self.0) }
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(unsafe { _mm256_fmadd_ps(self.0, factor.0, addend.0) })
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(unsafe { _mm256_sqrt_ps(self.0) })
    }

    #[inline(always)]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        Self(unsafe { _mm256_blendv_ps(otherwise.0, then.0, _mm256_cmp_ps::<_CMP_LT_OQ>(self.0, bound.0)) })
    }

    /// The tally is an integer. A true comparison is -1, so subtracting it saves the blend.
    #[inline(always)]
    fn tally_below(self, bound: Self, tally: Self) -> Self {
        unsafe {
            let is_below = _mm256_castps_si256(_mm256_cmp_ps::<_CMP_LT_OQ>(self.0, bound.0));
            Self(_mm256_castsi256_ps(_mm256_sub_epi32(_mm256_castps_si256(tally.0), is_below)))
        }
    }

    #[inline(always)]
    fn tally_as_number(self) -> Self {
        self.bits_as_integer()
    }

    /// These two instructions give their second operand if either is NaN.
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(unsafe { _mm256_max_ps(other.0, self.0) })
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(unsafe { _mm256_min_ps(other.0, self.0) })
    }

    #[inline(always)]
    fn zip(self, other: Self) -> [Self; 2] {
        unsafe {
            // These work within each half of a register, so the halves are put in order afterwards.
            let low = _mm256_unpacklo_ps(self.0, other.0);
            let high = _mm256_unpackhi_ps(self.0, other.0);
            [Self(_mm256_permute2f128_ps::<0x20>(low, high)), Self(_mm256_permute2f128_ps::<0x31>(low, high))]
        }
    }

    #[inline(always)]
    fn integer_as_bits(self) -> Self {
        Self(unsafe { _mm256_castsi256_ps(_mm256_cvttps_epi32(self.0)) })
    }

    #[inline(always)]
    fn bits_as_integer(self) -> Self {
        Self(unsafe { _mm256_cvtepi32_ps(_mm256_castps_si256(self.0)) })
    }
}
