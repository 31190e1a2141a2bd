//! Functions that are built from a vector's few instructions. Each is within a few units in the last place, and
//! turns NaN into NaN, so that a diverging run is noticed.

use std::f32::consts::{LN_2, LOG2_E, TAU};

use super::Vector;

/// A float's exponent starts at this bit, and is stored with 127 added.
const EXPONENT_UNIT: f32 = (1 << 23) as f32;

/// Below this, `exp` gives 0 rather than a subnormal number.
const LEAST_EXPONENT: f32 = -86.5;

/// The square of `exp` of this is still a normal number.
const NEGLIGIBLE_EXPONENT: f32 = -43.0;

pub(crate) trait Math: Vector {
    /// The larger of the two; NaN if `self` is.
    #[inline(always)]
    fn at_least(self, floor: f32) -> Self {
        self.max(Self::splat(floor))
    }

    /// The smaller of the two; NaN if `self` is.
    #[inline(always)]
    fn at_most(self, ceiling: f32) -> Self {
        self.min(Self::splat(ceiling))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.max(self * -1.0)
    }

    /// `self` where `gate` is above 0, and 0 elsewhere.
    #[inline(always)]
    fn where_positive(self, gate: Self) -> Self {
        Self::zero().if_below(gate, self, Self::zero())
    }

    /// The sum of its lanes.
    #[inline(always)]
    fn sum(mut self) -> f32 {
        for _ in 0..Self::LANES.ilog2() {
            let [low, high] = self.zip(self);
            self = low + high;
        }
        self.to_array()[0]
    }

    /// The largest of its lanes.
    #[inline(always)]
    fn largest(mut self) -> f32 {
        for _ in 0..Self::LANES.ilog2() {
            let [low, high] = self.zip(self);
            self = low.max(high);
        }
        self.to_array()[0]
    }

    #[inline(always)]
    fn exp(self) -> Self {
        let (half_power, excess) = exp_parts(self.at_least(LEAST_EXPONENT).at_most(89.0));
        self.if_below(Self::splat(LEAST_EXPONENT), Self::zero(), (excess + 1.0) * half_power * 2.0)
    }

    /// `exp` for a probability or a correlation, which is 0 below 2e-19. Later products of such values would be
    /// subnormal, which a GPU rounds to 0 and some processors take a hundred times as long over.
    #[inline(always)]
    fn exp_or_zero(self) -> Self {
        let (half_power, excess) = exp_parts(self.at_least(NEGLIGIBLE_EXPONENT).at_most(89.0));
        self.if_below(Self::splat(NEGLIGIBLE_EXPONENT), Self::zero(), (excess + 1.0) * half_power * 2.0)
    }

    #[inline(always)]
    fn ln(self) -> Self {
        // A subnormal number has no exponent to read, so it is scaled up first.
        let least_normal = Self::splat(f32::MIN_POSITIVE);
        let x = self.if_below(least_normal, self * EXPONENT_UNIT, self);
        // x = 2^exponent * m, with m near 1. Then ln m = 2 atanh(s), whose series converges quickly.
        let exponent = round(x.bits_as_integer() / EXPONENT_UNIT - 127.0).at_least(-126.0).at_most(127.0);
        let m = x * power_of_two(Self::splat(1.0) - exponent) * 0.5;
        let s = (m - 1.0) / (m + 1.0);
        let ln_m = s * polynomial(s * s, [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0]);
        let finite = self.if_below(least_normal, exponent - 23.0, exponent).mul_add(Self::splat(LN_2), ln_m);
        let positive = self.if_below(Self::splat(f32::INFINITY), finite, self);
        let zero_or_more = self.if_below(Self::splat(f32::from_bits(1)), Self::splat(f32::NEG_INFINITY), positive);
        self.if_below(Self::zero(), Self::splat(f32::NAN), zero_or_more)
    }

    #[inline(always)]
    fn sigmoid(self) -> Self {
        Self::splat(1.0) / ((self.at_least(-80.0) * -1.0).exp() + 1.0)
    }

    /// Through `exp(2x) - 1`, which keeps its precision near 0. In f32 the result is 1 from 10 on.
    #[inline(always)]
    fn tanh(self) -> Self {
        let (half_power, excess) = exp_parts(self.at_least(-10.0).at_most(10.0) * 2.0);
        let power = half_power * 2.0;
        let exp_less_one = excess.mul_add(power, power - 1.0);
        exp_less_one / (exp_less_one + 2.0)
    }

    /// The standard normal distribution function and its density. The first has an absolute error of about 1e-7
    /// (Abramowitz and Stegun, 26.2.17).
    #[inline(always)]
    fn normal_distribution(self) -> [Self; 2] {
        const TAIL: [f32; 5] = [0.319_381_53, -0.356_563_78, 1.781_477_9, -1.821_256, 1.330_274_4];
        let density = (self * self * -0.5).exp_or_zero() * TAU.sqrt().recip();
        let t = Self::splat(1.0) / (self.abs() * 0.231_641_9 + 1.0);
        let tail = density * t * polynomial(t, TAIL);
        [self.if_below(Self::zero(), tail, Self::splat(1.0) - tail), density]
    }

