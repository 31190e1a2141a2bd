//! Sound files. `symphonia` decodes them a packet at a time, and `rubato` converts their rate.

use std::io::{Cursor, ErrorKind};
use std::panic::{AssertUnwindSafe, catch_unwind};

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Async, FixedAsync, Resampler, SincInterpolationParameters, SincInterpolationType, WindowFunction};
use symphonia::core::codecs::audio::AudioDecoder;
use symphonia::core::codecs::audio::well_known::CODEC_ID_MP3;
use symphonia::core::errors::Error as DecodingError;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream};

use super::detect::is_sound;
use super::folder::Flaw;
use crate::data::dataset::Recording;
use crate::data::io::{Source, Spool, limits};
use crate::{Error, Result};

/// The samples that are converted, and then stored, at a time.
const BLOCK_LEN: usize = 4096;
/// A file is cut short if it holds less than this share of the samples that it states.
const LEAST_SHARE_OF_STATED: f64 = 0.98;
/// A program that writes a WAV file to a pipe cannot know its length, and states at least this many bytes.
const PLACEHOLDER_BYTES: u64 = 0x7ff0_0000;

/// A sound file whose header has been read.
pub struct SoundFile {
    reader: Box<dyn FormatReader>,
    decoder: Box<dyn AudioDecoder>,
    track: u32,
    pub rate: u32,
    /// The samples in each channel, if the file states them reliably.
    stated_len: Option<u64>,
}

impl SoundFile {
    pub fn open(source: &Source) -> Result<Self, Flaw> {
        catch_unwind(AssertUnwindSafe(|| Self::probe(source))).unwrap_or(Err(Flaw::Damaged))
    }

    fn probe(source: &Source) -> Result<Self, Flaw> {
        let read = |len| source.open_seekable().and_then(|file| source.head(file, len)).map_err(|_| Flaw::CannotOpen);
        let start = read(12)?;
        if start.is_empty() {
            return Err(Flaw::Empty);
        }
        let bytes: Box<dyn MediaSource> = match source.file_path().filter(|path| path.is_file()) {
            Some(path) => Box::new(std::fs::File::open(path).map_err(|_| Flaw::CannotOpen)?),
            None => Box::new(Cursor::new(read(limits::FILE_BYTES)?)),
        };
        let file_bytes = bytes.byte_len().unwrap_or(u64::MAX);
        let stream = MediaSourceStream::new(bytes, Default::default());
        let reader =
            symphonia::default::get_probe().probe(&Default::default(), stream, Default::default(), Default::default());
        let reader = reader.map_err(|cause| match cause {
            DecodingError::Unsupported(_) => Flaw::NoSound,
            _ if is_sound(&start) => Flaw::Damaged,
            _ => Flaw::NoSound,
        })?;
        let track = reader.default_track(TrackType::Audio).ok_or(Flaw::NoSound)?;
        let codec = track.codec_params.as_ref().and_then(|codec| codec.audio()).ok_or(Flaw::NoSound)?;
        let decoder = symphonia::default::get_codecs().make_audio_decoder(codec, &Default::default());
        let rate = codec.sample_rate.filter(|rate| limits::SAMPLE_RATES.contains(rate)).ok_or(Flaw::SampleRate)?;

        let channels = codec.channels.as_ref().map_or(1, |channels| channels.count()) as u64;
        let bits = u64::from(codec.bits_per_coded_sample.or(codec.bits_per_sample).unwrap_or(32));
        let is_placeholder = |len: u64| {
            start.starts_with(b"RIFF") && len.saturating_mul(channels * bits) / 8 > PLACEHOLDER_BYTES.max(file_bytes)
        };
        // Without its encoder's tag, the length of an MP3 file is only estimated from its first frames.
        let is_estimate = codec.codec == CODEC_ID_MP3 && track.delay.is_none();
        let stated_len = track.num_frames.filter(|&len| !is_estimate && !is_placeholder(len));
        Ok(Self { track: track.id, reader, decoder: decoder.map_err(|_| Flaw::NoSound)?, rate, stated_len })
    }

    /// Whether its header states more sound than the limit.
    pub fn is_too_long(&self) -> bool {
        self.stated_len.is_some_and(|len| len > self.most_samples())
    }

    fn most_samples(&self) -> u64 {
        limits::SOUND_HOURS * 3600 * u64::from(self.rate)
    }

    /// The mean of its channels, at this `rate`. The outer error is not the file's fault, but that of a full disk.
    pub fn decode(mut self, rate: u32) -> Result<Result<Recording, Flaw>> {
        let mut converter = Converter::new(self.rate, rate)?;
        let mut samples = Spool::new();
        let mut interleaved = Vec::new();
        loop {
            match catch_unwind(AssertUnwindSafe(|| self.next_packet(&mut interleaved))).unwrap_or(Err(Flaw::Damaged)) {
                Ok(Some(channels)) => {
                    let mean = |step: &[f32]| step.iter().sum::<f32>() / channels as f32;
                    converter.pending.extend(interleaved.chunks(channels).map(mean));
                }
                Ok(None) => break,
                Err(flaw) => return Ok(Err(flaw)),
            }
            samples.extend(&converter.convert_blocks()?)?;
            if converter.taken as u64 > self.most_samples() {
                return Ok(Err(Flaw::TooLong));
            }
        }
        let len = converter.taken + converter.pending.len();
        // A recorder that is cut off leaves a header that states no samples.
        if len == 0 || self.stated_len.is_some_and(|stated| (len as f64) < LEAST_SHARE_OF_STATED * stated as f64) {
            return Ok(Err(Flaw::Damaged));
        }
        samples.extend(&converter.finish()?)?;
        let recording = Recording::of_sound(samples.finish()?, rate);
        Ok(if recording.loudness.power > 0.0 { Ok(recording) } else { Err(Flaw::Silent) })
    }

