//! The 8-bit product on x86 processors.
//!
//! SAFETY: each type here is used by one function only, which enables the instructions of that type's intrinsics. Loads
//! and stores go through slices of a register's length.

use std::arch::x86_64::*;

use super::dots::{Words, multiply};

#[target_feature(enable = "avx512f,avx512vnni")]
pub(super) fn with_avx512_vnni(levels: &[u32], panel: &[u32], sums: &mut [u32]) {
    multiply::<Avx512Vnni, 6, 4>(levels, panel, sums);
}

#[target_feature(enable = "avx2,avxvnni")]
pub(super) fn with_avx_vnni(levels: &[u32], panel: &[u32], sums: &mut [u32]) {
    multiply::<Avx2<true>, 6, 2>(levels, panel, sums);
}

/// The tile is smaller, as a dot product takes four instructions and their registers.
#[target_feature(enable = "avx2")]
pub(super) fn with_avx2(levels: &[u32], panel: &[u32], sums: &mut [u32]) {
    multiply::<Avx2<false>, 2, 4>(levels, panel, sums);
}

#[derive(Clone, Copy)]
struct Avx512Vnni(__m512i);

impl Words for Avx512Vnni {
    const LANES: usize = 16;

    #[inline(always)]
    fn load(words: &[u32]) -> Self {
        Self(unsafe { _mm512_loadu_si512(words[..Self::LANES].as_ptr().cast()) })
    }

    #[inline(always)]
    fn store(self, words: &mut [u32]) {
        unsafe { _mm512_storeu_si512(words[..Self::LANES].as_mut_ptr().cast(), self.0) }
    }

    #[inline(always)]
    fn splat(word: u32) -> Self {
        Self(unsafe { _mm512_set1_epi32(word.cast_signed()) })
    }

    #[inline(always)]
    fn add_dots(self, inputs: Self, weights: Self) -> Self {
        Self(unsafe { _mm512_dpbusd_epi32(self.0, inputs.0, weights.0) })
    }
}

#[derive(Clone, Copy)]
struct Avx2<const HAS_VNNI: bool>(__m256i);

impl<const HAS_VNNI: bool> Words for Avx2<HAS_VNNI> {
    const LANES: usize = 8;

    #[inline(always)]
    fn load(words: &[u32]) -> Self {
        Self(unsafe { _mm256_loadu_si256(words[..Self::LANES].as_ptr().cast()) })
    }

    #[inline(always)]
    fn store(self, words: &mut [u32]) {
        unsafe { _mm256_storeu_si256(words[..Self::LANES].as_mut_ptr().cast(), self.0) }
    }

    #[inline(always)]
    fn splat(word: u32) -> Self {
        Self(unsafe { _mm256_set1_epi32(word.cast_signed()) })
    }

    #[inline(always)]
    fn add_dots(self, inputs: Self, weights: Self) -> Self {
        if HAS_VNNI {
            return Self(unsafe { _mm256_dpbusd_avx_epi32(self.0, inputs.0, weights.0) });
        }
        // The first operand of a product of bytes is unsigned, so the inputs' signs move to the weights.
        unsafe {
            let pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(inputs.0), _mm256_sign_epi8(weights.0, inputs.0));
            Self(_mm256_add_epi32(self.0, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1))))
        }
    }
}
