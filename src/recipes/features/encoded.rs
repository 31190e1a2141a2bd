//! What the featurizers with a frozen encoder share: running it, and projecting its output on principal components.

use nalgebra::DVector;

use super::{ExamplePool, FeatureSet};
use crate::algorithms::matrix::{Matrix, minus, normalise_columns, scale_columns};
use crate::algorithms::pca::{LARGEST_RANK, leading_directions, rank_for};
use crate::algorithms::ridge::Affine;
use crate::data::Dataset;
use crate::model::Frozen;
use crate::nn::{Array, EncoderSpec, PROJECTION};
use crate::recipes::progress::as_stage;
use crate::train::{CheckpointEntry, Checkpointable, Observer, Pace};
use crate::{Key, Result};

/// Principal components are fitted to at most this many examples.
pub const COMPONENT_EXAMPLES: usize = 4000;
/// With fewer unlabeled examples than this, they alone cannot give principal components.
const FEWEST_UNLABELED: usize = 64;
/// The name of a matrix's array in a checkpoint entry.
const VALUES: &str = "values";

/// What the features will predict. Whitening them and scaling them to unit length helps classes, but harms numbers.
///
/// Principal components describe the examples that they were fitted to better than new ones. So for numbers they are
/// not fitted to labeled examples, whose held-out errors would then be too small, and the intervals too narrow.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FeaturePurpose {
    Classes,
    Numbers,
    /// Random directions then take the place of principal components.
    NumbersWithFewUnlabeled,
}

impl FeaturePurpose {
    pub fn of(data: &Dataset) -> Self {
        match data.unlabeled().len() {
            unlabeled if !data.labels.list().are_ordered() || unlabeled == data.examples.len() => Self::Classes,
            FEWEST_UNLABELED.. => Self::Numbers,
            _ => Self::NumbersWithFewUnlabeled,
        }
    }

    /// The positions of the `examples` that components may be fitted to.
    pub fn fitted_positions(self, data: &Dataset, examples: &[usize]) -> Vec<usize> {
        let all = 0..examples.len();
        let unlabeled = Vec::from_iter(all.clone().filter(|&position| data.label(examples[position]).is_none()));
        if self == Self::Numbers && unlabeled.len() >= FEWEST_UNLABELED { unlabeled } else { all.collect() }
    }

    /// The first `rank` principal components of examples of this `width`, as rows. For classes, each is scaled by its
    /// variance to the `power`. `times_covariance` multiplies rows by the examples' covariance matrix.
    pub fn components(
        self,
        size @ [_, width]: [usize; 2],
        power: f64,
        key: Key,
        mut times_covariance: impl FnMut(&Matrix) -> Result<Matrix>,
    ) -> Result<Matrix> {
        let key = key.named("components");
        let mut times_identity = |rows: &Matrix| Ok(rows.clone());
        match self {
            Self::Classes => leading_directions(size, power, 3, key, &mut times_covariance),
            Self::Numbers => leading_directions(size, 0.0, 3, key, &mut times_covariance),
            Self::NumbersWithFewUnlabeled => {
                leading_directions([LARGEST_RANK, width], 0.0, 1, key, &mut times_identity)
            }
        }
    }
}

/// A frozen encoder, and its features of some examples.
pub(super) struct Encoded {
    pub encoder: Frozen,
    /// A column for each example. Their mean squared length is 1.
    pub values: Matrix,
}

impl Encoded {
    /// Like [`Self::projected`], with a projection that only subtracts the mean.
    pub fn centred(base: Frozen, raw: &Matrix, purpose: FeaturePurpose) -> Self {
        let weight = Matrix::identity(raw.nrows(), raw.nrows());
        Self::projected(base, raw, Affine { weight, bias: -raw.column_mean() }, purpose)
    }

