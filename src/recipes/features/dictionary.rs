//! Fitting the dictionary encoder, without labels: k-means on whitened windows, then principal components.

use nalgebra::DVector;
use rand::seq::{IndexedRandom, index};

use crate::autograd::Transpose;
use crate::data::{Dataset, Examples};
use crate::gpu::Gpu;
use crate::model::Frozen;
use crate::nn::{Augmentation, DictionarySpec, EncoderSpec, FILTERS, NetworkSpec, Pooling, Preprocessing};
use crate::recipes::encoded::{Encoded, Use, extract};
use crate::recipes::ridge::Affine;
use crate::recipes::subspace::{Matrix, download, less_mean, unit_columns, upload};
use crate::train::Observer;
use crate::{Key, Result};

/// Each becomes four filters: itself, its mirror image, and their negatives.
const CENTRES: usize = 32;
const WINDOW_IMAGES: usize = 500;
const WINDOWS: usize = 20_000;
const KMEANS_ROUNDS: usize = 8;
/// Added to each direction's variance before windows are whitened, so that noise is not blown up.
const WHITENING_FLOOR: f32 = 0.1;
/// A filter responds from this many standard deviations on.
const THRESHOLD: f32 = 0.75;
pub(crate) const COMPONENT_IMAGES: usize = 4000;
/// Components are scaled by their variance to this power: -0.5 would whiten them fully.
const COMPONENT_POWER: f64 = -0.3;
/// What tells an image from its mirror image keeps this weight: enough for a class that depends on it.
const HANDEDNESS: f32 = 0.4;

pub(crate) fn fit(gpu: &Gpu, data: &Dataset, flip: bool, key: Key, observer: &mut Observer) -> Result<Frozen> {
    let (examples, preprocessing, purpose) = (&data.examples, Preprocessing::fit(data)?, Use::of(data));
    let (spec, key) = (sizes(&preprocessing.shape()), key.named("dictionary"));
    let fitted = purpose.fitted(data, &Vec::from_iter(0..examples.len()));
    let sample = index::sample(&mut key.rng(), fitted.len(), fitted.len().min(COMPONENT_IMAGES));
    let sample = Vec::from_iter(sample.into_iter().map(|place| fitted[place]));
    let windows = windows(gpu, examples, &sample[..sample.len().min(WINDOW_IMAGES)], &preprocessing, spec, key)?;
    let arrays = filters(&windows, spec.window, preprocessing.shape()[2], key).arrays(FILTERS);
    let network = NetworkSpec { preprocessing, encoder: EncoderSpec::Dictionary(spec), pooling: Pooling::Mean };
    let base = Frozen { network, arrays };
    let pooled = extract(gpu, &base, (examples, &sample), "dictionary", observer)?;
    // A number, such as an angle, often changes in a mirror.
    let handedness = if flip && purpose == Use::Classes { HANDEDNESS } else { 1.0 };
    let projection = projection(gpu, &pooled, spec, handedness, purpose, key)?;
    Ok(Encoded::projected(base, &pooled, projection, purpose).frozen)
}

/// Keeps about 30 windows per side, whatever the size of the images.
fn sizes(image: &[usize]) -> DictionarySpec {
    let (shorter, longer) = (image[0].min(image[1]), image[0].max(image[1]));
    let reduction = longer.div_ceil(64).min(shorter.div_ceil(8));
    let (window, stride) = match longer / reduction {
        ..=12 => (3, 1),
        13..=36 => (5, 1),
        _ => (6, 2),
    };
    DictionarySpec { reduction, window: window.min(shorter / reduction), stride, filters: 4 * CENTRES, cells: 4 }
}

