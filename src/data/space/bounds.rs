//! The numbers that a sum or an outcome must stay between.

use std::fmt;

use super::rounding::tidy;

/// Both ends are allowed, and an open side is infinite. A strict bound is the float next to its limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: f64,
    pub max: f64,
}

impl Bounds {
    pub const ANY: Self = Self { min: f64::NEG_INFINITY, max: f64::INFINITY };

    pub(super) fn exactly(value: f64) -> Self {
        Self { min: value, max: value }
    }

    /// NaN is within no bounds.
    pub fn hold(self, value: f64) -> bool {
        (self.min..=self.max).contains(&value)
    }

    /// The values that both allow.
    pub fn and(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    pub fn are_empty(self) -> bool {
        self.min > self.max
    }

    /// Whether they allow a single value.
    pub fn are_equal(self) -> bool {
        self.min == self.max
    }

    /// The bounds that hold for the negative of a value.
    pub fn negated(self) -> Self {
        Self { min: -self.max, max: -self.min }
    }

    /// The limits as the user wrote them, even where they are strict.
    pub(super) fn limits(self) -> [f64; 2] {
        [self.min, self.max].map(|end| if end.is_finite() { tidy(end, end.abs().max(1e-100)) } else { end })
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.limits() {
            [total, _] if self.are_equal() => write!(f, "{total}"),
            [f64::NEG_INFINITY, max] if self.max == max.next_down() => write!(f, "less than {max}"),
            [f64::NEG_INFINITY, max] => write!(f, "{max} or less"),
            [min, f64::INFINITY] if self.min == min.next_up() => write!(f, "more than {min}"),
            [min, f64::INFINITY] => write!(f, "{min} or more"),
            [min, max] => write!(f, "between {min} and {max}"),
        }
    }
}
