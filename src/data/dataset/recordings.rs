//! Series and sounds, in memory. Both are values that follow each other at even steps in time.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::field::{Content, Field};
use super::loudness::Loudness;
use super::schema::{Input, SeriesColumns, numbered_columns};
use super::signal::Signal;
use crate::data::io::{Shared, Spool, limits};
use crate::{Error, Result};

/// Series that have the same channels, or sounds that have the same rate. They may differ in length.
#[derive(Clone, Debug, Default)]
pub struct Recordings {
    /// A sound has one channel.
    pub(crate) channels: usize,
    /// The samples in a second, if they are sounds.
    pub(crate) sample_rate: Option<u32>,
    pub(crate) each: Vec<Recording>,
}

/// One series or sound. It has at least one step. Clones share the values.
#[derive(Clone)]
pub(crate) struct Recording {
    store: Shared<f32>,
    range: Range<usize>,
    hash: u64,
    /// All of a series counts as audible.
    pub loudness: Loudness,
}

impl Recording {
    /// `steps` holds the channels of each step in turn. A channel that the recording lacks is NaN throughout.
    pub fn of_series(steps: Vec<f32>, channels: usize) -> Self {
        let loudness = Loudness { audible: 0..steps.len() / channels, power: 1.0 };
        Self::new(Arc::new(steps), loudness)
    }

    pub fn of_sound(samples: Shared<f32>, rate: u32) -> Self {
        let loudness = Loudness::of(&samples, rate);
        Self::new(samples, loudness)
    }

    fn new(store: Shared<f32>, loudness: Loudness) -> Self {
        Self { range: 0..store.len(), hash: xxh3_64(bytemuck::cast_slice(&store)), store, loudness }
    }

    pub fn hash(&self) -> u64 {
        self.hash
    }

    pub fn values(&self) -> &[f32] {
        &self.store[self.range.clone()]
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Recording({} values)", self.range.len())
    }
}

/// Moves many recordings into one store, so that together they take little memory.
pub(in crate::data) struct RecordingStore {
    values: Spool<f32>,
    each: Vec<(Range<usize>, u64, Loudness)>,
}

impl RecordingStore {
    pub fn new() -> Self {
        Self { values: Spool::new(), each: Vec::new() }
    }

    pub fn push(&mut self, recording: &Recording) -> Result<()> {
        let start = self.each.last().map_or(0, |(range, ..)| range.end);
        self.each.push((start..start + recording.range.len(), recording.hash, recording.loudness.clone()));
        self.values.extend(recording.values())
    }

    pub fn finish(self) -> Result<Vec<Recording>> {
        let store = self.values.finish()?;
        let recording = |(range, hash, loudness)| Recording { store: store.clone(), range, hash, loudness };
        Ok(self.each.into_iter().map(recording).collect())
    }
}

impl Recordings {
    pub(crate) fn of_series(channels: usize, each: Vec<Recording>) -> Self {
        Self { channels, sample_rate: None, each }
    }

    pub(crate) fn of_sounds(rate: u32, each: Vec<Recording>) -> Self {
        Self { channels: 1, sample_rate: Some(rate), each }
    }

    pub(super) fn of_samples(rate: u32, sounds: impl IntoIterator<Item = Vec<f32>>) -> Result<Self> {
        if !limits::SAMPLE_RATES.contains(&rate) {
            return Err(Error::input(format!(
                "a sound has {:?} samples in a second, not {rate}",
                limits::SAMPLE_RATES
            )));
        }
        let recording = |(index, samples): (usize, Vec<f32>)| {
            if samples.is_empty() || samples.iter().any(|sample| !sample.is_finite()) {
                return Err(Error::input(format!("sound {} is empty, or has a sample that is not finite", index + 1)));
            }
            Ok(Recording::of_sound(Arc::new(samples), rate))
        };
        Ok(Self::of_sounds(rate, sounds.into_iter().enumerate().map(recording).collect::<Result<_>>()?))
    }

    /// No recordings yet, of the kind that a model with this `input` reads.
    pub(crate) fn for_input(input: &Input) -> Self {
        match input {
            &Input::Sounds { sample_rate } => Self::of_sounds(sample_rate, Vec::new()),
            _ => Self::of_series(input.series_columns().map_or(0, |columns| columns.channels.len()), Vec::new()),
        }
    }

    /// Other recordings with the same channels and rate.
    pub(crate) fn with(&self, each: Vec<Recording>) -> Self {
        Self { each, ..*self }
    }

    /// A recording of a single step of zeros.
    pub(crate) fn blank(&self) -> Recording {
        Recording::of_series(vec![0.0; self.channels], self.channels.max(1))
    }

    /// The median number of audible steps.
    pub(crate) fn usual_len(&self) -> usize {
        let mut lens = Vec::from_iter(self.each.iter().map(|recording| recording.loudness.audible.len()));
        lens.sort_unstable();
        lens.get(lens.len() / 2).copied().unwrap_or(1)
    }
}

impl Field for Recordings {
    fn kind(&self) -> &'static str {
        if self.sample_rate.is_some() { "sounds" } else { "series" }
    }

    fn describe(&self) -> String {
        match (self.sample_rate, self.channels) {
            (Some(rate), _) => format!("sounds at {} kHz", f64::from(rate) / 1000.0),
            (None, 1) => "series of 1 channel".into(),
            (None, channels) => format!("series of {channels} channels"),
        }
    }

    fn count(&self) -> usize {
        self.each.len()
    }

    fn input(&self) -> Input {
        let columns =
            || SeriesColumns { channels: numbered_columns(self.channels), recording: None, order: None, step: None };
        self.sample_rate.map_or_else(|| Input::Series(columns()), |sample_rate| Input::Sounds { sample_rate })
    }

    fn blanks(&self, input: &Input, count: usize) -> Option<Self> {
        let none = Self::for_input(input);
        input.is_of_recordings().then(|| none.with((0..count).map(|_| none.blank()).collect()))
    }

    fn select(&self, examples: &[usize]) -> Self {
        self.with(examples.iter().map(|&i| self.each[i].clone()).collect())
    }

    fn joined(&self, parts: &[&Self]) -> Option<Self> {
        let are_alike = parts.iter().all(|part| part.channels == self.channels && part.sample_rate == self.sample_rate);
        are_alike.then(|| self.with(parts.iter().flat_map(|part| part.each.clone()).collect()))
    }

    fn fingerprint(&self, i: usize) -> u64 {
        self.each[i].hash
    }

    fn content<'a>(&'a self, input: &'a Input, i: usize) -> Content<'a> {
        let values = self.each[i].values();
        let names = input.series_columns().map_or(&[][..], |columns| &columns.channels);
        Content::Signal(Signal { values, channels: self.channels, names, sample_rate: self.sample_rate })
    }
}

impl Input {
    pub(crate) fn series_columns(&self) -> Option<&SeriesColumns> {
        if let Self::Series(columns) = self { Some(columns) } else { None }
    }

    pub(crate) fn is_of_recordings(&self) -> bool {
        matches!(self, Self::Series(_) | Self::Sounds { .. })
    }
}