/// Windows drawn at random from the `chosen` images.
fn windows(
    gpu: &Gpu,
    examples: &Examples,
    chosen: &[usize],
    preprocessing: &Preprocessing,
    spec: DictionarySpec,
    key: Key,
) -> Result<Matrix> {
    let (mut rng, mut values, mut len) = (key.named("windows").rng(), Vec::new(), 1);
    for &image in chosen {
        let all = spec.windows(preprocessing.inputs(gpu, examples, &[image], 0, Augmentation::NONE)?.values()?)?;
        len = all.shape()[3];
        let all = all.to_vec()?;
        values.extend(all.chunks(len).collect::<Vec<_>>().sample(&mut rng, WINDOWS / chosen.len()).copied().flatten());
    }
    Ok(Matrix::from_vec(len, values.len() / len, values))
}

/// Spherical k-means, blind to sign, on whitened windows. The whitening is folded into the filters.
fn filters(windows: &Matrix, side: usize, channels: usize, key: Key) -> Affine {
    let eigen = (windows * windows.transpose() / windows.ncols() as f32).symmetric_eigen();
    let scales = Matrix::from_diagonal(&eigen.eigenvalues.map(|variance| (variance + WHITENING_FLOOR).sqrt().recip()));
    let whitening = &eigen.eigenvectors * scales * eigen.eigenvectors.transpose();
    let (white, mut rng) = (&whitening * windows, key.named("centres").rng());
    // Flat windows, such as a plain background's, would make useless first centres.
    let lively: Vec<_> = (0..white.ncols()).map(|i| (i, white.column(i).norm_squared())).collect();
    let first = (0..CENTRES).map(|_| lively.choose_weighted(&mut rng, |it| it.1).map_or(0, |it| it.0));
    let mut centres = unit_columns(white.select_columns(&first.collect::<Vec<_>>()));
    for _ in 0..KMEANS_ROUNDS {
        for (window, matches) in white.column_iter().zip((centres.transpose() * &white).column_iter()) {
            let nearest = matches.iamax();
            centres.column_mut(nearest).axpy(matches[nearest], &window, 1.0);
        }
        centres = unit_columns(centres);
    }
    let mut filters = centres.transpose() * whitening;
    filters /= ((&filters * windows).norm_squared() / (CENTRES * windows.ncols()) as f32).sqrt().max(1e-6);
    let mirrored = |tap: usize| match (tap / channels, tap % channels) {
        (pixel, channel) if pixel < side * side => (pixel / side * side + side - 1 - pixel % side) * channels + channel,
        _ => tap,
    };
    // A filter's mirror image is its neighbour, so `filter ^ 1` finds it.
    let weight = Matrix::from_fn(4 * CENTRES, windows.nrows(), |filter, tap| {
        [1.0, -1.0][filter / 2 % 2] * filters[(filter / 4, [tap, mirrored(tap)][filter % 2])]
    });
    Affine { weight, bias: DVector::repeat(4 * CENTRES, -THRESHOLD) }
}

/// Mirroring an image only permutes its pooled responses, so the projection can average over it at no cost.
fn projection(
    gpu: &Gpu,
    pooled: &Matrix,
    spec: DictionarySpec,
    handedness: f32,
    purpose: Use,
    key: Key,
) -> Result<Affine> {
    let DictionarySpec { filters, cells, .. } = spec;
    let twin =
        |i: usize| (i / filters / cells * cells + cells - 1 - i / filters % cells) * filters + ((i % filters) ^ 1);
    let twins: Vec<_> = (0..spec.pooled()).map(twin).collect();
    let [own, other] = [0.5 + handedness / 2.0, 0.5 - handedness / 2.0];
    let mean = pooled.column_mean();
    let centred = less_mean(pooled.columns(0, pooled.ncols().min(gpu.budget().buffer_len / twins.len())).into(), &mean);
    let x = upload(gpu, &(centred.select_rows(&twins) * other + centred * own))?;
    let covariance_times =
        |rows: &Matrix| download(&x.matmul(&x.matmul(&upload(gpu, rows)?, Transpose::Neither)?, Transpose::Left)?);
    let components = purpose.components([pooled.ncols(), twins.len()], COMPONENT_POWER, key, covariance_times)?;
    let weight = components.select_columns(&twins) * other + components * own;
    Ok(Affine { bias: -&weight * mean, weight })
}
