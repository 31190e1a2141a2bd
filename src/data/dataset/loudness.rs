//! How loud a sound is, and where its silence ends.

use std::ops::Range;

/// Power is measured in blocks of a hundredth of a second.
const BLOCKS_A_SECOND: u32 = 100;
/// One block in this many is louder than a sound's `power`, so that a click does not set it.
const BLOCKS_PER_LOUDER: usize = 20;
/// The `power` of a short call amid digital silence is at least this share of its loudest block's.
const LEAST_SHARE_OF_LOUDEST: f32 = 1e-4;
/// A block is audible within 30 dB of the `power`. On spoken digits, leaving out the rest takes a third off the errors.
const AUDIBLE_SHARE: f32 = 1e-3;
/// About the power of the least step of a 16-bit sample.
const SILENT_POWER: f32 = 1e-9;

#[derive(Clone, Debug)]
pub(crate) struct Loudness {
    /// The steps from the first audible one to the last.
    pub audible: Range<usize>,
    /// The variance of the samples where the sound is loud. It is 0 for silence.
    pub power: f32,
}

impl Loudness {
    pub fn of(samples: &[f32], rate: u32) -> Self {
        let block = (rate / BLOCKS_A_SECOND).max(2) as usize;
        let powers = Vec::from_iter(samples.chunks(block).map(variance));
        let mut sorted = powers.clone();
        sorted.sort_unstable_by(|a, b| b.total_cmp(a));
        let Some(&loudest) = sorted.first().filter(|&&loudest| loudest > SILENT_POWER) else {
            return Self { audible: 0..samples.len(), power: 0.0 };
        };
        let power = sorted[sorted.len() / BLOCKS_PER_LOUDER].max(LEAST_SHARE_OF_LOUDEST * loudest);
        let is_audible = |&own: &f32| own > AUDIBLE_SHARE * power;
        let first = powers.iter().position(is_audible).unwrap_or(0);
        let last = powers.iter().rposition(is_audible).unwrap_or(first);
        Self { audible: first * block..samples.len().min((last + 1) * block), power }
    }
}

fn variance(samples: &[f32]) -> f32 {
    let mean = samples.iter().sum::<f32>() / samples.len() as f32;
    samples.iter().map(|sample| (sample - mean).powi(2)).sum::<f32>() / samples.len() as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tone_is_found_amid_hiss_even_after_a_click_and_a_constant_is_silent() {
        let sample = |i: usize| if (800..4800).contains(&i) { 0.01 } else { 1e-5 } * [1.0, -1.0][i % 2];
        let mut samples = Vec::from_iter((0..8000).map(sample));
        samples[900] = 1.0;
        let Loudness { audible, power } = Loudness::of(&samples, 8000);
        assert!(audible == (800..4800) && (power - 1e-4).abs() < 1e-8, "{audible:?} {power}");
        assert_eq!(Loudness::of(&[0.5; 8000], 8000).power, 0.0);
    }
}
