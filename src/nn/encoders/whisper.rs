//! The encoder of Whisper (Radford and others, 2023): two convolutions on a log-mel spectrogram, and then transformer
//! blocks. A sound's features are the mean of its tokens.
//!
//! Whisper pads every sound to 30 seconds, which would make a short clip dozens of times slower. Here a sound is padded
//! only to the next whole second.

use std::f32::consts::LN_10;

use serde::{Deserialize, Serialize};

use super::transformer::{Block, TokenNorm, TransformerSpec, fixed};
use super::{Encoder, Footprint, Inputs, Parts};
use crate::autograd::{Activation, Sliding, Tensor, Transpose};
use crate::data::{Recordings, resampled};
use crate::gpu::Gpu;
use crate::nn::{Builder, Param, Weights, mel};
use crate::{Error, Result};

/// The samples in a second, in a frame, and from one frame to the next. Two frames make a token.
pub(crate) const WHISPER_RATE: u32 = 16_000;
const FRAME_LEN: usize = 400;
const HOP: usize = 160;
pub(crate) const WHISPER_TOKENS_A_SECOND: usize = WHISPER_RATE as usize / HOP / 2;
const LEAST_ENERGY: f32 = 1e-10;
/// Energies are raised to within this many powers of ten of the largest.
const DECADES: f32 = 8.0;

/// The layers of Whisper's encoder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WhisperSpec {
    /// Its blocks.
    pub blocks: TransformerSpec,
    /// The bands of its spectrogram.
    pub bands: usize,
    /// The most tokens that it reads at once.
    pub positions: usize,
}

pub(super) struct Whisper {
    spec: WhisperSpec,
    convolutions: [[Param; 2]; 2],
    positions: Param,
    blocks: Vec<Block>,
    norm: TokenNorm,
}

impl Whisper {
    pub fn new(builder: &mut Builder, spec: &WhisperSpec) -> Result<Self> {
        if spec.positions < WHISPER_TOKENS_A_SECOND {
            return Err(Error::input(format!("an encoder with {} positions hears less than a second", spec.positions)));
        }
        let width = spec.blocks.width;
        let mut convolution = |name: &str, inputs: usize| {
            let weight = fixed(builder, &format!("{name}.weight"), &[width, 1, 3, inputs])?;
            Ok::<_, Error>([weight, fixed(builder, &format!("{name}.bias"), &[width])?])
        };
        Ok(Self {
            spec: spec.clone(),
            convolutions: [convolution("conv1", spec.bands)?, convolution("conv2", width)?],
            positions: fixed(builder, "positions", &[spec.positions, width])?,
            blocks: Block::all(builder, "", spec.blocks)?,
            norm: TokenNorm::new(builder, "norm", spec.blocks)?,
        })
    }

    /// `[1, 1, frames, bands]`, for `samples` that are padded with silence to this many `seconds`.
    fn spectrogram(&self, gpu: &Gpu, samples: &[f32], seconds: usize) -> Result<Tensor> {
        let len = seconds * WHISPER_RATE as usize;
        // A frame is centred on its time, and the sound is mirrored at both ends.
        let sample = |at: usize| {
            let at = at.abs_diff(FRAME_LEN / 2);
            samples.get(if at < len { at } else { 2 * (len - 1) - at }).copied().unwrap_or(0.0)
        };
        let frames = Vec::from_iter((0..len).step_by(HOP).flat_map(|start| (start..start + FRAME_LEN).map(sample)));
        let rate = f64::from(WHISPER_RATE);
        let bands = mel::slaney_bands(self.spec.bands, rate / 2.0, FRAME_LEN as f64 / rate);
        let logs = Tensor::new(gpu, &frames, &[len / HOP, FRAME_LEN])?.spectrogram(&bands, LEAST_ENERGY)?.to_vec()?;
        let least = logs.iter().copied().fold(f32::MIN, f32::max) / LN_10 - DECADES;
        let scaled = Vec::from_iter(logs.iter().map(|log| (log / LN_10).max(least) / 4.0 + 1.0));
        Tensor::new(gpu, &scaled, &[1, 1, len / HOP, self.spec.bands])
    }

    /// The mean of the tokens that hold some of the `samples`.
    fn encode_window(&self, weights: &Weights, gpu: &Gpu, samples: &[f32]) -> Result<Vec<f32>> {
        let seconds = samples.len().div_ceil(WHISPER_RATE as usize).min(self.spec.positions / WHISPER_TOKENS_A_SECOND);
        let tokens = seconds * WHISPER_TOKENS_A_SECOND;
        let mut x = self.spectrogram(gpu, samples, seconds)?;
        for (&[weight, bias], stride) in self.convolutions.iter().zip([1, 2]) {
            let sliding = Sliding { stride, padding: [0, 1] };
            x = x.conv2d(&weights.single(weight)?, &weights.single(bias)?, sliding, Activation::Identity)?.gelu()?;
        }
        let positions = weights.single(self.positions)?.narrow(0, 0..tokens)?;
        let first = x.reshape(&[tokens, self.spec.blocks.width])?.add(&positions)?;
        let last = self.blocks.iter().try_fold(first, |x, block| block.pre_norm(weights, &x, &[tokens]))?;
        let heard = samples.len().div_ceil(2 * HOP).min(tokens);
        let mean = Vec::from_iter((0..tokens).map(|token| f32::from(token < heard) / heard as f32));
        Tensor::new(gpu, &mean, &[1, tokens])?.matmul(&self.norm.forward(weights, &last)?, Transpose::Neither)?.to_vec()
    }
}

impl Encoder for Whisper {
    fn shape(&self) -> [usize; 3] {
        [1, 1, self.spec.blocks.width]
    }

    /// Sounds are encoded one by one. This only keeps their chunks short enough for the progress to move.
    fn footprint(&self) -> Footprint {
        Footprint { widest: self.spec.positions.saturating_mul(self.spec.blocks.width), ..Footprint::default() }
    }

    /// A sound that is longer than the positions is cut into windows of equal length.
    fn encode(&self, weights: &Weights, inputs: &Inputs) -> Result<Parts> {
        let Inputs::Recordings(gpu, Recordings { each, sample_rate: Some(rate), .. }) = inputs else {
            return Err(Error::shape("whisper", "expected sounds"));
        };
        let width = self.spec.blocks.width;
        let longest = self.spec.positions / WHISPER_TOKENS_A_SECOND * *rate as usize;
        let mut features = vec![0.0; each.len() * width];
        for (recording, mean) in each.iter().zip(features.chunks_mut(width)) {
            let samples = recording.values();
            let count = samples.len().div_ceil(longest.max(1));
            for window in samples.chunks(samples.len().div_ceil(count)) {
                let own = self.encode_window(weights, gpu, &resampled(window, *rate, WHISPER_RATE)?)?;
                mean.iter_mut().zip(own).for_each(|(mean, value)| *mean += value / count as f32);
            }
        }
        Ok(Parts { features: Tensor::new(gpu, &features, &[1, each.len(), 1, 1, width])?, real: None })
    }
}