    /// Like [`Self::projected`], on the principal components of the `raw` features of a pool. For classes, each
    /// component is scaled by its variance to the `power`. Before that, `scales_of` may give a factor for each of the
    /// centred features. There are at least `least_rank` components.
    pub fn principal(
        ExamplePool { data, examples, .. }: &ExamplePool,
        base: Frozen,
        raw: &Matrix,
        power: f64,
        least_rank: usize,
        key: Key,
        scales_of: Option<fn(&Matrix) -> DVector<f32>>,
    ) -> Result<Self> {
        let purpose = FeaturePurpose::of(data);
        let fitted = purpose.fitted_positions(data, examples);
        let sample = Vec::from_iter(fitted.iter().copied().step_by(fitted.len().div_ceil(COMPONENT_EXAMPLES)));
        let mean = raw.column_mean();
        let centred = minus(raw.select_columns(&sample), &mean);
        let transposed = centred.transpose();
        let scales = scales_of.map_or_else(|| DVector::repeat(raw.nrows(), 1.0), |scales_of| scales_of(&centred));
        let scaled = |rows: Matrix| scale_columns(rows, &scales);
        let times_covariance = |rows: &Matrix| Ok(scaled(scaled(rows.clone()) * &centred * &transposed));
        let rank = rank_for(sample.len()).max(least_rank);
        let weight = scaled(purpose.components([rank, raw.nrows()], power, key, times_covariance)?);
        Ok(Self::projected(base, raw, Affine { bias: -&weight * mean, weight }, purpose))
    }

    /// Like [`Self::principal`], for rows with several `texts`, whose `raw` features are those of each text in turn. Each text
    /// gets components of its own, so that a learner can read it alone.
    pub fn principal_of_each(pool: &ExamplePool, base: Frozen, raw: &Matrix, texts: usize, key: Key) -> Result<Self> {
        let purpose = FeaturePurpose::of(pool.data);
        let fitted = purpose.fitted_positions(pool.data, &pool.examples);
        let sample = Vec::from_iter(fitted.iter().copied().step_by(fitted.len().div_ceil(COMPONENT_EXAMPLES)));
        let width = raw.nrows() / texts;
        let rank = (2 * rank_for(sample.len()) / (texts + 1)).next_multiple_of(16);
        let mut blocks = Vec::new();
        for text in 0..texts {
            // An empty text has zeros, which centring would turn into an outlier. Dropping the direction of the mean centres
            // the others, and leaves the zeros in the middle.
            let own = raw.rows(text * width, width);
            let mean = own.column_mean().try_normalize(1e-12).unwrap_or_else(|| DVector::zeros(width));
            let without_mean = |rows: Matrix| &rows - &rows * &mean * mean.transpose();
            let transposed = without_mean(own.select_columns(&sample).transpose());
            let centred = transposed.transpose();
            let times_covariance = |rows: &Matrix| Ok(rows * &centred * &transposed);
            blocks.push(without_mean(purpose.components([rank, width], 0.0, key.at(text), times_covariance)?));
        }
        let rank = blocks[0].nrows();
        let mut weight = Matrix::zeros(texts * rank, raw.nrows());
        blocks
            .iter()
            .enumerate()
            .for_each(|(text, block)| weight.view_mut((text * rank, text * width), (rank, width)).copy_from(block));
        Ok(Self::projected(base, raw, Affine { bias: DVector::zeros(weight.nrows()), weight }, purpose))
    }

    /// Like [`Self::principal`], with components that are fitted to at most `most` of the pool's examples. The raw features
    /// of the others are never held together.
    pub fn principal_of_sample(
        pool: &ExamplePool,
        base: Frozen,
        most: usize,
        power: f64,
        key: Key,
        scales_of: Option<fn(&Matrix) -> DVector<f32>>,
        observer: &mut Observer,
    ) -> Result<Self> {
        let examples = pool.examples.iter().copied().step_by(pool.examples.len().div_ceil(most));
        let sample = &ExamplePool { examples: examples.collect(), ..*pool };
        let raw = sample.extract(&base, &sample.examples, "components", observer)?;
        // With few unlabeled examples, the usual rank would drop directions in which the labeled ones differ.
        let least_rank = pool.data.labeled().len().next_multiple_of(16).min(LARGEST_RANK);
        let encoder = Self::principal(sample, base, &raw, power, least_rank, key, scales_of)?.encoder;
        Ok(Self { values: pool.extract_all(&encoder, observer)?, encoder })
    }