    #[inline(always)]
    fn gelu(self) -> Self {
        self * self.normal_distribution()[0]
    }

    /// GELU to within 1.3e-4, which is far below the rounding of a layer in 8 bits, in less than half of the instructions.
    #[inline(always)]
    fn rough_gelu(self) -> Self {
        // A minimax fit of (normal distribution function - 1/2) / x, as a polynomial in x^2, from -4 to 4.
        const FIT: [f32; 8] = [
            0.398_476_4,
            -0.065_421_01,
            0.009_200_643,
            -9.186_816e-4,
            6.179_161_6e-5,
            -2.610_805_5e-6,
            6.133_842e-8,
            -5.968_664_5e-10,
        ];
        let x = self.at_least(-4.0).at_most(4.0);
        self * x.mul_add(polynomial(x * x, FIT), Self::splat(0.5))
    }

    /// 2 to this power, which must not be above 0. Below -60 it stays level, so that no product of it is subnormal.
    #[inline(always)]
    fn exp2_of_negative(self) -> Self {
        // A least-squares fit from -1/2 to 1/2.
        const FIT: [f32; 6] = [1.0, 0.693_146_9, 0.240_222_38, 0.055_508_93, 0.009_671_708, 0.001_321_867_7];
        let x = self.at_least(-60.0);
        let exponent = round(x);
        power_of_two(exponent) * polynomial(x - exponent, FIT)
    }

    /// The cosine of an angle of up to half a turn either way.
    #[inline(always)]
    fn cos_of_turns(self) -> Self {
        const SINE: [f32; 7] =
            [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0, -1.0 / 39_916_800.0, 1.0 / 6.227_021e9];
        let complement = (Self::splat(0.25) - self.abs()) * TAU;
        complement * polynomial(complement * complement, SINE)
    }
}

impl<V: Vector> Math for V {}

/// `exp(x) = 2 * half_power * (1 + excess)`, where `half_power` is a power of two and `excess` is small.
#[inline(always)]
fn exp_parts<V: Vector>(x: V) -> (V, V) {
    // ln 2 in two parts, the first so short that its product with the exponent is exact.
    const LN_2_HEAD: f32 = 355.0 / 512.0;
    const LN_2_TAIL: f32 = (std::f64::consts::LN_2 - LN_2_HEAD as f64) as f32;
    const TAYLOR: [f32; 7] = [1.0, 1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0, 1.0 / 5040.0];
    let exponent = round(x * LOG2_E);
    let rest = exponent.mul_add(V::splat(-LN_2_TAIL), exponent.mul_add(V::splat(-LN_2_HEAD), x));
    (power_of_two(exponent - 1.0), rest * polynomial(rest, TAYLOR))
}

/// The nearest whole number. Adding 1.5 * 2^23 leaves no bits for a fraction.
#[inline(always)]
fn round<V: Vector>(x: V) -> V {
    x + 1.5 * EXPONENT_UNIT - 1.5 * EXPONENT_UNIT
}

/// For whole exponents from -126 to 127.
#[inline(always)]
fn power_of_two<V: Vector>(exponent: V) -> V {
    exponent.mul_add(V::splat(EXPONENT_UNIT), V::splat(127.0 * EXPONENT_UNIT)).integer_as_bits()
}

/// The coefficients start with the constant.
#[inline(always)]
fn polynomial<V: Vector, const TERMS: usize>(x: V, coefficients: [f32; TERMS]) -> V {
    let mut sum = V::splat(coefficients[TERMS - 1]);
    for term in (0..TERMS - 1).rev() {
        sum = sum.mul_add(x, V::splat(coefficients[term]));
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::Instructions;
    use crate::kernels::simd::vectorised;

    #[inline(always)]
    fn functions_of<V: Vector>(x: f32) -> [f32; 5] {
        let x = V::splat(x);
        [x.exp().largest(), x.ln().largest(), x.tanh().largest(), x.sigmoid().largest(), x.cos_of_turns().largest()]
    }

    #[test]
    fn functions_are_close_over_every_magnitude_and_keep_special_values() {
        let special = [0.0, 1.0, 88.7, 88.8, f32::MAX, f32::INFINITY, f32::NAN];
        let magnitudes = (1..f32::MAX.to_bits()).step_by(100_003).map(f32::from_bits).chain(special);
        for x in magnitudes.flat_map(|x| [x, -x]) {
            let wide = f64::from(x);
            let turn = std::f64::consts::TAU;
            let expected = [wide.exp(), wide.ln(), wide.tanh(), 1.0 / (1.0 + (-wide).exp()), (wide * turn).cos()];
            let floors = [3e-38, 0.0, 1e-44, 2e-35, 3e-7];
            for instructions in Instructions::available() {
                let got = vectorised!(instructions, functions_of(x));
                for index in 0..if x.abs() <= 0.5 { 5 } else { 4 } {
                    let (got, expected) = (got[index], expected[index] as f32);
                    let close = expected.is_finite() && (got - expected).abs() <= 5e-7 * expected.abs() + floors[index];
                    let same = got == expected || (got.is_nan() && expected.is_nan());
                    assert!(close || same, "function {index} of {x:e} on {instructions:?}: {got:e}, not {expected:e}");
                }
            }
        }
    }
}
