//! Changes a sound as another voice or microphone would. Each part of a window gets its own change, so that contrastive
//! learning cannot match two parts by their timbre alone.

use std::f32::consts::PI;

use rand::RngExt;

use crate::Key;

/// The timbre is a sum of this many cosines along the bands. The first is flat, and so changes the loudness.
const COSINES: usize = 5;
/// The most that the first two cosines add to the logarithm of a band's energy. Later ones add less.
const MOST_LOG_GAIN: f32 = 2.0;
const MOST_PITCH_CHANGE: f32 = 0.1;

#[derive(Clone, Debug)]
pub(super) struct SoundJitter {
    /// The factor on every frequency.
    pub pitch: f32,
    cosine_weights: [f32; COSINES],
}

impl SoundJitter {
    pub fn draw(key: Key) -> Self {
        let mut rng = key.rng();
        let mut up_to = |most: f32| rng.random_range(-most..most);
        let pitch = 1.0 + up_to(MOST_PITCH_CHANGE);
        Self { pitch, cosine_weights: std::array::from_fn(|order| up_to(MOST_LOG_GAIN / order.max(1) as f32)) }
    }

    /// What is added to the logarithm of each band's energy.
    pub fn log_gains(&self, bands: usize) -> Vec<f32> {
        let of_band = |band: usize| {
            let angle = PI * (band as f32 + 0.5) / bands as f32;
            self.cosine_weights.iter().zip(0..).map(|(weight, order)| weight * (angle * order as f32).cos()).sum()
        };
        (0..bands).map(of_band).collect()
    }
}