    /// Puts a `projection` on top of the encoder `base`, whose own features of the examples are `raw`.
    pub fn projected(mut base: Frozen, raw: &Matrix, mut projection: Affine, purpose: FeaturePurpose) -> Self {
        let unit = purpose == FeaturePurpose::Classes;
        let mut values = projection.apply(raw);
        if unit {
            values = normalise_columns(values);
        } else {
            let length = (values.cast::<f64>().norm() / (raw.ncols() as f64).sqrt()).max(1e-6) as f32;
            projection = Affine { weight: projection.weight / length, bias: projection.bias / length };
            values = projection.apply(raw);
        }
        base.network.encoder =
            EncoderSpec::Projected { base: base.network.encoder.into(), width: values.nrows(), unit };
        base.arrays.extend(projection.to_layer(PROJECTION));
        Self { encoder: base, values }
    }
}

impl ExamplePool<'_> {
    /// The feature set of a frozen encoder. `encode` fits that encoder and runs it on the pool.
    pub(super) fn encoded(&self, encode: impl FnOnce() -> Result<Encoded>) -> Result<FeatureSet> {
        let Encoded { encoder, values } = self.remember("features", encode)?;
        Ok(FeatureSet::new(self, values, Some(encoder), None))
    }

    /// Runs an encoder on all examples of the pool.
    pub(super) fn extract_all(&self, encoder: &Frozen, observer: &mut Observer) -> Result<Matrix> {
        self.extract(encoder, &self.examples, "features", observer)
    }

    /// Runs an encoder on the `chosen` examples of the data, and reports its progress as `stage`.
    pub(super) fn extract(
        &self,
        encoder: &Frozen,
        chosen: &[usize],
        stage: &str,
        observer: &mut Observer,
    ) -> Result<Matrix> {
        let examples = &self.data.examples;
        let extractor = encoder.extractor(self.gpu)?;
        let mut values = Vec::new();
        let mut pace = Pace::start(0);
        let mut done = 0;
        for chunk in extractor.runs(examples, chosen) {
            values.extend(extractor.features_of(examples, chunk)?.concat());
            done += chunk.len();
            pace.reach(done);
            pace.forecast(&format!("the {stage}"), chosen.len());
            as_stage(observer, stage)(done, chosen.len())?;
        }
        // A row with texts has the features of each.
        Ok(Matrix::from_vec(values.len().checked_div(done).unwrap_or(extractor.width()), done, values))
    }
}

impl Checkpointable for Matrix {
    fn to_entry(&self) -> CheckpointEntry {
        let array = Array { shape: vec![self.ncols(), self.nrows()], values: self.as_slice().into() };
        CheckpointEntry::new((), [(VALUES.into(), array)].into())
    }

    fn from_entry(mut entry: CheckpointEntry) -> Option<Self> {
        let Array { shape, values } = entry.arrays.remove(VALUES)?;
        let [columns, rows] = shape.try_into().ok()?;
        Some(Self::from_vec(rows, columns, values))
    }
}

impl Checkpointable for Frozen {
    fn to_entry(&self) -> CheckpointEntry {
        CheckpointEntry::new(&self.network, self.arrays.clone())
    }

    fn from_entry(entry: CheckpointEntry) -> Option<Self> {
        Some(Self { network: entry.facts()?, arrays: entry.arrays })
    }
}

impl Checkpointable for Encoded {
    fn to_entry(&self) -> CheckpointEntry {
        let mut entry = self.encoder.to_entry();
        entry.arrays.extend(self.values.to_entry().arrays);
        entry
    }

    fn from_entry(mut entry: CheckpointEntry) -> Option<Self> {
        let values = Matrix::from_entry(CheckpointEntry::new((), [entry.arrays.remove_entry(VALUES)?].into()))?;
        Some(Self { encoder: Frozen::from_entry(entry)?, values })
    }
}
