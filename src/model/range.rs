//! The values that a target can take.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The least and the greatest value that a number can have, where it has one. Written `0,100`, `0,`, `,1` or `none`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TargetRange(pub Option<f64>, pub Option<f64>);

impl TargetRange {
    pub(crate) fn is_unbounded(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn is_sound(self) -> bool {
        let are_finite = [self.0, self.1].into_iter().flatten().all(f64::is_finite);
        are_finite && self.0.zip(self.1).is_none_or(|(least, most)| least < most)
    }

    /// The nearest value in the range.
    pub(crate) fn clamp(self, value: f64) -> f64 {
        value.max(self.0.unwrap_or(f64::MIN)).min(self.1.unwrap_or(f64::MAX))
    }
}

impl FromStr for TargetRange {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case("none") {
            return Ok(Self::default());
        }
        let end = |text: &str| match text.trim().trim_end_matches('%') {
            "" => Some(None),
            number => number.parse().ok().map(Some),
        };
        let range = text.split_once(',').and_then(|(least, most)| Some(Self(end(least)?, end(most)?)));
        range.filter(|range| range.is_sound()).ok_or("expected the least and the greatest value, like 0,100 or 0,")
    }
}
