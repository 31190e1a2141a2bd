//! Changes a sound as another voice or microphone would. The change drifts within a window, so that contrastive learning
//! cannot match two parts of a sound by their timbre alone.

use std::f32::consts::PI;

use rand::RngExt;

use crate::Key;

/// The change is drawn at this many evenly spaced times, and moves in a straight line between them.
const KNOTS: usize = 5;
/// The timbre is a sum of this many cosines along the bands. The first is flat, and so changes the loudness.
const COSINES: usize = 5;
/// The most that the first two cosines add to the logarithm of a band's energy. Later ones add less.
const MOST_LOG_GAIN: f32 = 2.0;
const MOST_PITCH_CHANGE: f32 = 0.1;

#[derive(Clone, Debug)]
pub(super) struct SoundJitter {
    /// At each knot, a number from -1 to 1 for each cosine, and one for the pitch.
    draws: [[f32; COSINES + 1]; KNOTS],
}

impl SoundJitter {
    pub fn draw(key: Key) -> Self {
        let mut rng = key.rng();
        Self { draws: [(); KNOTS].map(|()| [(); COSINES + 1].map(|()| rng.random_range(-1.0..1.0))) }
    }

    /// The draws at a `time` from 0 to 1.
    fn at(&self, time: f32) -> [f32; COSINES + 1] {
        let place = time * (KNOTS - 1) as f32;
        let [before, after] = [place.floor(), place.ceil()].map(|knot| self.draws[knot as usize]);
        std::array::from_fn(|index| before[index] + place.fract() * (after[index] - before[index]))
    }

    /// The factor on every frequency at a `time` from 0 to 1.
    pub fn pitch(&self, time: f32) -> f32 {
        1.0 + MOST_PITCH_CHANGE * self.at(time)[COSINES]
    }

    /// What is added to the logarithm of each band's energy, for each step in turn.
    pub fn log_gains(&self, steps: usize, bands: usize) -> impl Iterator<Item = f32> {
        let cosines = |band: usize| -> [f32; COSINES] {
            let angle = PI * (band as f32 + 0.5) / bands as f32;
            std::array::from_fn(|order| MOST_LOG_GAIN * (angle * order as f32).cos() / order.max(1) as f32)
        };
        let cosines = Vec::from_iter((0..bands).map(cosines));
        (0..steps).flat_map(move |step| {
            let draws = self.at(step as f32 / (steps - 1) as f32);
            Vec::from_iter(cosines.iter().map(|own| own.iter().zip(draws).map(|(cosine, draw)| cosine * draw).sum()))
        })
    }
}
