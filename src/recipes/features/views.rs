//! The features of series and sounds without a pretrained encoder. No view of a recording wins everywhere, so there are
//! several, for held-out labels to weigh.

use nalgebra::DVector;

use super::encoded::Encoded;
use super::{ExamplePool, FeatureSet, Featurizer};
use crate::algorithms::matrix::Matrix;
use crate::data::Recordings;
use crate::model::Frozen;
use crate::nn::{
    Arrays, EncoderSpec, Framing, NetworkSpec, Pooling, Preprocessing, RandomConvolutionsSpec, WindowSpec,
};
use crate::train::Observer;
use crate::{Error, Key, Result};

/// Groups of random convolutions, each of 64 features.
const GROUPS: usize = 96;
/// The thresholds of the convolutions come from this many windows.
const THRESHOLD_WINDOWS: usize = 32;
/// A view of many channels is coarser, so that it has about this many features at most.
const MOST_FEATURES: usize = 4096;
const MOST_PLAIN_STEPS: usize = 128;
const MOST_QUANTILE_LEVELS: usize = 4;
/// Principal components are fitted to at most this many recordings.
const COMPONENT_RECORDINGS: usize = 1000;
/// Added to each feature's standard deviation, as a share of their mean, so that a nearly constant one stays small.
const SPREAD_FLOOR: f32 = 0.05;
/// Each principal component is multiplied by this power of its variance. That is halfway to whitening, so the first few
/// do not decide alone which recordings are neighbours.
const WHITENING_POWER: f64 = -0.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    /// Which shapes occur, anywhere and at any scale. It is the best view of most data.
    Convolutions,
    /// How high and how restless each channel is. Only this view hears how loud a sound is.
    Quantiles,
    /// The values themselves, for recordings that are aligned in time.
    Plain,
}

pub struct RecordingFeatures {
    pub view: View,
    /// Whether to reduce the features to principal components. Trees do better on the features themselves.
    pub is_reduced: bool,
    pub key: Key,
}

impl RecordingFeatures {
    pub fn reduced(view: View, key: Key) -> Self {
        Self { view, is_reduced: true, key }
    }

    fn base(&self, pool: &ExamplePool, recordings: &Recordings) -> Result<Frozen> {
        let mut framing = Framing::fit(recordings);
        let channels = framing.channels();
        let mut arrays = Arrays::new();
        let spec = match self.view {
            View::Convolutions => {
                let spec = RandomConvolutionsSpec { groups: GROUPS, mixes: if channels > 1 { GROUPS } else { 1 } };
                let chosen = pool.examples.iter().step_by(pool.examples.len().div_ceil(THRESHOLD_WINDOWS));
                let middle_window = |&recording: &usize| {
                    let mut windows = framing.windows(recordings, recording);
                    windows.nth(windows.len() / 2)
                };
                let most = pool.gpu.budget().buffer_len / framing.widest().max(framing.steps * spec.mixes);
                let windows = Vec::from_iter(chosen.filter_map(middle_window).take(most.max(1)));
                arrays = spec.fit(&framing.frames(pool.gpu, recordings, &windows)?, self.key.named("convolutions"))?;
                WindowSpec::RandomConvolutions(spec)
            }
            View::Quantiles => {
                framing = framing.keeping_loudness(recordings);
                // An interval has ten features, and at least four steps.
                let most_intervals = (MOST_FEATURES / (10 * channels)).min(framing.steps / 2);
                WindowSpec::Quantiles { levels: ((most_intervals + 1).ilog2() as usize).clamp(1, MOST_QUANTILE_LEVELS) }
            }
            View::Plain => {
                framing = framing.coarse((MOST_FEATURES / channels).clamp(2, MOST_PLAIN_STEPS));
                WindowSpec::Plain
            }
        };
        let preprocessing = Preprocessing::Windows(framing);
        Ok(Frozen {
            network: NetworkSpec { preprocessing, encoder: EncoderSpec::Windowed(spec), pooling: Pooling::Mean },
            arrays,
        })
    }
}

/// A factor for each of the `centred` features that gives them all about the same spread.
fn equal_spreads(centred: &Matrix) -> DVector<f32> {
    let spreads = centred.map(|value| value * value).column_mean().map(f32::sqrt);
    let floor = (SPREAD_FLOOR * spreads.mean()).max(1e-9);
    spreads.map(|spread| (spread + floor).recip())
}

impl Featurizer for RecordingFeatures {
    fn featurize(&self, pool: &ExamplePool, observer: &mut Observer) -> Result<FeatureSet> {
        let recordings = pool.data.examples.get().ok_or_else(|| Error::input("only recordings have these features"))?;
        pool.encoded(|| {
            let base = self.base(pool, recordings)?;
            if !self.is_reduced {
                return Ok(Encoded { values: pool.extract_all(&base, observer)?, encoder: base });
            }
            let scales_of = (self.view != View::Plain).then_some(equal_spreads as fn(&Matrix) -> _);

            Encoded::principal_of_sample(
                pool,
                base,
                COMPONENT_RECORDINGS,
                WHITENING_POWER,
                self.key,
                scales_of,
                observer,
            )
        })
    }
}
