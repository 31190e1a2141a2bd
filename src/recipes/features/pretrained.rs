//! A frozen pretrained encoder's features: the principal components of its last three stages.

use nalgebra::DVector;

use crate::data::{Dataset, ImageSize};
use crate::gpu::Gpu;
use crate::model::Pretrained;
use crate::recipes::encoded::{Encoded, Use, extract};
use crate::recipes::ridge::Affine;
use crate::recipes::subspace::{Matrix, less_mean};
use crate::train::Observer;
use crate::{Key, Result};

const COMPONENT_IMAGES: usize = 4000;
/// Components are scaled by their variance to this power: -0.5 would whiten them fully.
const COMPONENT_POWER: f64 = -0.15;
/// The spread that each stage's features are scaled to. The last alone has specialised in ImageNet's classes.
const STAGE_WEIGHTS: [f32; 3] = [0.5, 1.0, 1.0];
const SMALLEST_USEFUL_SIDE: usize = 64;

pub(crate) fn encode(
    gpu: &Gpu,
    pretrained: &Pretrained,
    size: ImageSize,
    (data, chosen): (&Dataset, &[usize]),
    key: Key,
    observer: &mut Observer,
) -> Result<Encoded> {
    if size.height.max(size.width) < SMALLEST_USEFUL_SIDE {
        log::info!(
            "a pretrained encoder sees little in {size}; give a larger --image-size, and no earlier model of that size"
        );
    }
    let frozen = pretrained.frozen(size, 1, STAGE_WEIGHTS.len());
    let raw = extract(gpu, &frozen, (&data.examples, chosen), "features", observer)?;
    let purpose = Use::of(data);
    let fitted = purpose.fitted(data, chosen);
    let sample = Vec::from_iter(fitted.iter().copied().step_by(fitted.len().div_ceil(COMPONENT_IMAGES)));
    let mean = raw.column_mean();
    let centred = less_mean(raw.select_columns(&sample), &mean);
    let scales = stage_scales(&centred);
    let scaled = |mut rows: Matrix| {
        rows.column_iter_mut().zip(&scales).for_each(|(mut column, &scale)| column *= scale);
        rows
    };
    let (transposed, size) = (centred.transpose(), [sample.len(), raw.nrows()]);
    let covariance_times = |rows: &Matrix| Ok(scaled(scaled(rows.clone()) * &centred * &transposed));
    let weight = scaled(purpose.components(size, COMPONENT_POWER, key, covariance_times)?);
    Ok(Encoded::projected(frozen, &raw, Affine { bias: -&weight * mean, weight }, purpose))
}

/// One for each feature. Each stage has twice as many as the one before.
fn stage_scales(centred: &Matrix) -> DVector<f32> {
    let first = centred.nrows() / ((1 << STAGE_WEIGHTS.len()) - 1);
    let scales = STAGE_WEIGHTS.iter().enumerate().flat_map(|(stage, weight)| {
        let spread = centred.rows((first << stage) - first, first << stage).norm() / (centred.ncols() as f32).sqrt();
        std::iter::repeat_n(weight / spread.max(1e-3), first << stage)
    });
    DVector::from_vec(scales.collect())
}
