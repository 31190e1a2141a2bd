//! An encoder whose weights no longer change, and running it on the device.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};

use super::feature_cache::FeatureCache;
use super::{Member, Model};
use crate::Result;
use crate::data::{Examples, Rows};
use crate::gpu::Gpu;
use crate::nn::{Arrays, Builder, EncoderSpec, Network, NetworkSpec, PROJECTION, Parameters, Preprocessing};
use crate::objectives::HEAD;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Frozen {
    pub network: NetworkSpec,
    #[serde(skip)]
    pub arrays: Arrays,
}

impl Frozen {
    pub fn on(&self, gpu: &Gpu) -> Result<Extractor> {
        let (mut spec, mut projection) = (self.network.clone(), None);
        if let Some(base) = pretrained_base(&self.network.encoder) {
            // Building the whole checks the projection's shape.
            self.network.build(gpu, &mut Builder::stored(1, &self.arrays))?;
            spec.encoder = base.clone();
            projection =
                Some(["weight", "bias"].map(|kind| self.arrays[&format!("{PROJECTION}.{kind}")].values.clone()));
        }
        let mut builder = Builder::stored(1, &self.arrays);
        let network = spec.build(gpu, &mut builder)?;
        let cache = matches!(spec.encoder, EncoderSpec::Pretrained { .. })
            .then(|| FeatureCache::open(gpu, fingerprint(&spec, &self.arrays), network.width()));
        let unit = matches!(self.network.encoder, EncoderSpec::Projected { unit: true, .. });
        Ok(Extractor {
            unit,
            network,
            parameters: builder.build(gpu)?,
            cache: RefCell::new(cache.flatten()),
            projection,
        })
    }
}

/// The pretrained encoder under a projection, on the whole image.
fn pretrained_base(encoder: &EncoderSpec) -> Option<&EncoderSpec> {
    let EncoderSpec::Projected { base, .. } = encoder else { return None };
    matches!(**base, EncoderSpec::Pretrained { grid: 1, .. }).then_some(base)
}

/// A hash of a description, and of the weights under any projection.
pub(super) fn fingerprint(description: &impl Serialize, arrays: &Arrays) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(serde_json::json!(description).to_string().as_bytes());
    let own = arrays.iter().filter(|(name, _)| !name.starts_with(PROJECTION));
    own.for_each(|(_, array)| hasher.update(bytemuck::cast_slice(&array.values)));
    hasher.finalize()
}

/// An encoder with fixed weights, on a device.
pub struct Extractor {
    network: Network,
    parameters: Parameters,
    cache: RefCell<Option<FeatureCache>>,
    /// Weights and biases. They differ from run to run, so they come after the cache, on the host.
    projection: Option<[Vec<f32>; 2]>,
    unit: bool,
}

impl Extractor {
    /// How many features an example has.
    pub fn width(&self) -> usize {
        self.projection.as_ref().map_or(self.network.width(), |[_, biases]| biases.len())
    }

    /// The features of each example.
    pub fn features(&self, examples: &Examples) -> Result<Vec<Vec<f32>>> {
        self.features_of(examples, &Vec::from_iter(0..examples.len()))
    }

    pub(crate) fn chunk_len(&self) -> usize {
        self.network.chunk_len(0, 1)
    }

    /// An example gets the same bits in any company.
    pub(crate) fn features_of(&self, examples: &Examples, chosen: &[usize]) -> Result<Vec<Vec<f32>>> {
        let (mut cache, len) = (self.cache.borrow_mut(), self.chunk_len());
        let mut rows = Vec::from_iter(chosen.iter().map(|&i| cache.as_ref()?.get(examples.fingerprint(i))));
        for places in Vec::from_iter((0..rows.len()).filter(|&place| rows[place].is_none())).chunks(len) {
            let chunk = Vec::from_iter(places.iter().map(|&place| chosen[place]));
            let padded = self.network.padded_features(self.parameters.weights(), examples, &chunk, len)?.to_vec()?;
            for (&place, own) in places.iter().zip(padded.chunks(self.network.width().max(1))) {
                cache.iter_mut().for_each(|cache| cache.put(examples.fingerprint(chosen[place]), own));
                rows[place] = Some(own.into());
            }
        }
        Ok(rows.into_iter().map(|row| self.project(row.unwrap_or_default())).collect())
    }

    fn project(&self, row: Vec<f32>) -> Vec<f32> {
        let Some([weights, biases]) = &self.projection else { return row };
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let projected =
            Vec::from_iter(weights.chunks(row.len().max(1)).zip(biases).map(|(own, bias)| dot(own, &row) + bias));
        let length = if self.unit { dot(&projected, &projected).sqrt().max(1e-6) } else { 1.0 };
        projected.into_iter().map(|value| value / length).collect()
    }
}

/// Features as the examples of a member that reads them.
pub(crate) fn as_rows(values: &[f32], width: usize) -> Examples {
    Examples::Rows(Rows { columns: width, values: values.iter().copied().map(f64::from).collect() })
}

impl Model {
    /// Makes a first member's frozen pretrained encoder the trunk, so that prediction can use cached features.
    pub(crate) fn split_off_trunk(&mut self) {
        let Some(Member { architecture, arrays, .. }) = self.members.first_mut() else { return };
        let (encoder, network) = (&architecture.network.encoder.clone(), &mut architecture.network);
        let (&EncoderSpec::Projected { width, .. }, Some(_)) = (encoder, pretrained_base(encoder)) else { return };
        let (head, rest) = std::mem::take(arrays).into_iter().partition(|(name, _)| name.starts_with(HEAD));
        (*arrays, self.trunk) = (head, Some(Frozen { network: network.clone(), arrays: rest }));
        (network.preprocessing, network.encoder) =
            (Preprocessing::Features { width }, EncoderSpec::Mlp { widths: Vec::new() });
        // That preprocessing multiplies by the same.
        let weights = arrays.get_mut(&format!("{HEAD}.weight")).into_iter().flat_map(|array| &mut array.values);
        weights.for_each(|weight| *weight /= (width as f32).sqrt());
    }
}