    /// Replaces `samples` by the next ones, and gives their number of channels. `None` at the end of the file.
    fn next_packet(&mut self, samples: &mut Vec<f32>) -> Result<Option<usize>, Flaw> {
        let packet = loop {
            match self.reader.next_packet() {
                Ok(Some(packet)) if packet.track_id == self.track => break packet,
                Ok(Some(_)) => {}
                Ok(None) => return Ok(None),
                Err(DecodingError::IoError(cause))
                    if cause.kind() == ErrorKind::UnexpectedEof && self.stated_len.is_none() =>
                {
                    return Ok(None);
                }
                Err(_) => return Err(Flaw::Damaged),
            }
        };
        let decoded = self.decoder.decode(&packet).map_err(|_| Flaw::Damaged)?;
        decoded.copy_to_vec_interleaved(samples);
        // Some programs store floats on the scale of 32-bit integers, but none stores larger ones.
        let are_sound = samples.iter().fold(true, |all, sample| all & (sample.abs() < 1e10));
        if are_sound { Ok(Some(decoded.num_planes().max(1))) } else { Err(Flaw::Damaged) }
    }
}

/// Converts a stream of samples from one rate to another.
struct Converter {
    /// `None` where the rates are equal.
    resampler: Option<Async<f32>>,
    ratio: f64,
    pending: Vec<f32>,
    taken: usize,
    given: usize,
    /// How many of the next results come before the sound's start, as the filter lags.
    delay: usize,
}

impl Converter {
    fn new(from: u32, to: u32) -> Result<Self> {
        let ratio = f64::from(to) / f64::from(from);
        // The filter must span enough samples of the lower rate to cut sharply below half of that rate.
        let taps = (96.0 / ratio.min(1.0)) as usize;
        let mut filter = SincInterpolationParameters::new(taps, WindowFunction::Blackman2);
        filter.oversampling_factor = 64;
        filter.interpolation = SincInterpolationType::Linear;
        let resampler = (from != to).then(|| Async::new_sinc(ratio, 1.0, &filter, BLOCK_LEN, 1, FixedAsync::Input));
        let resampler = resampler.transpose().map_err(cannot_convert)?;
        let delay = resampler.as_ref().map_or(0, Resampler::output_delay);
        Ok(Self { resampler, ratio, pending: Vec::new(), taken: 0, given: 0, delay })
    }

    /// The results of all whole blocks that are pending.
    fn convert_blocks(&mut self) -> Result<Vec<f32>> {
        let whole = self.pending.len() / BLOCK_LEN * BLOCK_LEN;
        let mut results = Vec::new();
        for block in self.pending[..whole].chunks(BLOCK_LEN) {
            let Some(resampler) = &mut self.resampler else {
                results.extend(block);
                continue;
            };
            let block = InterleavedSlice::new(block, 1, BLOCK_LEN).map_err(cannot_convert)?;
            results.extend(resampler.process(&block, None).map_err(cannot_convert)?.take_data());
        }
        self.pending.drain(..whole);
        self.delay -= results.drain(..self.delay.min(results.len())).count();
        self.taken += whole;
        self.given += results.len();
        Ok(results)
    }

    /// The remaining results.
    fn finish(mut self) -> Result<Vec<f32>> {
        let total = ((self.taken + self.pending.len()) as f64 * self.ratio).ceil() as usize;
        let remaining = total.saturating_sub(self.given);
        let mut results = Vec::new();
        while results.len() < remaining {
            self.pending.resize((self.pending.len() + 1).next_multiple_of(BLOCK_LEN), 0.0);
            results.extend(self.convert_blocks()?);
        }
        results.truncate(remaining);
        Ok(results)
    }
}

fn cannot_convert(cause: impl std::fmt::Display) -> Error {
    Error::input(format!("cannot convert the rate of a sound: {cause}"))
}

/// The `samples` at another rate.
pub(crate) fn resampled(samples: &[f32], from: u32, to: u32) -> Result<Vec<f32>> {
    Converter { pending: samples.into(), ..Converter::new(from, to)? }.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tone(hertz: f32, rate: u32) -> Vec<f32> {
        (0..rate / 2).map(|i| (std::f32::consts::TAU * hertz * i as f32 / rate as f32).sin()).collect()
    }

    #[test]
    fn another_rate_keeps_a_tone_in_its_place_and_drops_one_that_it_cannot_hold() -> Result<()> {
        for (from, to) in [(44_100, 8000), (8000, 16_000), (8000, 8000)] {
            let converted = resampled(&tone(100.0, from), from, to)?;
            assert_eq!(converted.len(), to as usize / 2);
            // The lag is undone to within two samples.
            assert!(converted.iter().zip(tone(100.0, to)).skip(200).take(3000).all(|(a, b)| (a - b).abs() < 0.16));
        }
        assert!(resampled(&tone(4500.0, 44_100), 44_100, 8000)?[200..3800].iter().all(|sample| sample.abs() < 1e-3));
        Ok(())
    }
}
