//! From recordings of any length to windows of a fixed number of steps, which is what their encoders read.
//!
//! A recording of about the usual length is stretched to fill one window. A much longer one is cut into several, and its
//! features are the mean of theirs. The steps of a sound are the frames of its spectrogram.

use std::ops::Range;

use rand::RngExt;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::sound_jitter::SoundJitter;
use super::{Augment, Augmentation, mel};
use crate::autograd::Tensor;
use crate::data::{Recording, Recordings, mean_and_std};
use crate::gpu::Gpu;
use crate::parallel;
use crate::{Error, Result};

const FEWEST_STEPS: usize = 16;
const MOST_SERIES_STEPS: usize = 2048;
/// A window of a series with many channels has fewer steps, so that it has at most this many values.
const MOST_SERIES_VALUES: usize = 1 << 17;
const MOST_SOUND_STEPS: usize = 512;
/// A recording is squeezed into one window if it is at most this many times the usual length.
const MOST_SQUEEZE: usize = 4;
/// The statistics of a channel come from about this many of its values.
const SAMPLED_VALUES: usize = 50_000;
/// A standardised value is held to this size, so that no wild value overflows.
const FURTHEST: f32 = 1e4;

/// Frames of 25 ms, which start 10 ms apart in a sound of the usual length.
const FRAMES_A_SECOND: usize = 100;
const FRAME_SECONDS: f64 = 0.025;
const BANDS: usize = 32;
/// The bands end at this share of the rate, below where converting a rate begins to dampen a sound.
const HIGHEST_SHARE: f64 = 0.45;
/// A band's energy counts as at least this share of the sound's power. Lossy formats differ in what lies below.
const LEAST_ENERGY: f32 = 2e-5;
/// About the mean and the standard deviation of the logarithm of that share.
const USUAL_LOG_ENERGY: f32 = -6.5;
const LOG_ENERGY_SPREAD: f32 = 3.0;

/// How recordings become windows. It is fitted on the training examples, and saved with the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Framing {
    /// The steps of a window.
    pub(crate) steps: usize,
    /// A window is cut into this many parts, which overlap by half. An encoder gets the steps of each part in turn.
    pub(crate) parts: usize,
    /// A recording with more than `longest` steps or samples is cut into windows of `window_len`.
    longest: usize,
    window_len: usize,
    values: Values,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Values {
    /// The mean and the standard deviation of each channel.
    Series(Vec<[f32; 2]>),
    /// Energies are relative to this `power`, or without it to each sound's own, so that loudness makes no difference.
    Sounds { sample_rate: u32, power: Option<f32> },
}

/// Some consecutive steps of one of the recordings.
#[derive(Clone, Debug)]
pub(crate) struct Window {
    pub recording: usize,
    steps: Range<usize>,
    /// One for each part, or none at all.
    jitters: Vec<SoundJitter>,
}

impl Framing {
    pub(crate) fn fit(recordings: &Recordings) -> Self {
        let (values, step_len, most_steps) = match recordings.sample_rate {
            Some(sample_rate) => {
                (Values::Sounds { sample_rate, power: None }, sample_rate as usize / FRAMES_A_SECOND, MOST_SOUND_STEPS)
            }
            None => {
                let most_steps = MOST_SERIES_STEPS.min(MOST_SERIES_VALUES / recordings.channels.max(1));
                (Values::Series(channel_statistics(recordings)), 1, most_steps)
            }
        };
        let usual = recordings.usual_len();
        let window_len = usual.min(most_steps * step_len);
        // Squeezing would change the pitch of a signal that goes on for many windows.
        let longest =
            if usual > window_len { window_len } else { MOST_SQUEEZE * window_len.max(FEWEST_STEPS * step_len) };
        Self { steps: (window_len / step_len).max(FEWEST_STEPS), parts: 1, longest, window_len, values }
    }

    /// With at most this many steps. A series then fills one window however long it is, which keeps its slow changes.
    pub(crate) fn coarse(self, most_steps: usize) -> Self {
        let longest = if let Values::Series(_) = self.values { usize::MAX } else { self.longest };
        Self { steps: self.steps.min(most_steps), longest, ..self }
    }

