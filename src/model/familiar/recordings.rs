//! Unfamiliar recordings. Their features are blind to much that shows a wrong unit, rate or sensor, so a model also knows
//! the range of a few plain statistics.

use serde::{Deserialize, Serialize};

use super::{Caution, KnownFeatures};
use crate::data::{Input, Recording, Recordings, mean_and_std, quote};
use crate::parallel;

/// A statistic may lie outside its training range by this many lengths of the range.
const MARGIN: f64 = 0.5;
/// A spread or a roughness may always be this many times larger or smaller than in training.
const LEAST_FACTOR: f64 = 2.0;
/// The statistics come from at most this many pairs of neighbouring steps.
const MOST_STEPS: usize = 50_000;
const NAMES: [&str; 3] = ["level", "spread", "roughness"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KnownRecordings {
    pub features: Option<KnownFeatures>,
    channels: Vec<KnownChannel>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct KnownChannel {
    /// The familiar range of each statistic, if any training recording had a value of it.
    ranges: [Option<[f64; 2]>; 3],
    may_be_blank: bool,
}

/// A channel's mean, the logarithm of its standard deviation, and that of its changes' size relative to the latter. The
/// mean is NaN for a blank channel, and the logarithms are not finite for a constant one.
fn statistics(recording: &Recording, channels: usize, channel: usize) -> [f64; 3] {
    let steps = recording.loudness.audible.clone();
    let value = |step: usize| f64::from(recording.values()[step * channels + channel]);
    let sampled = Vec::from_iter(steps.clone().step_by((steps.len() / MOST_STEPS) | 1));
    let values = Vec::from_iter(sampled.iter().map(|&step| value(step)));
    let (mean, _) = mean_and_std(&values);
    let size = |squares: f64| (squares / values.len() as f64).sqrt().ln();
    let spread = size(values.iter().map(|value| (value - mean).powi(2)).sum());
    let changes = size(sampled.iter().skip(1).map(|&step| (value(step) - value(step - 1)).powi(2)).sum());
    [mean, spread, changes - spread]
}

impl KnownChannel {
    fn fit(each: &[[f64; 3]], is_sound: bool) -> Self {
        let ends = |index: usize| {
            let values = each.iter().map(|own| own[index]).filter(|value| value.is_finite());
            Some([values.clone().reduce(f64::min)?, values.reduce(f64::max)?])
        };
        let least_margins = [ends(1).map_or(0.0, |[_, widest]| widest.exp()), LEAST_FACTOR.ln(), LEAST_FACTOR.ln()];
        let range = |index: usize| {
            // The level and the spread of a sound only tell how it was recorded.
            let [low, high] = ends(index).filter(|_| !is_sound || NAMES[index] == "roughness")?;
            let margin = least_margins[index].max(MARGIN * (high - low));
            Some([low - margin, high + margin])
        };
        Self { ranges: std::array::from_fn(range), may_be_blank: each.iter().any(|own| own[0].is_nan()) }
    }

    fn doubt(&self, own: [f64; 3], subject: impl Fn() -> String) -> Option<Caution> {
        if own[0].is_nan() {
            return (!self.may_be_blank).then(|| Caution::new(format!("{} is blank", subject()), ""));
        }
        let is_outside = |&index: &usize| {
            own[index].is_finite() && self.ranges[index].is_some_and(|[low, high]| !(low..=high).contains(&own[index]))
        };
        let name = NAMES[(0..NAMES.len()).find(is_outside)?];
        Some(Caution::new(format!("the {name} of {} is far from that of training", subject()), ""))
    }
}

impl KnownRecordings {
    pub fn fit(recordings: &Recordings, features: Option<KnownFeatures>) -> Self {
        let of_channel = |channel: usize| {
            let each = parallel::map(&recordings.each, |own| statistics(own, recordings.channels, channel));
            KnownChannel::fit(&each, recordings.sample_rate.is_some())
        };
        Self { features, channels: (0..recordings.channels).map(of_channel).collect() }
    }

    /// The caution of a `recording` that has the channels of the model's `input`, by its statistics alone.
    pub fn caution(&self, recording: &Recording, channels: usize, input: &Input) -> Option<Caution> {
        self.channels.iter().zip(0..channels).find_map(|(known, channel)| {
            let name = input.series_columns().and_then(|columns| columns.channels.get(channel));
            let subject = || name.map_or("the sound".into(), |column| format!("the channel {}", quote(&column.name)));
            known.doubt(statistics(recording, channels, channel), subject)
        })
    }
}
