//! Near-copies of a recording: the same one louder, in another format or at another rate. Recordings are compared by
//! their fine detail, which those changes leave in place, and which two takes of the same thing do not share.

use super::compared::{Compared, FEWEST_DIFFERENT};
use super::search::{Pair, Sketches, near_pairs};
use crate::Key;
use crate::data::dataset::{Input, Recording, Recordings};
use crate::parallel;

/// A recording is cut into this many runs of steps.
const RUNS: usize = 64;
/// Added to the power of a run of sound, as a share of the whole sound's power, so that faint noise does not count.
const POWER_FLOOR: f32 = 1e-3;
const KEY_BITS: usize = 24;

/// For each recording, how its runs' levels bend, at unit length.
struct Details(Vec<[f32; RUNS]>);

fn details(recording: &Recording, channels: usize, is_sound: bool) -> [f32; RUNS] {
    let audible = &recording.loudness.audible;
    let steps = &recording.values()[audible.start * channels..audible.end * channels];
    let level = |run: usize| {
        let start = run * audible.len() / RUNS;
        let end = ((run + 1) * audible.len() / RUNS).max(start + 1);
        let values = steps[start * channels..end * channels].iter().filter(|value| !value.is_nan());
        let count = (end - start) as f32;
        match is_sound {
            true => (values.map(|sample| sample * sample).sum::<f32>() / count
                + POWER_FLOOR * recording.loudness.power)
                .ln(),
            false => values.sum::<f32>() / count,
        }
    };
    let levels: [f32; RUNS] = std::array::from_fn(level);
    let bends: [f32; RUNS] =
        std::array::from_fn(|run| if run < 2 { 0.0 } else { levels[run] - 2.0 * levels[run - 1] + levels[run - 2] });
    let length = bends.iter().map(|&bend| f64::from(bend).powi(2)).sum::<f64>().sqrt() as f32;
    bends.map(|bend| if length.is_normal() { bend / length } else { 0.0 })
}

impl Sketches for Details {
    const NEAR: f32 = 0.02;
    const SAME: f32 = 0.001;
    const ISOLATION: f32 = 25.0;

    fn len(&self) -> usize {
        self.0.len()
    }

    /// The signs of random projections (SimHash).
    fn key(&self, i: usize, order: usize) -> u64 {
        let is_positive = |bit: usize| {
            let signs = Key(0).at(order).at(bit).0;
            self.0[i]
                .iter()
                .enumerate()
                .map(|(run, bend)| if signs >> run & 1 == 1 { *bend } else { -bend })
                .sum::<f32>()
                > 0.0
        };
        (0..KEY_BITS).fold(0, |key, bit| 2 * key + u64::from(is_positive(bit)))
    }

    fn distance(&self, a: usize, b: usize) -> f32 {
        1.0 - self.0[a].iter().zip(&self.0[b]).map(|(a, b)| a * b).sum::<f32>()
    }
}

impl Compared for Recordings {
    fn near_copies(&self, _: &Input, _: &[usize], _: &[Vec<usize>], different: &[usize]) -> Option<Vec<Pair>> {
        let of_recording = |&i: &usize| details(&self.each[i], self.channels, self.sample_rate.is_some());
        (different.len() >= FEWEST_DIFFERENT).then(|| near_pairs(&Details(parallel::map(different, of_recording)), 1.0))
    }
}
