//! An encoder whose weights no longer change, and running it on the device.

use std::cell::RefCell;

use nalgebra::DVectorView;
use serde::{Deserialize, Serialize};

use super::feature_cache::FeatureCache;
use crate::data::{Examples, Images};
use crate::gpu::Gpu;
use crate::nn::{Arrays, Builder, EncoderSpec, Network, NetworkSpec, PROJECTION, Parameters, Preprocessing};
use crate::parallel;
use crate::{Error, Result};

const TOKENS_PER_RUN: usize = 12_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Frozen {
    pub network: NetworkSpec,
    #[serde(skip)]
    pub arrays: Arrays,
}

impl Frozen {
    /// Moves the encoder to a device.
    pub fn extractor(&self, gpu: &Gpu) -> Result<Extractor> {
        let mut spec = self.network.clone();
        let mut projection = None;
        // Cautions need the features before the projection, which drops what the training examples did not vary in.
        if let Some(base) = Self::pretrained_base(&self.network).or(self.windowed_base()) {
            spec.encoder = base.clone();
            let part = |kind| {
                self.arrays.get(&format!("{PROJECTION}.{kind}")).map_or(Vec::new(), |array| array.values.clone())
            };
            projection = Some(["weight", "bias"].map(part));
        }
        let mut builder = Builder::stored(1, &self.arrays);
        let network = spec.build(gpu, &mut builder)?;
        // The projection of rows with texts reads the features of each text in turn.
        let is_whole = |[weights, biases]: &[Vec<f32>; 2]| {
            !weights.is_empty() && weights.len().checked_rem(biases.len().saturating_mul(network.width())) == Some(0)
        };
        if !projection.as_ref().is_none_or(is_whole) {
            return Err(Error::input("the model's projection does not fit its encoder; train it again"));
        }
        // A grey image has the features of the same image in RGB, so the two share a cache.
        if let Preprocessing::Pixels { size, .. } = &mut spec.preprocessing {
            size.channels = 3;
        }
        let open_cache = || FeatureCache::open(gpu, fingerprint(&spec, &self.arrays), network.width());
        let cache = is_pretrained(&spec.encoder).then(open_cache).flatten().into();
        let unit = matches!(self.network.encoder, EncoderSpec::Projected { unit: true, .. });
        Ok(Extractor { unit, network, parameters: builder.build(gpu)?, cache, projection, skipped: 0 })
    }

    /// How many stages of a pretrained ResNet its unprojected features come from; 1 for any other encoder.
    pub(super) fn stages(&self) -> usize {
        let Some(EncoderSpec::Pretrained { stages, .. }) = Self::pretrained_base(&self.network) else { return 1 };
        *stages
    }

    /// If this network is a projection on top of a view of recordings, that view.
    fn windowed_base(&self) -> Option<&EncoderSpec> {
        let EncoderSpec::Projected { base, .. } = &self.network.encoder else { return None };
        matches!(**base, EncoderSpec::Windowed(_)).then_some(base)
    }

    /// If this network is a projection on top of a pretrained encoder of whole examples, that encoder.
    pub(super) fn pretrained_base(network: &NetworkSpec) -> Option<&EncoderSpec> {
        let EncoderSpec::Projected { base, .. } = &network.encoder else { return None };
        base.is_pretrained_on_whole_examples().then_some(base)
    }
}

pub(super) fn is_pretrained(encoder: &EncoderSpec) -> bool {
    encoder.is_transformer() || matches!(encoder, EncoderSpec::Pretrained { .. })
}

/// A hash of an encoder's description and weights. It leaves out any projection, as the cache does.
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
    /// The weights and biases of a final linear layer. They differ from run to run, so the cache holds the features
    /// before this layer.
    projection: Option<[Vec<f32>; 2]>,
    /// Whether the projected features are scaled to unit length.
    unit: bool,
    /// How many of the first features are left out of the result, though the cache keeps them.
    skipped: usize,
}

impl Extractor {
    /// Leaves out the first `skipped` features of each example.
    pub(super) fn without_first(self, skipped: usize) -> Self {
        Self { skipped, ..self }
    }

    /// How many features an example has.
    pub fn width(&self) -> usize {
        self.projection.as_ref().map_or(self.network.width(), |[_, biases]| biases.len()) - self.skipped
    }