    /// With a louder sound giving larger values.
    pub(crate) fn keeping_loudness(mut self, recordings: &Recordings) -> Self {
        if let Values::Sounds { power, .. } = &mut self.values {
            let mut powers = Vec::from_iter(recordings.each.iter().map(|recording| recording.loudness.power));
            powers.sort_by(f32::total_cmp);
            *power = powers.get(powers.len() / 2).copied();
        }
        self
    }

    /// Cuts each window into `parts`. Its steps are rounded up, so that all parts are equally long.
    pub(crate) fn in_parts(self, parts: usize) -> Self {
        Self { steps: self.steps.next_multiple_of(parts + 1), parts, ..self }
    }

    /// The steps of one part.
    pub(crate) fn part_len(&self) -> usize {
        self.steps.saturating_mul(2) / self.parts.saturating_add(1)
    }

    /// The rows that an encoder gets for a window.
    pub(crate) fn rows(&self) -> usize {
        self.parts * self.part_len()
    }

    /// The step of the window that each of those rows holds.
    fn steps_of_rows(&self) -> impl Iterator<Item = usize> {
        let len = self.part_len();
        (0..self.parts).flat_map(move |part| part * len / 2..part * len / 2 + len)
    }

    /// The values of a step.
    pub(crate) fn channels(&self) -> usize {
        if let Values::Series(channels) = &self.values { channels.len() } else { BANDS }
    }

    /// The most values that a window has at once, on its way to an encoder.
    pub(crate) fn widest(&self) -> usize {
        let width = if let Values::Sounds { sample_rate, .. } = self.values { frame_len(sample_rate) } else { 0 };
        self.rows().saturating_mul(width.max(self.channels()))
    }

    /// Refuses recordings of another kind, and sizes that a damaged model may have.
    pub(crate) fn require_suited(&self, recordings: &Recordings) -> Result<()> {
        let is_of_its_kind = match &self.values {
            Values::Series(channels) => recordings.sample_rate.is_none() && recordings.channels == channels.len(),
            &Values::Sounds { sample_rate, .. } => recordings.sample_rate == Some(sample_rate) && sample_rate >= 1000,
        };
        let has_sizes = (1..self.steps).contains(&self.parts)
            && self.channels() > 0
            && (1..=self.longest).contains(&self.window_len);
        let problem = "these recordings do not have the channels or the rate that the model was trained on";
        if is_of_its_kind && has_sizes { Ok(()) } else { Err(Error::input(problem)) }
    }

    /// The windows of one recording. They are of one length, and overlap just enough to cover it evenly.
    pub(crate) fn windows(
        &self,
        recordings: &Recordings,
        recording: usize,
    ) -> impl ExactSizeIterator<Item = Window> + use<> {
        let audible = recordings.each[recording].loudness.audible.clone();
        let len = if audible.len() > self.longest { self.window_len } else { audible.len() };
        let count = audible.len().div_ceil(len.max(1));
        (0..count).map(move |index| {
            let start = audible.start + index * (audible.len() - len) / (count - 1).max(1);
            Window { recording, steps: start..start + len, jitters: Vec::new() }
        })
    }

    /// One window of a recording for a step of training. `index` is the recording's place in its batch.
    pub(crate) fn draw(&self, recordings: &Recordings, recording: usize, views: Augmentation, index: usize) -> Window {
        let mut rng = views.key_at(index).rng();
        let audible = &recordings.each[recording].loudness.audible;
        let len = if audible.len() > self.longest { self.window_len } else { audible.len() };
        let start = rng.random_range(audible.start..=audible.end - len);
        let most_cut = match views.strength {
            Augment::None => 0,
            Augment::Jitter | Augment::Weak => len / 8,
            Augment::Strong => len / 4,
        };
        let [before, after] = [(); 2].map(|()| rng.random_range(0..=most_cut));
        let has_jitter =
            recordings.sample_rate.is_some() && matches!(views.strength, Augment::Jitter | Augment::Strong);
        let parts = (0..self.parts).filter(|_| has_jitter);
        let jitters = parts.map(|part| SoundJitter::draw(views.key_at(index).named("jitter").at(part))).collect();
        Window { recording, steps: start + before..start + len - after, jitters }
    }

