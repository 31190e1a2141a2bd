//! From rows with gaps, at uneven times, to a series at even steps.

use crate::data::dataset::Recording;

/// A pause counts as this many steps at most, so that one stray time cannot make a series huge.
const LONGEST_PAUSE: f64 = 25.0;
/// Steps are even if none is further than this share from their median.
const ROUNDING: f64 = 0.02;
/// Steps that are over this many times longer or shorter than the model's are taken to be written in another unit.
const MOST_RATE_CHANGE: f64 = 20.0;
/// Values are held to this size, so that their squares stay finite.
const LARGEST: f64 = 1e18;

/// When the rows were measured.
#[derive(Clone, Copy)]
pub struct Clock<'a> {
    /// They never fall.
    pub times: &'a [f64],
    /// The time from one step of the result to the next. By default it is the usual time between the rows.
    pub step: Option<f64>,
}

/// `value` gives a channel's value in one of these `rows`, or NaN.
/// Blank rows at either end are padding, and other blanks are filled in along a straight line.
pub fn series(rows: usize, channels: usize, value: impl Fn(usize, usize) -> f64, clock: Option<Clock>) -> Recording {
    let has_value = |&row: &usize| (0..channels).any(|channel| !value(row, channel).is_nan());
    let Some((first, last)) = (0..rows).find(has_value).zip((0..rows).rfind(has_value)) else {
        return Recording::of_series(vec![f32::NAN; channels], channels);
    };
    let places = clock.and_then(|Clock { times, step }| uneven_places(&times[first..=last], step));
    let place_of = |row: usize| places.as_ref().map_or((row - first) as f64, |places| places[row - first]);
    let mut steps = vec![f32::NAN; (place_of(last).round() as usize + 1) * channels];
    for channel in 0..channels {
        let known = (first..=last).map(|row| (place_of(row), value(row, channel).clamp(-LARGEST, LARGEST)));
        let mut known = known.filter(|(_, value)| !value.is_nan()).peekable();
        let Some(mut before) = known.next() else { continue };
        for (step, own) in steps[channel..].iter_mut().step_by(channels).enumerate() {
            let place = step as f64;
            while let Some(passed) = known.next_if(|&(other, _)| other <= place) {
                before = passed;
            }
            let after = known.peek().filter(|_| before.0 < place);
            let change = after.map_or(0.0, |after| (after.1 - before.1) * (place - before.0) / (after.0 - before.0));
            *own = (before.1 + change) as f32;
        }
    }
    Recording::of_series(steps, channels)
}

/// The time from each row to the next. A clock that is coarser than the steps gives several rows one time. They share
/// the way to the next time, so the rows of the last time have no entry.
fn gaps(times: &[f64]) -> Vec<f64> {
    let runs = Vec::from_iter(times.chunk_by(|a, b| a == b));
    let of_run = |pair: &[&[f64]]| std::iter::repeat_n((pair[1][0] - pair[0][0]) / pair[0].len() as f64, pair[0].len());
    runs.windows(2).flat_map(of_run).collect()
}

/// The median time between rows whose `times` never fall.
pub fn usual_step(times: &[f64]) -> Option<f64> {
    let mut gaps = gaps(times);
    gaps.sort_by(f64::total_cmp);
    gaps.get(gaps.len().saturating_sub(1) / 2).copied().filter(|usual| usual.is_normal())
}

/// Where each time lies, counted in steps from the first. `None` if the rows are already one step apart.
fn uneven_places(times: &[f64], step: Option<f64>) -> Option<Vec<f64>> {
    let runs = Vec::from_iter(times.chunk_by(|a, b| a == b));
    let mut gaps = gaps(times);
    let usual = usual_step(times)?;
    let step = step.filter(|step| (step / usual).ln().abs() <= MOST_RATE_CHANGE.ln()).unwrap_or(usual);
    // The first and the last time may have only a part of their rows.
    gaps[..runs[0].len()]
        .iter_mut()
        .filter(|_| runs.get(1).is_some_and(|next| next.len() > 1))
        .for_each(|gap| *gap = usual);
    gaps.resize(times.len() - 1, usual);
    let mut places = vec![0.0];
    gaps.iter().for_each(|gap| places.push(places[places.len() - 1] + gap.min(LONGEST_PAUSE * usual) / step));
    gaps.iter().any(|gap| (gap / step - 1.0).abs() > ROUNDING).then_some(places)
}

#[cfg(test)]
mod tests {
    use super::*;

    const GAP: f64 = f64::NAN;

    fn even(values: &[f64], times: Option<&[f64]>) -> Vec<f32> {
        series(values.len(), 1, |row, _| values[row], times.map(|times| Clock { times, step: None })).values().into()
    }

    #[test]
    fn gaps_are_filled_and_padding_is_dropped() {
        assert_eq!(even(&[GAP, 1.0, GAP, GAP, 4.0, GAP], None), [1.0, 2.0, 3.0, 4.0]);
        let late = series(3, 2, |row, channel| [[1.0, GAP], [2.0, 7.0], [3.0, GAP]][row][channel], None);
        assert_eq!(late.values(), [1.0, 7.0, 2.0, 7.0, 3.0, 7.0]);
    }

    #[test]
    fn uneven_times_become_even_steps() {
        assert_eq!(even(&[0.0, 1.0, 2.0, 5.0], Some(&[10.0, 10.5, 11.0, 12.5])), [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]);
        assert_eq!(even(&[1.0, 2.0, 3.0, 4.0], Some(&[0.0, 1.0, 2.0, 1e15])).len(), 28);
    }

    #[test]
    fn rounded_times_change_nothing() {
        let values = [3.0, 1.0, 4.0, 1.0, 5.0, 9.0];
        for times in [[0.0, 0.333, 0.667, 1.0, 1.333, 1.667], [7.0, 8.0, 8.0, 9.0, 9.0, 10.0], [5.0; 6]] {
            assert_eq!(even(&values, Some(&times)), values.map(|value| value as f32), "{times:?}");
        }
    }
}
