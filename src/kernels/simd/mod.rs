//! Vectors of floats, for the native kernels.
//!
//! A kernel is written once, as a function that is generic over [`Vector`], and called through [`vectorised!`]. That
//! compiles it for each instruction set, and picks one at run time.
//!
//! Such a function, and every one that it hands a vector to, must be `#[inline(always)]`, and must not use vectors in
//! a closure. Code that is not inlined is compiled for the oldest processors, and is then right but very slow.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod math;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod scratch;

use std::ops::{Add, Div, Mul, Sub};

pub(crate) use math::Math;
pub(super) use scratch::Scratch;

/// The types behind [`vectorised!`], which is the only code that may name them. That is what makes their methods
/// sound: it uses each one only on a processor that has its instructions.
pub(crate) mod checked_by_macro {
    #[cfg(target_arch = "x86_64")]
    pub(crate) use super::avx2::Avx2;
    #[cfg(target_arch = "x86_64")]
    pub(crate) use super::avx512::Avx512;
    #[cfg(target_arch = "aarch64")]
    pub(crate) use super::neon::Neon;
    pub(crate) use super::portable::Portable;
}

/// `vectorised!(cpu, kernel(a, b))` calls `kernel::<V>(a, b)` with the vectors of the `cpu`'s instruction set. Code on
/// the host gives `Instructions` in place of a `cpu`.
macro_rules! vectorised {
    ($cpu:expr, $kernel:ident($($argument:expr),* $(,)?)) => {{
        use $crate::gpu::Instructions as Set;
        use $crate::kernels::simd::checked_by_macro as types;
        match Set::from($cpu) {
            #[cfg(target_arch = "x86_64")]
            Set::Avx512 => types::Avx512::enable(#[inline(always)] || $kernel::<types::Avx512>($($argument),*)),
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => types::Avx2::enable(#[inline(always)] || $kernel::<types::Avx2>($($argument),*)),
            #[cfg(target_arch = "aarch64")]
            Set::Neon => $kernel::<types::Neon>($($argument),*),
            Set::Portable => $kernel::<types::Portable>($($argument),*),
        }
    }};
}
pub(crate) use vectorised;

/// The lanes of the widest vector. Every other's count divides it.
pub(crate) const MAX_LANES: usize = 16;

/// The four operators, with an `Rhs` on the right.
pub(crate) trait Arithmetic<Rhs>:
    Add<Rhs, Output = Self> + Sub<Rhs, Output = Self> + Mul<Rhs, Output = Self> + Div<Rhs, Output = Self> + Sized
{
}

/// One register of floats. Every operation works lane by lane, unless it says otherwise.
pub(crate) trait Vector: Copy + Arithmetic<Self> + Arithmetic<f32> {
    const LANES: usize;
    /// How many of them the processor has.
    const REGISTERS: usize;

    /// `value` in every lane.
    fn splat(value: f32) -> Self;

    /// # Safety
    /// `LANES` floats must be readable from `source` on.
    unsafe fn read(source: *const f32) -> Self;

    /// # Safety
    /// `LANES` floats must be writable from `target` on.
    unsafe fn write(self, target: *mut f32);

    /// `self * factor + addend`, rounded once where the processor can.
    fn mul_add(self, factor: Self, addend: Self) -> Self;

    fn sqrt(self) -> Self;

    /// `then` where `self < bound`, and `otherwise` elsewhere, as also where either is NaN.
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self;

    /// The larger of the two, or `self` if either is NaN.
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        self.if_below(other, other, self)
    }

    /// The smaller of the two, or `self` if either is NaN.
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        other.if_below(self, other, self)
    }

    /// Adds one to a `tally` where `self < bound`. A tally starts as zeros, and only [`Self::tally_as_number`] reads it.
    #[inline(always)]
    fn tally_below(self, bound: Self, tally: Self) -> Self {
        self.if_below(bound, tally + 1.0, tally)
    }

    #[inline(always)]
    fn tally_as_number(self) -> Self {
        self
    }

    /// The lanes of the two in turn: `[a0, b0, a1, b1, ...]`, which fill two vectors.
    fn zip(self, other: Self) -> [Self; 2];

    /// The float whose bits spell this whole number.
    fn integer_as_bits(self) -> Self;

    /// The whole number that this float's bits spell, rounded to a float.
    fn bits_as_integer(self) -> Self;

    /// Fewer than `LANES` values, and then zeros.
    #[inline(always)]
    fn load_part(values: &[f32]) -> Self {
        let mut lanes = [0.0; MAX_LANES];
        lanes[..values.len()].copy_from_slice(values);
        // SAFETY: no vector has more lanes than the array.
        unsafe { Self::read(lanes.as_ptr()) }
    }

    /// Fills fewer than `LANES` values.
    #[inline(always)]
    fn store_part(self, values: &mut [f32]) {
        values.copy_from_slice(&self.to_array()[..values.len()]);
    }

    /// The first `LANES` values, with zeros if there are fewer. So a loop needs no code for its last, short step.
    #[inline(always)]
    fn load(values: &[f32]) -> Self {
        // SAFETY: the slice is long enough.
        if values.len() >= Self::LANES { unsafe { Self::read(values.as_ptr()) } } else { Self::load_part(values) }
    }

    /// Like [`Self::load`], with `filler` in place of the zeros.
    #[inline(always)]
    fn load_or(values: &[f32], filler: f32) -> Self {
        Self::load(values).first_or(values.len(), filler)
    }

    /// Fills the first `LANES` values, or all if there are fewer.
    #[inline(always)]
    fn store(self, values: &mut [f32]) {
        // SAFETY: the slice is long enough.
        if values.len() >= Self::LANES { unsafe { self.write(values.as_mut_ptr()) } } else { self.store_part(values) }
    }

    /// Adds to the first `LANES` values, or to all if there are fewer.
    #[inline(always)]
    fn add_to(self, values: &mut [f32]) {
        (Self::load(values) + self).store(values);
    }

    /// Its first `count` lanes, and `filler` in the others.
    #[inline(always)]
    fn first_or(self, count: usize, filler: f32) -> Self {
        const INDICES: [f32; MAX_LANES] = [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
        if count >= Self::LANES {
            return self;
        }
        Self::load(&INDICES).if_below(Self::splat(count as f32), self, Self::splat(filler))
    }

    /// Its lanes, and then zeros.
    #[inline(always)]
    fn to_array(self) -> [f32; MAX_LANES] {
        let mut lanes = [0.0; MAX_LANES];
        // SAFETY: no vector has more lanes than the array.
        unsafe { self.write(lanes.as_mut_ptr()) };
        lanes
    }

    #[inline(always)]
    fn zero() -> Self {
        Self::splat(0.0)
    }

    /// The index at which each vector of a run of `len` values starts.
    #[inline(always)]
    fn starts(len: usize) -> impl Iterator<Item = usize> {
        (0..len.div_ceil(Self::LANES)).map(|vector| vector * Self::LANES)
    }
}

/// Implements the operators for a type that wraps one register, from an intrinsic for each.
macro_rules! arithmetic {
    ($vector:ident: $add:path, $sub:path, $mul:path, $div:path) => {
        $crate::kernels::simd::arithmetic!($vector, Add, add, $add);
        $crate::kernels::simd::arithmetic!($vector, Sub, sub, $sub);
        $crate::kernels::simd::arithmetic!($vector, Mul, mul, $mul);
        $crate::kernels::simd::arithmetic!($vector, Div, div, $div);
        impl $crate::kernels::simd::Arithmetic<Self> for $vector {}
        impl $crate::kernels::simd::Arithmetic<f32> for $vector {}
    };
    ($vector:ident, $operator:ident, $method:ident, $intrinsic:path) => {
        impl std::ops::$operator for $vector {
            type Output = Self;

            #[inline(always)]
            #[allow(unused_unsafe, reason = "the portable vector's functions are safe")]
            fn $method(self, other: Self) -> Self {
                // SAFETY: see `checked_by_macro`.
                Self(unsafe { $intrinsic(self.0, other.0) })
            }
        }

        impl std::ops::$operator<f32> for $vector {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                std::ops::$operator::$method(self, Self::splat(other))
            }
        }
    };
}
use arithmetic;
