//! MiniRocket (Dempster, Schmidt and Webb, 2021): thousands of fixed convolutions at many dilations, each pooled into how
//! often its response is above a threshold. Only the thresholds come from the data.
//!
//! Here, sixteen filters form a group that reads one random mix of the channels. A third of the groups read changes in
//! place of values, as in MultiRocket (Tan and others, 2022).

use rand::RngExt;
use rand::seq::index;
use serde::{Deserialize, Serialize};

use super::Footprint;
use super::window_encoder::WindowEncoder;
use crate::autograd::{Tensor, Transpose};
use crate::kernels::signal::{FILTERS, FilterGroup, TAPS, THRESHOLDS};
use crate::nn::{Array, Arrays, Builder, Init, Param, Role, Weights};
use crate::parallel;
use crate::{Error, Key, Result};

const NAMES: [&str; 3] = ["encoder.mixing", "encoder.taps", "encoder.thresholds"];
const MOST_GROUPS: usize = 4096;
/// A mix adds or subtracts at most this many channels.
const MOST_MIXED: usize = 9;
/// A flat stretch gives responses that are 0 but for rounding, and so does its quantile. Each threshold is raised by this
/// much, so that such rounding decides nothing.
const ABOVE_ROUNDING: f32 = 3e-5;

/// The sizes of the random convolutions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RandomConvolutionsSpec {
    /// The groups of filters. Each gives 64 features.
    pub groups: usize,
    /// The mixes of channels, which the groups take turns to read.
    pub mixes: usize,
}

impl RandomConvolutionsSpec {
    /// The dilations grow by equal factors, from 1 until the taps span the window. Saved models depend on this layout.
    fn filter_groups(self, steps: usize) -> Vec<FilterGroup> {
        let widest = ((steps - 1) as f64 / (TAPS - 1) as f64).max(1.0);
        let group = |index: usize| FilterGroup {
            channel: (index % self.mixes) as u32,
            dilation: libm::pow(widest, index as f64 / self.groups as f64) as u32,
            repeats_edges: (index / 2 % 2) as u32,
            reads_changes: u32::from(index.is_multiple_of(3)),
        };
        (0..self.groups).map(group).collect()
    }

    /// Draws the weights. Each filter's thresholds are quantiles of its responses to one of the `windows`.
    pub(crate) fn fit(self, windows: &Tensor, key: Key) -> Result<Arrays> {
        let [count, steps, channels] = windows.dims("random convolutions")?;
        let mut rng = key.rng();
        let mut mixing = vec![0.0; self.mixes * channels];
        for mix in mixing.chunks_mut(channels) {
            let mixed = ((channels.min(MOST_MIXED) + 1) as f64).powf(rng.random()) as usize;
            index::sample(&mut rng, channels, mixed)
                .into_iter()
                .for_each(|at| mix[at] = if rng.random() { 1.0 } else { -1.0 });
        }
        let mixed = mix(windows, &Tensor::new(windows.gpu(), &mixing, &[self.mixes, channels])?)?.to_vec()?;

        let groups = self.filter_groups(steps);
        let of_group = |index: usize| {
            let group = &groups[index];
            let mut rng = key.at(index).rng();
            let mut taps = [[-1.0; FILTERS]; TAPS];
            let mut thresholds = [[0.0; FILTERS]; THRESHOLDS];
            let mut padded = vec![0.0; steps + 2 * group.reach()];
            for filter in 0..FILTERS {
                // Three taps of 2 and six of -1 add up to 0, so a filter ignores the level of a series.
                index::sample(&mut rng, TAPS, 3).into_iter().for_each(|tap| taps[tap][filter] = 2.0);
                let window = &mixed[rng.random_range(0..count) * steps * self.mixes..][..steps * self.mixes];
                group.read(window, self.mixes, &mut padded);
                let term = |step: usize, tap: usize| taps[tap][filter] * padded[step + tap * group.dilation as usize];
                let mut responses =
                    Vec::from_iter((0..steps).map(|step| (0..TAPS).map(|tap| term(step, tap)).sum::<f32>()));
                responses.sort_unstable_by(f32::total_cmp);
                let first = rng.random_range(0..steps);
                for (level, own) in thresholds.iter_mut().enumerate() {
                    own[filter] = responses[(first + level * steps) / THRESHOLDS] + ABOVE_ROUNDING;
                }
            }
            (taps, thresholds)
        };
        let (taps, thresholds): (Vec<_>, Vec<_>) = parallel::map_indices(groups.len(), of_group).into_iter().unzip();
        let values = [mixing, taps.into_flattened().into_flattened(), thresholds.into_flattened().into_flattened()];
        let array = |(shape, values): (Vec<usize>, _)| Array { shape: [vec![1], shape].concat(), values };
        Ok(NAMES.map(String::from).into_iter().zip(self.shapes(channels).into_iter().zip(values).map(array)).collect())
    }

    fn shapes(self, channels: usize) -> [Vec<usize>; 3] {
        [vec![self.mixes, channels], vec![self.groups, TAPS, FILTERS], vec![self.groups, THRESHOLDS, FILTERS]]
    }
}

/// From `[count, steps, channels]` to `[count, steps, mixes]`.
fn mix(windows: &Tensor, mixing: &Tensor) -> Result<Tensor> {
    let [count, steps, channels] = windows.dims("random convolutions")?;
    let mixed = windows.reshape(&[count * steps, channels])?.matmul(mixing, Transpose::Right)?;
    mixed.reshape(&[count, steps, mixing.shape()[0]])
}

pub(super) struct RandomConvolutions {
    groups: Vec<FilterGroup>,
    /// In the order of `NAMES`.
    parameters: Vec<Param>,
    mixed_len: usize,
}

impl RandomConvolutions {
    pub fn new(builder: &mut Builder, [steps, channels]: [usize; 2], spec: RandomConvolutionsSpec) -> Result<Self> {
        if spec.groups > MOST_GROUPS || !(1..=spec.groups).contains(&spec.mixes) || steps == 0 {
            return Err(Error::input(format!("there are no random convolutions with {spec:?}")));
        }
        let declare =
            |(name, shape): (&str, Vec<usize>)| builder.declare(name, &shape, Role::Fixed, Init::Constant(0.0));
        let parameters = NAMES.into_iter().zip(spec.shapes(channels)).map(declare).collect::<Result<_>>()?;
        Ok(Self { groups: spec.filter_groups(steps), parameters, mixed_len: steps.saturating_mul(spec.mixes) })
    }
}

impl WindowEncoder for RandomConvolutions {
    fn shape(&self) -> [usize; 2] {
        [1, self.groups.len() * THRESHOLDS * FILTERS]
    }

    fn footprint(&self) -> Footprint {
        Footprint { widest: self.mixed_len, ..Footprint::default() }
    }

    fn forward(&self, weights: &Weights, windows: &Tensor) -> Result<Tensor> {
        let [mixing, taps, thresholds] = [0, 1, 2].map(|index| weights.single(self.parameters[index]));
        mix(windows, &mixing?)?.proportions_above(&self.groups, &taps?, &thresholds?)
    }
}
