//! Calendar inputs: where in the day, the week and the year a date lies.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

pub(super) const DAY: f64 = 86_400.0;
pub(super) const YEAR: f64 = 365.2425 * DAY;
/// The input for a working day and for a day of the weekend. Over a week it has a mean of about 0 and a variance of 1.
pub(super) const WEEKEND_INPUTS: [f32; 2] = [-0.6, 1.6];
/// Over a shorter span, the season cannot be told from a trend, and would be extrapolated as a curve that the data does
/// not support.
const LEAST_SPAN_FOR_SEASON: f64 = 0.5 * YEAR;

/// One cycle of the calendar.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cycle {
    Hour,
    Weekday,
    Season,
}

impl Cycle {
    /// The cycles that these dates, in seconds since 1970 and ascending, can teach anything about.
    pub fn shown_by(dates: &[f64], needs_whole_year: bool) -> Vec<Self> {
        let (Some(first), Some(last)) = (dates.first(), dates.last()) else { return Vec::new() };
        let varies = |part: fn(f64) -> f64| dates.iter().any(|&date| part(date) != part(*first));
        // Months that are written as their first days fall on all weekdays, which means nothing.
        let has_close_days = dates.windows(2).any(|pair| pair[0] < pair[1] && pair[1] - pair[0] < 27.0 * DAY);
        let least_span = if needs_whole_year { YEAR } else { LEAST_SPAN_FOR_SEASON };
        let shown = [
            (Self::Hour, varies(|date| date.rem_euclid(DAY))),
            (Self::Weekday, last - first >= 7.0 * DAY && has_close_days && varies(weekday)),
            (Self::Season, last - first >= least_span && varies(|date| (date / YEAR * 12.0).round() % 12.0)),
        ];
        shown.into_iter().filter_map(|(cycle, is_shown)| is_shown.then_some(cycle)).collect()
    }

    pub fn width(self) -> usize {
        match self {
            Self::Hour => 4,
            Self::Weekday => 3,
            Self::Season => 2,
        }
    }

    /// Appends the inputs of a date. A missing date gets zeros, the centre of each circle.
    pub fn apply(self, date: f64, inputs: &mut Vec<f32>) {
        if date.is_nan() {
            return inputs.resize(inputs.len() + self.width(), 0.0);
        }
        // On a circle, the end of a cycle lies next to its start. This radius gives each input a variance of 1.
        let circle = |turns: f64| <[f64; 2]>::from((TAU * turns).sin_cos()).map(|it| (it * 2f64.sqrt()) as f32);
        match self {
            // Many things peak twice a day.
            Self::Hour => inputs.extend([circle(date / DAY), circle(2.0 * date / DAY)].as_flattened()),
            Self::Weekday => {
                inputs.push(WEEKEND_INPUTS[usize::from(weekday(date) >= 5.0)]);
                inputs.extend(circle(weekday(date) / 7.0));
            }
            Self::Season => inputs.extend(circle(date / YEAR)),
        }
    }
}

/// From 0 for Monday. The first day of 1970 was a Thursday.
fn weekday(date: f64) -> f64 {
    ((date / DAY).floor() + 3.0).rem_euclid(7.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 2024-01-06, a Saturday.
    const SATURDAY: f64 = 19_728.0 * DAY;

    #[test]
    fn only_the_cycles_that_the_dates_vary_in_become_inputs() {
        let every = |step: f64, count: u32| {
            Cycle::shown_by(&Vec::from_iter((0..count).map(|i| SATURDAY + step * f64::from(i))), false)
        };
        assert_eq!(every(DAY / 24.0, 48), [Cycle::Hour]);
        assert_eq!(every(DAY, 100), [Cycle::Weekday]);
        assert_eq!(every(7.0 * DAY, 60), [Cycle::Season]);
        assert_eq!(every(30.0 * DAY, 24), [Cycle::Season]);
    }

    #[test]
    fn saturday_and_sunday_are_the_weekend() {
        let is_weekend = |day: i32| {
            let mut inputs = Vec::new();
            Cycle::Weekday.apply(SATURDAY + (f64::from(day) + 0.9) * DAY, &mut inputs);
            inputs[0] > 0.0
        };
        assert_eq!([-1, 0, 1, 2].map(is_weekend), [false, true, true, false]);
    }
}
