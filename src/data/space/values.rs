//! The values that one column of a new row may take.

use super::bounds::Bounds;
use super::rounding::tidy;

/// A column without a step is rounded to a power of ten that leaves at least this many values in its range.
const PLACES: f64 = 1e3;
/// On a log scale, it keeps at least this many significant digits.
const SIGNIFICANT_DIGITS: f64 = 3.0;

#[derive(Clone, Debug)]
pub(super) enum Values {
    Between {
        min: f64,
        max: f64,
        step: Option<f64>,
        /// Whether values are drawn evenly over their logarithms. `min` is then positive.
        is_log: bool,
    },
    /// In rising order. For a category they are indices of its levels.
    OneOf(Vec<f64>),
}

impl Values {
    /// The least and the greatest value.
    pub fn ends(&self) -> [f64; 2] {
        match self {
            Self::Between { min, max, .. } => [*min, self.nearest(*max)],
            Self::OneOf(levels) => [levels[0], levels[levels.len() - 1]],
        }
    }

    pub fn varies(&self) -> bool {
        let [least, most] = self.ends();
        least < most
    }

    /// The usual distance between two neighbouring values, or 0 where any value will do.
    pub fn coarseness(&self) -> f64 {
        match self {
            Self::Between { step, .. } if self.varies() => step.unwrap_or(0.0),
            Self::Between { .. } => f64::INFINITY,
            Self::OneOf(levels) if levels.len() == 1 => f64::INFINITY,
            Self::OneOf(levels) => (levels[levels.len() - 1] - levels[0]) / (levels.len() - 1) as f64,
        }
    }

    /// The value that has this `share` of all values below it.
    pub fn at(&self, share: f64) -> f64 {
        match self {
            Self::Between { min, max, is_log: true, .. } => self.nearest(min * (max / min).powf(share)),
            Self::Between { min, step, .. } => {
                let step = step.unwrap_or(0.0);
                self.nearest(min - step / 2.0 + share * (self.ends()[1] - min + step))
            }
            Self::OneOf(levels) => levels[((share * levels.len() as f64) as usize).min(levels.len() - 1)],
        }
    }

    /// The values within the `bounds`, if there are any. A range keeps the limit of a strict bound as its end.
    pub fn within(&self, bounds: Bounds) -> Option<Self> {
        match *self {
            Self::Between { min, max, step, is_log } => {
                let [low, high] = bounds.limits();
                let on_grid = |step: f64| self.nearest(min + step * ((low - min) / step - 1e-9).ceil());
                let min = if low > min { step.map_or(low, on_grid) } else { min };
                let max = max.min(high);
                (low <= min && min <= max).then_some(Self::Between { min, max, step, is_log })
            }
            Self::OneOf(ref levels) => {
                let kept = Vec::from_iter(levels.iter().copied().filter(|&level| bounds.hold(level)));
                (!kept.is_empty()).then_some(Self::OneOf(kept))
            }
        }
    }

    pub fn nearest(&self, value: f64) -> f64 {
        match *self {
            Self::Between { min, max, step, is_log } => {
                let on_grid = match step {
                    _ if min == max => return min,
                    Some(step) => {
                        min + step * ((value - min) / step).round().clamp(0.0, ((max - min) / step + 1e-9).floor())
                    }
                    None if value <= min || value >= max => return value.clamp(min, max),
                    None => {
                        let of_range = ((max - min) / PLACES).log10().floor();
                        let of_value = if is_log { value.log10().floor() + 1.0 - SIGNIFICANT_DIGITS } else { of_range };
                        let place = 10_f64.powf(of_range.min(of_value));
                        (value / place).round() * place
                    }
                };
                tidy(on_grid, if is_log { on_grid } else { min.abs().max(max.abs()) }).clamp(min, max)
            }
            Self::OneOf(ref levels) => {
                let above = levels.partition_point(|&level| level < value).min(levels.len() - 1);
                let below = above.saturating_sub(1);
                levels[if value - levels[below] <= levels[above] - value { below } else { above }]
            }
        }
    }
}