    /// `[windows, rows, channels]`, of about unit size.
    pub(crate) fn frames(&self, gpu: &Gpu, recordings: &Recordings, windows: &[Window]) -> Result<Tensor> {
        let shape = [windows.len(), self.rows(), self.channels()];
        let mut values = vec![0.0; windows.len() * self.widest()];
        // Small windows are not worth another thread's waking.
        let each = values.par_chunks_mut(self.widest()).zip(windows).with_min_len((1 << 18) / self.widest() + 1);
        match &self.values {
            Values::Series(statistics) => {
                each.for_each(|(own, it)| {
                    self.stretch(&recordings.each[it.recording], it.steps.clone(), statistics, own)
                });
                Tensor::new(gpu, &values, &shape)
            }
            &Values::Sounds { sample_rate, power } => {
                let len = frame_len(sample_rate);
                each.for_each(|(own, it)| self.cut_frames(&recordings.each[it.recording], it, power, own));
                // The lowest bin is left out, as an offset of the samples leaks into it.
                let ends = [1.0 / FRAME_SECONDS, HIGHEST_SHARE * f64::from(sample_rate)];
                // Under Hann's window, the bins of a frame then add up to its power.
                let bands = mel::bands(BANDS, ends, FRAME_SECONDS, 16.0 / (3 * len * len) as f64);
                let frames = Tensor::new(gpu, &values, &[windows.len() * self.rows(), len])?;
                let mut logs = frames.spectrogram(&bands, LEAST_ENERGY)?;
                let jitters = windows.iter().flat_map(|window| &window.jitters);
                let gains = Vec::from_iter(jitters.flat_map(|jitter| jitter.log_gains(BANDS).repeat(self.part_len())));
                if !gains.is_empty() {
                    logs = logs.add(&Tensor::new(gpu, &gains, logs.shape())?)?;
                }
                logs.affine(LOG_ENERGY_SPREAD.recip(), -USUAL_LOG_ENERGY / LOG_ENERGY_SPREAD)?.reshape(&shape)
            }
        }
    }

    /// Fills a window with these `steps` of a series, standardised. Where several steps fall on one, it takes their mean.
    fn stretch(&self, recording: &Recording, steps: Range<usize>, statistics: &[[f32; 2]], window: &mut [f32]) {
        let channels = statistics.len();
        let source = &recording.values()[steps.start * channels..steps.end * channels];
        let count = self.steps;
        for (step, own) in self.steps_of_rows().zip(window.chunks_mut(channels)) {
            let place = (step * (steps.len() - 1)) as f64 / (count - 1) as f64;
            let covered = step * steps.len() / count..(step + 1) * steps.len() / count;
            for (channel, (value, [mean, std])) in own.iter_mut().zip(statistics).enumerate() {
                let at = |step: usize| (source[step * channels + channel] - mean) / std;
                *value = match steps.len() >= 2 * count {
                    true => covered.clone().map(at).sum::<f32>() / covered.len() as f32,
                    false => {
                        at(place as usize) + place.fract() as f32 * (at(place.ceil() as usize) - at(place as usize))
                    }
                };
                // A channel that the recording lacks counts as its mean.
                *value = if value.is_nan() { 0.0 } else { value.clamp(-FURTHEST, FURTHEST) };
            }
        }
    }

    /// Fills `frames` with the samples of each frame of a `window` of a sound.
    fn cut_frames(&self, recording: &Recording, window: &Window, power: Option<f32>, frames: &mut [f32]) {
        let gain = power.unwrap_or(recording.loudness.power).max(1e-12).sqrt().recip();
        let source = &recording.values()[window.steps.clone()];
        let len = frames.len() / self.rows();
        for (row, (step, frame)) in self.steps_of_rows().zip(frames.chunks_mut(len)).enumerate() {
            let rest = &source[step * source.len().saturating_sub(len) / (self.steps - 1)..];
            let Some(jitter) = window.jitters.get(row / self.part_len()) else {
                frame.iter_mut().zip(rest).for_each(|(own, sample)| *own = gain * sample);
                continue;
            };
            // Reading the samples faster raises the pitch.
            for (index, own) in frame.iter_mut().enumerate() {
                let place = jitter.pitch * index as f32;
                let whole = place as i32;
                let Some(&[before, after]) = rest.get(whole as usize..whole as usize + 2) else { break };
                *own = gain * (before + (place - whole as f32) * (after - before));
            }
        }
    }
}

