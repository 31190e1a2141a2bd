//! The features of a frozen pretrained encoder: the principal components of a transformer's output, or of a ResNet's
//! last three stages.

use std::sync::Arc;

use nalgebra::DVector;

use super::encoded::Encoded;
use super::{ExamplePool, FeatureSet, Featurizer};
use crate::algorithms::matrix::Matrix;
use crate::data::Examples;
use crate::gpu::Budget;
use crate::model::{Model, Pretrained};
use crate::nn::Preprocessing;
use crate::notices::{Notice, note};
use crate::settings::IMAGE_SIZE;
use crate::train::Observer;
use crate::{Key, Result};

/// Components are scaled by their variance to this power: -0.5 would whiten them fully.
const RESNET_POWER: f64 = -0.15;
const TRANSFORMER_POWER: f64 = 0.0;
/// The spread that each stage's features are scaled to. The last stage alone is too specialised in ImageNet's classes.
const STAGE_WEIGHTS: [f32; Pretrained::STAGES] = [0.5, 1.0, 1.0];
const SMALLEST_USEFUL_SIDE: usize = 64;
/// On a slow device, a transformer encodes unlabeled examples of about this many tokens in all, or the fewest that
/// help.
const MODEST_TOKENS: usize = 1_000_000;
const FEWEST_EXAMPLES: usize = 2000;

pub struct PretrainedFeatures {
    pub pretrained: Arc<Pretrained>,
    pub key: Key,
}

impl PretrainedFeatures {
    /// How many of the unlabeled examples to encode.
    pub fn affordable(&self, examples: &Examples, budget: Budget) -> usize {
        self.pretrained.tokens_per_example(examples, budget).map_or(usize::MAX, |tokens| affordable(tokens, budget))
    }
}

/// How many of these examples a device can afford to run a model on. Only a transformer of texts sets a limit.
pub fn affordable_for(model: &Model, examples: &Examples, budget: Budget) -> usize {
    model.tokens().map_or(usize::MAX, |tokens| affordable(tokens.mean_estimate(examples), budget))
}

fn affordable(tokens_per_example: usize, budget: Budget) -> usize {
    if budget.is_ample { usize::MAX } else { (MODEST_TOKENS / tokens_per_example.max(1)).max(FEWEST_EXAMPLES) }
}

impl Featurizer for PretrainedFeatures {
    fn featurize(&self, pool: &ExamplePool, observer: &mut Observer) -> Result<FeatureSet> {
        pool.encoded(|| {
            let base = self.pretrained.frozen(pool.data, pool.gpu.budget())?;
            match &base.network.preprocessing {
                Preprocessing::Pixels { size, .. } if size.height.max(size.width) < SMALLEST_USEFUL_SIDE => {
                    let remedy = format!("give a larger {IMAGE_SIZE}, and no earlier model of that size");
                    note!("small_images", format!("a pretrained encoder sees little in {size}"), remedy);
                }
                Preprocessing::Tokens(tokens) => {
                    let count = tokens.count_partly_read(&pool.data.examples.select(&pool.examples));
                    tokens.partly_read(count).inspect(Notice::tell);
                }
                _ => {}
            }
            let raw = pool.extract_all(&base, observer)?;
            if let texts @ 1.. = pool.data.schema.input.text_columns().len() {
                return Encoded::principal_of_each(pool, base, &raw, texts, self.key);
            }
            match self.pretrained.is_transformer() {
                true => Encoded::principal(pool, base, &raw, TRANSFORMER_POWER, 0, self.key, None),
                false => Encoded::principal(pool, base, &raw, RESNET_POWER, 0, self.key, Some(stage_scales)),
            }
        })
    }
}

/// A factor for each feature that gives its stage the wanted spread. Each stage has twice the features of the stage
/// before.
fn stage_scales(centred: &Matrix) -> DVector<f32> {
    let first = centred.nrows() / ((1 << STAGE_WEIGHTS.len()) - 1);
    let scales = STAGE_WEIGHTS.iter().enumerate().flat_map(|(stage, weight)| {
        let spread = centred.rows((first << stage) - first, first << stage).norm() / (centred.ncols() as f32).sqrt();
        std::iter::repeat_n(weight / spread.max(1e-3), first << stage)
    });
    DVector::from_vec(scales.collect())
}
