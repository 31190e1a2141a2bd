//! What the encoders of series and sounds share. Each reads one window at a time, and a recording's features are the mean
//! over its windows.

use std::collections::HashMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::quantiles::Quantiles;
use super::random_convolutions::{RandomConvolutions, RandomConvolutionsSpec};
use super::temporal::Temporal;
use super::window_encoder::WindowEncoder;
use super::{Encoder, Footprint, Inputs, Parts};
use crate::autograd::Tensor;
use crate::data::Recordings;
use crate::gpu::Gpu;
use crate::nn::{Builder, Framing, Weights};
use crate::{Error, Result};

/// The encoders of windows, as a saved model describes them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WindowSpec {
    /// The values of the window themselves.
    Plain,
    /// Quantiles of the values and of their changes, over the window, its halves, its quarters and so on.
    Quantiles {
        /// How many times the window is divided, counting the whole.
        levels: usize,
    },
    /// MiniRocket's features.
    RandomConvolutions(RandomConvolutionsSpec),
    /// A network on each part of the window.
    Temporal {
        /// The features of one part.
        width: usize,
    },
}

struct Plain(usize);

impl WindowEncoder for Plain {
    fn shape(&self) -> [usize; 2] {
        [1, self.0]
    }

    fn forward(&self, _: &Weights, windows: &Tensor) -> Result<Tensor> {
        Ok(windows.clone())
    }
}

struct Windowed {
    framing: Framing,
    encoder: Box<dyn WindowEncoder>,
}

impl WindowSpec {
    pub(super) fn build(&self, builder: &mut Builder, framing: &Framing) -> Result<Rc<dyn Encoder>> {
        let size = [framing.rows(), framing.channels()];
        let encoder: Box<dyn WindowEncoder> = match *self {
            Self::Plain => Box::new(Plain(size[0] * size[1])),
            Self::Quantiles { levels } => Box::new(Quantiles::new(size, levels)?),
            Self::RandomConvolutions(spec) => Box::new(RandomConvolutions::new(builder, size, spec)?),
            Self::Temporal { width } => Box::new(Temporal::new(builder, framing, width)?),
        };
        Ok(Rc::new(Windowed { framing: framing.clone(), encoder }))
    }
}

impl Windowed {
    /// The windows go through the encoder in batches as long as the list of `recordings`. So a long recording takes no
    /// more memory than a short one, and its features do not depend on the others.
    fn mean_features(&self, weights: &Weights, gpu: &Gpu, recordings: &Recordings) -> Result<Tensor> {
        let count = recordings.each.len();
        let [parts, width] = self.encoder.shape();
        let len = parts * width;
        let of_each = |recording| self.framing.windows(recordings, recording);
        // Callers pad a short chunk by repeating its recordings, so each different recording is encoded only once.
        let mut firsts = HashMap::new();
        let first_of =
            Vec::from_iter(recordings.each.iter().zip(0..).map(|(it, i)| *firsts.entry(it.hash()).or_insert(i)));
        let mut windows = (0..count).filter(|&recording| first_of[recording] == recording).flat_map(of_each).peekable();
        let mut means = vec![0.0; count * len];
        while windows.peek().is_some() {
            let mut batch = Vec::from_iter(windows.by_ref().take(count));
            let real = batch.len();
            batch.resize(count, batch[0].clone());
            let features = self.encoder.forward(weights, &self.framing.frames(gpu, recordings, &batch)?)?.to_vec()?;
            for (window, own) in batch[..real].iter().zip(features.chunks(len)) {
                let share = (of_each(window.recording).len() as f32).recip();
                means[window.recording * len..].iter_mut().zip(own).for_each(|(mean, value)| *mean += share * value);
            }
        }
        first_of
            .iter()
            .zip(0..)
            .for_each(|(first, copy)| means.copy_within(first * len..(first + 1) * len, copy * len));
        Tensor::new(gpu, &means, &[count, len])
    }
}

impl Encoder for Windowed {
    fn shape(&self) -> [usize; 3] {
        let [parts, width] = self.encoder.shape();
        [1, parts, width]
    }

    fn footprint(&self) -> Footprint {
        let own = self.encoder.footprint();
        let [parts, width] = self.encoder.shape();
        Footprint { widest: own.widest.max(self.framing.widest()).max(parts.saturating_mul(width)), ..own }
    }

    fn encode(&self, weights: &Weights, inputs: &Inputs) -> Result<Parts> {
        let (count, features) = match inputs {
            Inputs::Values(windows) => (windows.dims::<3>("windows")?[0], self.encoder.forward(weights, windows)?),
            Inputs::Recordings(gpu, all) => (all.each.len(), self.mean_features(weights, gpu, all)?),
            _ => return Err(Error::shape("windows", "expected recordings")),
        };
        Ok(Parts { features: features.reshape(&[&[1, count], &self.shape()[..]].concat())?, real: None })
    }
}