    /// The features of each example.
    pub fn features(&self, examples: &Examples) -> Result<Vec<Vec<f32>>> {
        self.features_of(examples, &Vec::from_iter(0..examples.len()))
    }

    /// Cuts the `chosen` examples into batches of a few seconds at most, so that progress can be shown between them.
    pub(crate) fn runs<'a>(&self, examples: &Examples, chosen: &'a [usize]) -> Vec<&'a [usize]> {
        let Preprocessing::Tokens(tokens) = &self.network.preprocessing else {
            // Cached examples are skipped, so take several chunks at once to keep the chunks of uncached examples full.
            return chosen.chunks(4 * self.network.chunk_len(0, 1)).collect();
        };
        let mut count = 0;
        let ends_run = |&text: &usize| {
            count = if count < TOKENS_PER_RUN { count } else { 0 } + tokens.estimate(examples, text);
            count >= TOKENS_PER_RUN
        };
        chosen.split_inclusive(ends_run).collect()
    }

    /// An example's features do not depend on the rest of its batch.
    pub(crate) fn features_of(&self, examples: &Examples, chosen: &[usize]) -> Result<Vec<Vec<f32>>> {
        Ok(self.unprojected(examples, chosen)?.iter().map(|row| self.project(row).split_off(self.skipped)).collect())
    }

    /// The features before the last linear layer. A row with texts has those of each text in turn, and zeros for an empty
    /// text.
    pub(super) fn unprojected(&self, examples: &Examples, chosen: &[usize]) -> Result<Vec<Vec<f32>>> {
        let Some(columns) = examples.split_into_texts(chosen) else { return self.encode(examples, chosen) };
        let mut rows = vec![Vec::new(); chosen.len()];
        for column in &columns {
            let filled =
                Vec::from_iter((0..chosen.len()).filter(|&row| !column.text_columns()[0].text(row).is_empty()));
            let end = rows.first().map_or(0, Vec::len) + self.network.width();
            filled.iter().zip(self.encode(column, &filled)?).for_each(|(&row, own)| rows[row].extend(own));
            rows.iter_mut().for_each(|row| row.resize(end, 0.0));
        }
        Ok(rows)
    }

    /// The network's features of the examples, from the cache where it has them.
    fn encode(&self, examples: &Examples, chosen: &[usize]) -> Result<Vec<Vec<f32>>> {
        let mut cache = self.cache.borrow_mut();
        let len = self.network.padded_len(self.network.chunk_len(0, 1), chosen.len());
        let mut rows = Vec::from_iter(chosen.iter().map(|&i| cache.as_ref()?.get(cache_key(examples, i))));
        for uncached in Vec::from_iter((0..rows.len()).filter(|&row| rows[row].is_none())).chunks(len) {
            let chunk = Vec::from_iter(uncached.iter().map(|&row| chosen[row]));
            let padded = self.network.padded_features(self.parameters.weights(), examples, &chunk, len)?.to_vec()?;
            for (&row, own) in uncached.iter().zip(padded.chunks(self.network.width().max(1))) {
                cache.iter_mut().for_each(|cache| cache.put(cache_key(examples, chosen[row]), own));
                rows[row] = Some(own.into());
            }
        }
        Ok(rows.into_iter().map(Option::unwrap_or_default).collect())
    }

    pub(super) fn project(&self, row: &[f32]) -> Vec<f32> {
        let Some([weights, biases]) = &self.projection else { return row.into() };
        let dot = |a: &[f32], b: &[f32]| DVectorView::from(a).dot(&DVectorView::from(b));
        let output = |index: usize| dot(&weights[index * row.len()..][..row.len()], row) + biases[index];
        // Short rows are not worth another thread's waking.
        let outputs_in_a_job = (1 << 18) / row.len().max(1) + 1;
        let projected = parallel::flat_map_ranges(biases.len(), outputs_in_a_job, &|job| job.map(output).collect());
        let length = if self.unit { dot(&projected, &projected).sqrt().max(1e-6) } else { 1.0 };
        projected.into_iter().map(|value| value / length).collect()
    }
}

/// An example's fingerprint, which for a grey image is that of the same image in RGB.
fn cache_key(examples: &Examples, i: usize) -> u64 {
    examples.get::<Images>().map_or_else(|| examples.fingerprint(i), |images| images.fingerprint_in_rgb(i))
}