fn frame_len(sample_rate: u32) -> usize {
    (f64::from(sample_rate) * FRAME_SECONDS).round() as usize
}

fn channel_statistics(Recordings { channels, each, .. }: &Recordings) -> Vec<[f32; 2]> {
    let sample = Vec::from_iter(each.iter().step_by(each.len().div_ceil(SAMPLED_VALUES / 100).max(1)));
    let of_channel = |channel: usize| {
        let mut values = Vec::new();
        for recording in &sample {
            // An odd stride cannot stay in step with a period of two or four.
            let stride = (recording.values().len() / channels * sample.len() / SAMPLED_VALUES) | 1;
            let own = recording.values()[channel..].iter().step_by(channels * stride);
            values.extend(own.filter(|value| !value.is_nan()).map(|&value| f64::from(value)));
        }
        let (mean, std) = if values.is_empty() { (0.0, 1.0) } else { mean_and_std(&values) };
        [mean as f32, (std as f32).max(f32::MIN_POSITIVE)]
    };
    parallel::map_indices(*channels, of_channel)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ramps(lens: &[usize]) -> Recordings {
        let ramp =
            |&len: &usize| Recording::of_series((0..len).map(|step| step as f32 / (len - 1) as f32).collect(), 1);
        Recordings::of_series(1, lens.iter().map(ramp).collect())
    }

    #[test]
    fn one_shape_gives_one_window_at_any_speed_and_a_far_longer_recording_is_covered_by_several() -> Result<()> {
        let recordings = &ramps(&[20, 30, 30, 50, 200]);
        let framing = Framing::fit(recordings);
        let windows = Vec::from_iter((0..4).flat_map(|recording| framing.windows(recordings, recording)));
        let frames = framing.frames(&Gpu::for_native_tests(), recordings, &windows)?.to_vec()?;
        assert!(frames.len() == 4 * 30 && frames[0] < -1.0 && frames[29] > 1.0);
        assert!(frames.iter().enumerate().all(|(i, value)| (value - frames[i % 30]).abs() < 1e-5));

        let starts = Vec::from_iter(framing.windows(recordings, 4).map(|window| window.steps.start));
        assert_eq!(starts, [0, 28, 56, 85, 113, 141, 170]);
        assert_eq!(framing.coarse(16).windows(recordings, 4).len(), 1);
        Ok(())
    }

    #[test]
    fn a_tone_lights_the_band_of_its_pitch_and_loudness_counts_only_on_request() -> Result<()> {
        let tone = |(hertz, gain): (f32, f32)| {
            let samples =
                Vec::from_iter((0..4000).map(|i| gain * (std::f32::consts::TAU * hertz * i as f32 / 8000.0).sin()));
            Recording::of_sound(std::sync::Arc::new(samples), 8000)
        };
        let sounds = &Recordings::of_sounds(8000, [(1000.0, 1.0), (1000.0, 0.01), (3000.0, 1.0)].map(tone).into());
        let peaks = |framing: Framing| {
            let windows = Vec::from_iter((0..3).flat_map(|recording| framing.windows(sounds, recording)));
            let frames = framing.frames(&Gpu::for_native_tests(), sounds, &windows)?.to_vec()?;
            let peak = |window: &[f32]| window[..BANDS].iter().copied().enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
            Ok::<_, Error>(Vec::from_iter(frames.chunks(framing.steps * BANDS).filter_map(peak)))
        };
        let [loud, quiet, high] = peaks(Framing::fit(sounds))?[..] else { panic!() };
        assert!((loud.0, quiet.0, high.0) == (15, 15, 29) && (loud.1 - quiet.1).abs() < 1e-3, "{loud:?} {high:?}");
        let kept = peaks(Framing::fit(sounds).keeping_loudness(sounds))?;
        assert!((kept[0].1 - kept[1].1 - 1e4f32.ln() / LOG_ENERGY_SPREAD).abs() < 1e-3);
        Ok(())
    }
}
