//! Features that need no labels, computed once, and the frozen encoder that gives them for new examples.

use rand::RngExt;

use super::pool::report;
use super::ridge::Affine;
use super::subspace::{Matrix, unit_columns};
use crate::data::Examples;
use crate::gpu::Gpu;
use crate::model::Frozen;
use crate::nn::{EncoderSpec, PROJECTION};
use crate::train::{Observer, Pace};
use crate::{Key, Result};

pub(super) struct Encoded {
    pub frozen: Frozen,
    /// A column of unit length for each example.
    pub features: Matrix,
}

impl Encoded {
    pub fn centred(base: Frozen, raw: &Matrix) -> Self {
        Self::projected(
            base,
            raw,
            &Affine { weight: Matrix::identity(raw.nrows(), raw.nrows()), bias: -raw.column_mean() },
        )
    }

    /// From what `base` gave for the examples.
    pub fn projected(base: Frozen, raw: &Matrix, projection: &Affine) -> Self {
        Self { frozen: projected(base, projection), features: unit_columns(projection.apply(raw)) }
    }
}

pub(super) fn projected(Frozen { mut network, mut arrays }: Frozen, projection: &Affine) -> Frozen {
    network.encoder = EncoderSpec::Projected { base: network.encoder.into(), width: projection.bias.len() };
    arrays.extend(projection.arrays(PROJECTION));
    Frozen { network, arrays }
}

/// The same features in a random orthonormal basis. Adam gives each coordinate a step of one size, which on
/// principal components would whiten them fully, and drown the few that matter.
pub(super) fn rotated(mut frozen: Frozen, key: Key) -> Frozen {
    for (_, array) in frozen.arrays.iter_mut().filter(|(name, _)| name.starts_with(PROJECTION)) {
        let (mut rng, width) = (key.named("rotation").rng(), array.shape[1]);
        let rotation = Matrix::from_fn(width, width, |_, _| rng.random_range(-1.0..1.0)).qr().q();
        array.values =
            (Matrix::from_column_slice(array.values.len() / width, width, &array.values) * rotation).data.into();
    }
    frozen
}

/// The features of the `chosen` examples.
pub(super) fn extract(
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
