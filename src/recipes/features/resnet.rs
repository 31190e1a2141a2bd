//! The features of a frozen pretrained ResNet: the principal components of its last three stages.

use std::sync::Arc;

use nalgebra::DVector;

use super::encoded::{COMPONENT_EXAMPLES, Encoded, FeaturePurpose, extract};
use super::{FeatureSet, Featurizer, Pool};
use crate::algorithms::matrix::{Matrix, minus, scale_columns};
use crate::algorithms::ridge::Affine;
use crate::data::ImageSize;
use crate::model::Pretrained;
use crate::train::Observer;
use crate::{Key, Result};

/// Components are scaled by their variance to this power: -0.5 would whiten them fully.
const COMPONENT_POWER: f64 = -0.15;
/// The spread that each stage's features are scaled to. The last stage alone is too specialised in ImageNet's classes.
const STAGE_WEIGHTS: [f32; Pretrained::STAGES] = [0.5, 1.0, 1.0];
const SMALLEST_USEFUL_SIDE: usize = 64;

pub struct PretrainedFeatures {
    pub pretrained: Arc<Pretrained>,
    pub size: ImageSize,
    pub key: Key,
}

impl Featurizer for PretrainedFeatures {
    fn featurize(&self, pool: &Pool, observer: &mut Observer) -> Result<FeatureSet> {
        if self.size.height.max(self.size.width) < SMALLEST_USEFUL_SIDE {
            let remedy = "give a larger --image-size, and no earlier model of that size";
            log::info!("a pretrained encoder sees little in {}; {remedy}", self.size);
        }
        pool.encoded(|| {
            let base = self.pretrained.frozen(self.size, 1, STAGE_WEIGHTS.len());
            let raw = extract(pool.gpu, &base, (&pool.data.examples, &pool.examples), "features", observer)?;
            let purpose = FeaturePurpose::of(pool.data);
            let fitted = purpose.fitted_positions(pool.data, &pool.examples);
            let sample = Vec::from_iter(fitted.iter().copied().step_by(fitted.len().div_ceil(COMPONENT_EXAMPLES)));
            let mean = raw.column_mean();
            let centred = minus(raw.select_columns(&sample), &mean);
            let (transposed, scales) = (centred.transpose(), stage_scales(&centred));
            let scaled = |rows: Matrix| scale_columns(rows, &scales);
            let times_covariance = |rows: &Matrix| Ok(scaled(scaled(rows.clone()) * &centred * &transposed));
            let size = [sample.len(), raw.nrows()];
            let weight = scaled(purpose.components(size, COMPONENT_POWER, self.key, times_covariance)?);
            Ok(Encoded::projected(base, &raw, Affine { bias: -&weight * mean, weight }, purpose))
        })
    }
}

/// A factor for each feature that gives its stage the wanted spread. Each stage has twice the features of the last.
fn stage_scales(centred: &Matrix) -> DVector<f32> {
    let first = centred.nrows() / ((1 << STAGE_WEIGHTS.len()) - 1);
    let scales = STAGE_WEIGHTS.iter().enumerate().flat_map(|(stage, weight)| {
        let spread = centred.rows((first << stage) - first, first << stage).norm() / (centred.ncols() as f32).sqrt();
        std::iter::repeat_n(weight / spread.max(1e-3), first << stage)
    });
    DVector::from_vec(scales.collect())
}
