//! Four lanes in plain Rust, which the compiler maps to whatever vectors every processor of the target has.

use std::array::from_fn;

use super::{Vector, arithmetic};

type Lanes = [f32; 4];

#[derive(Clone, Copy)]
pub(crate) struct Portable(Lanes);

macro_rules! lane_by_lane {
    ($name:ident, $operator:tt) => {
        #[inline(always)]
        fn $name(a: Lanes, b: Lanes) -> Lanes {
            [a[0] $operator b[0], a[1] $operator b[1], a[2] $operator b[2], a[3] $operator b[3]]
        }
    };
}
lane_by_lane!(add, +);
lane_by_lane!(subtract, -);
lane_by_lane!(multiply, *);
lane_by_lane!(divide, /);

arithmetic!(Portable: add, subtract, multiply, divide);

impl Vector for Portable {
    const LANES: usize = 4;
    const REGISTERS: usize = 16;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self([value; 4])
    }

    #[inline(always)]
    unsafe fn read(source: *const f32) -> Self {
        // SAFETY: the caller promises four floats.
        Self(unsafe { source.cast::<Lanes>().read() })
    }

    #[inline(always)]
    unsafe fn write(self, target: *mut f32) {
        // SAFETY: the caller promises room for four floats.
        unsafe { target.cast::<Lanes>().write(self.0) }
    }

    /// Rounded twice: without the instruction, `f32::mul_add` is a slow library call.
    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        self * factor + addend
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.map(f32::sqrt))
    }

    #[inline(always)]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        Self(from_fn(|lane| if self.0[lane] < bound.0[lane] { then.0[lane] } else { otherwise.0[lane] }))
    }

    #[inline(always)]
    fn zip(self, other: Self) -> [Self; 2] {
        let Self(a) = self;
        let Self(b) = other;
        [Self([a[0], b[0], a[1], b[1]]), Self([a[2], b[2], a[3], b[3]])]
    }

    #[inline(always)]
    fn integer_as_bits(self) -> Self {
        Self(self.0.map(|lane| f32::from_bits(lane as i32 as u32)))
    }

    #[inline(always)]
    fn bits_as_integer(self) -> Self {
        Self(self.0.map(|lane| lane.to_bits() as i32 as f32))
    }
}
