//! Unfamiliar images and recordings: those whose features are far from the nearest training examples' features.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use super::Caution;
use super::threshold::lowest_usual;
use crate::algorithms::matrix::{Matrix, normalise_columns};
use crate::parallel;

/// An example's likeness is its mean cosine with this many nearest references.
const NEIGHBOURS: usize = 5;
/// Longer feature vectors are folded to this length, which bounds the model's size.
const WIDEST: usize = 1024;
const MOST_STAGES: usize = 8;
/// The share of ordinary examples that may get a caution.
const FALSE_CAUTIONS: f64 = 0.04;
const EXAMPLES_AT_ONCE: usize = 128;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct KnownFeatures {
    stored: Stored,
    /// A row of unit length for each reference example.
    references: Matrix,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Stored {
    width: usize,
    /// How many stages of a ResNet the features come from. It is 1 for any other encoder.
    stages: usize,
    /// The features of the reference examples, as signed bytes in Base64.
    references: String,
    /// An example with a lower likeness is unfamiliar.
    least_likeness: f32,
}

impl From<KnownFeatures> for Stored {
    fn from(known: KnownFeatures) -> Self {
        known.stored
    }
}

impl TryFrom<Stored> for KnownFeatures {
    type Error = &'static str;

    fn try_from(stored: Stored) -> Result<Self, Self::Error> {
        let bytes = STANDARD.decode(&stored.references).unwrap_or_default();
        if bytes.is_empty() || !bytes.len().is_multiple_of(stored.width) || !(1..=MOST_STAGES).contains(&stored.stages)
        {
            return Err("the reference examples are incomplete");
        }
        let values = bytes.iter().map(|&byte| f32::from(byte as i8));
        let references = normalise_columns(Matrix::from_iterator(stored.width, bytes.len() / stored.width, values));
        Ok(Self { stored, references: references.transpose() })
    }
}

impl KnownFeatures {
    /// How many training examples a model keeps the features of.
    pub const REFERENCES: usize = 400;

    /// `None` for too few examples to judge by.
    pub fn fit(features: &[Vec<f32>], stages: usize) -> Option<Self> {
        let width = features.get(NEIGHBOURS)?.len().min(WIDEST);
        let exact = folded(features, width, stages);
        let bytes = exact.column_iter().flat_map(|own| (own * (127.0 / own.amax().max(1e-12))).data.as_vec().clone());
        let references = STANDARD.encode(Vec::from_iter(bytes.map(|value| value.round() as i8 as u8)));
        let mut known = Self::try_from(Stored { width, stages, references, least_likeness: 0.0 }).ok()?;
        let mut cosines = &known.references * exact;
        cosines.fill_diagonal(-1.0);
        known.stored.least_likeness =
            lowest_usual(likenesses(cosines), FALSE_CAUTIONS).filter(|least| least.is_finite())?;
        Some(known)
    }

    /// `what` names one example.
    pub fn cautions(&self, features: &[Vec<f32>], what: &str) -> Vec<Option<Caution>> {
        let Stored { width, stages, .. } = self.stored;
        let of_chunk = |chunk: &[Vec<f32>]| likenesses(&self.references * folded(chunk, width, stages));
        let caution = |likeness: f32| {
            (likeness < self.stored.least_likeness)
                .then(|| Caution::new(format!("the {what} is unlike those of training"), ""))
        };
        parallel::flat_map_chunks(features, EXAMPLES_AT_ONCE, |chunk| {
            of_chunk(chunk).into_iter().map(caution).collect()
        })
    }
}

/// A column of unit length for each example. Features past the `width` are added to the first ones.
fn folded(features: &[Vec<f32>], width: usize, stages: usize) -> Matrix {
    let features = Vec::from_iter(features.iter().map(|own| with_equal_stages(own, stages)));
    normalise_columns(Matrix::from_fn(width, features.len(), |k, i| features[i].iter().skip(k).step_by(width).sum()))
}

/// Scales each ResNet stage's features to unit length. Otherwise the early stages' larger values would drown the last
/// stage, which says most about what an image shows. Each stage has twice the features of the stage before.
fn with_equal_stages(features: &[f32], stages: usize) -> Vec<f32> {
    let first = features.len() / ((1 << stages) - 1);
    let scaled = (0..stages).flat_map(|stage| {
        let own = &features[(first << stage) - first..][..first << stage];
        let length = own.iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-12);
        own.iter().map(move |value| value / length)
    });
    scaled.collect()
}

/// For each column, the mean of its largest cosines.
fn likenesses(mut cosines: Matrix) -> Vec<f32> {
    let references = cosines.nrows();
    let count = NEIGHBOURS.min(references);
    let likeness = |own: &mut [f32]| {
        own.select_nth_unstable_by(count - 1, |a, b| b.total_cmp(a));
        own[..count].iter().sum::<f32>() / count as f32
    };
    cosines.as_mut_slice().chunks_mut(references).map(likeness).collect()
}
