//! Features that need no labels, computed once, and the frozen encoder that gives them for new examples.

use rand::RngExt;

use crate::data::{Dataset, Examples};
use crate::gpu::Gpu;
use crate::model::Frozen;
use crate::nn::{EncoderSpec, PROJECTION};
use crate::recipes::pool::report;
use crate::recipes::ridge::Affine;
use crate::recipes::subspace::{LARGEST_RANK, Matrix, leading_directions, rank_for, unit_columns};
use crate::train::{Observer, Pace};
use crate::{Key, Result};

/// Fewer unlabeled examples cannot carry the principal components.
const FEWEST_UNLABELED: usize = 64;

/// What features are for. Classes gain from whitening and from unit length; for numbers both cost accuracy.
///
/// Components treat the examples that they were fitted to unlike new ones. So for numbers they are never fitted to
/// labeled ones, whose held-out errors would then be too small, and the intervals too narrow.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Use {
    Classes,
    Numbers,
    /// With too few unlabeled examples. Random directions take the place of the components.
    NumbersAlone,
}

impl Use {
    pub fn of(data: &Dataset) -> Self {
        match data.unlabeled().len() {
            unlabeled if data.schema.classes.is_some() || unlabeled == data.examples.len() => Self::Classes,
            FEWEST_UNLABELED.. => Self::Numbers,
            _ => Self::NumbersAlone,
        }
    }

    /// The places among `chosen` to fit components to; all of them, where too few of those are unlabeled.
    pub fn fitted(self, data: &Dataset, chosen: &[usize]) -> Vec<usize> {
        let unlabeled = Vec::from_iter((0..chosen.len()).filter(|&place| data.label(chosen[place]).is_none()));
        if self == Self::Numbers && unlabeled.len() >= FEWEST_UNLABELED {
            unlabeled
        } else {
            (0..chosen.len()).collect()
        }
    }

    /// As rows, for so many examples of this width. For classes each is scaled by its variance to the `power`.
    pub fn components(
        self,
        [examples, width]: [usize; 2],
        power: f64,
        key: Key,
        covariance_times: impl FnMut(&Matrix) -> Result<Matrix>,
    ) -> Result<Matrix> {
        let (size, key) = ([rank_for(examples), width], key.named("components"));
        match self {
            Self::Classes => leading_directions(size, power, 3, key, covariance_times),
            Self::Numbers => leading_directions(size, 0.0, 3, key, covariance_times),
            Self::NumbersAlone => leading_directions([LARGEST_RANK, width], 0.0, 1, key, |rows| Ok(rows.clone())),
        }
    }
}

pub(crate) struct Encoded {
    pub frozen: Frozen,
    /// A column for each example, with a mean squared length of 1.
    pub features: Matrix,
}

impl Encoded {
    pub fn centred(base: Frozen, raw: &Matrix, purpose: Use) -> Self {
        let weight = Matrix::identity(raw.nrows(), raw.nrows());
        Self::projected(base, raw, Affine { weight, bias: -raw.column_mean() }, purpose)
    }

    /// From what `base` gave for the examples.
    pub fn projected(
        Frozen { mut network, mut arrays }: Frozen,
        raw: &Matrix,
        mut projection: Affine,
        purpose: Use,
    ) -> Self {
        let (mut features, unit) = (projection.apply(raw), purpose == Use::Classes);
        if unit {
            features = unit_columns(features);
        } else {
            let length = (features.cast::<f64>().norm() / (raw.ncols() as f64).sqrt()).max(1e-6) as f32;
            (projection.weight, projection.bias) = (projection.weight / length, projection.bias / length);
            features = projection.apply(raw);
        }
        network.encoder = EncoderSpec::Projected { base: network.encoder.into(), width: features.nrows(), unit };
        arrays.extend(projection.arrays(PROJECTION));
        Self { frozen: Frozen { network, arrays }, features }
    }
}

/// The same features in a random orthonormal basis. Adam gives each coordinate a step of one size, which on
/// principal components would whiten them fully, and drown the few that matter.
pub(crate) fn rotated(mut frozen: Frozen, key: Key) -> Frozen {
    for (_, array) in frozen.arrays.iter_mut().filter(|(name, _)| name.starts_with(PROJECTION)) {
        let (mut rng, width) = (key.named("rotation").rng(), array.shape[1]);
        let rotation = Matrix::from_fn(width, width, |_, _| rng.random_range(-1.0..1.0)).qr().q();
        array.values =
            (Matrix::from_column_slice(array.values.len() / width, width, &array.values) * rotation).data.into();
    }
    frozen
}

/// The features of the `chosen` examples.
pub(crate) fn extract(
    gpu: &Gpu,
    frozen: &Frozen,
    (examples, chosen): (&Examples, &[usize]),
    stage: &str,
    observer: &mut Observer,
) -> Result<Matrix> {
    let (extractor, mut values, mut pace) = (frozen.on(gpu)?, Vec::new(), Pace::start(0));
    // Some chunks at once, since those that are not cached may be few.
    for chunk in chosen.chunks(4 * extractor.chunk_len()) {
        values.extend(extractor.features_of(examples, chunk)?.concat());
        pace.reach(values.len() / extractor.width());
        pace.forecast(&format!("the {stage}"), chosen.len());
        report(observer, stage, values.len() / extractor.width(), chosen.len())?;
    }
    Ok(Matrix::from_vec(extractor.width(), chosen.len(), values))
}
