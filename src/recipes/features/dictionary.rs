//! The features of images without a pretrained encoder. k-means on small whitened windows gives one layer of filters
//! (Coates and Ng), and their pooled responses are reduced to principal components.

use std::time::Instant;

use nalgebra::DVector;
use rand::seq::{IndexedRandom, index};

use super::encoded::{COMPONENT_EXAMPLES, Encoded, FeaturePurpose};
use super::{ExamplePool, FeatureSet, Featurizer};
use crate::algorithms::kmeans::{Geometry, kmeans};
use crate::algorithms::matrix::{Matrix, download, minus, normalise_columns, upload};
use crate::algorithms::pca::rank_for;
use crate::algorithms::ridge::Affine;
use crate::autograd::Transpose;
use crate::model::Frozen;
use crate::nn::{Augmentation, DictionarySpec, EncoderSpec, FILTERS, NetworkSpec, Pooling, Preprocessing};
use crate::notices::note;
use crate::train::{Observer, roughly};
use crate::{Key, Result};

/// Each centre becomes four filters: itself, its mirror image, and their negatives.
const CENTRES: usize = 32;
/// k-means sees this many windows, from this many images.
const WINDOWS: usize = 20_000;
const WINDOW_IMAGES: usize = 500;
const KMEANS_ROUNDS: usize = 8;
/// Added to each direction's variance before windows are whitened, so that noise is not blown up.
const WHITENING_FLOOR: f32 = 0.1;
/// A filter responds to what is more than this many standard deviations above its mean.
const THRESHOLD: f32 = 0.75;
/// Components are scaled by their variance to this power: -0.5 would whiten them fully.
const COMPONENT_POWER: f64 = -0.3;
/// The weight of the difference between an image and its mirror image. It is small, as most classes look the same in a
/// mirror, but enough for a class that does not.
const MIRROR_DIFFERENCE: f32 = 0.4;

pub struct Dictionary {
    /// The dictionary of an earlier model, to use in place of fitting a dictionary.
    pub inherited: Option<Frozen>,
    /// Whether an image and its mirror image usually have the same class.
    pub flip: bool,
    pub key: Key,
    /// Images are reduced by a whole factor, until their sides are no longer than this.
    pub longest_side: usize,
}

impl Featurizer for Dictionary {
    fn featurize(&self, pool: &ExamplePool, observer: &mut Observer) -> Result<FeatureSet> {
        pool.encoded(|| {
            let started = Instant::now();
            let encoder = self.encoder(pool, observer)?;
            let seconds_each =
                started.elapsed().as_secs_f64() / pool.data.examples.len().min(COMPONENT_EXAMPLES) as f64;
            note!(
                "time_left",
                format!("the remaining features should take {}", roughly(seconds_each * pool.examples.len() as f64))
            );
            Ok(Encoded { values: pool.extract_all(&encoder, observer)?, encoder })
        })
    }

    fn encoder(&self, pool: &ExamplePool, observer: &mut Observer) -> Result<Frozen> {
        self.inherited.clone().map_or_else(|| pool.checkpoints.remember("dictionary", || self.fit(pool, observer)), Ok)
    }
}

impl Dictionary {
    pub fn new(inherited: Option<Frozen>, flip: bool, key: Key) -> Self {
        Self { inherited, flip, key, longest_side: 64 }
    }

    /// Fits on a sample of all the data's images, whichever of them are in the pool.
    fn fit(&self, pool: &ExamplePool, observer: &mut Observer) -> Result<Frozen> {
        let ExamplePool { gpu, data, .. } = *pool;
        let preprocessing = Preprocessing::fit(data)?;
        let purpose = FeaturePurpose::of(data);
        let spec = sizes(&preprocessing.shape(), self.longest_side);
        let key = self.key.named("dictionary");
        let fitted = purpose.fitted_positions(data, &Vec::from_iter(0..data.examples.len()));
        let sample = index::sample(&mut key.rng(), fitted.len(), fitted.len().min(COMPONENT_EXAMPLES));
        let sample = Vec::from_iter(sample.into_iter().map(|position| fitted[position]));
        let windows = draw_windows(pool, &sample[..sample.len().min(WINDOW_IMAGES)], &preprocessing, spec, key)?;
        let arrays = filters(&windows, spec.window, preprocessing.shape()[2], key)?.to_layer(FILTERS);
        let network = NetworkSpec { preprocessing, encoder: EncoderSpec::Dictionary(spec), pooling: Pooling::Mean };
        let base = Frozen { network, arrays };
        let responses = pool.extract(&base, &sample, "dictionary", observer)?;

        // Mirroring an image only permutes its responses, so the projection can mix in the mirror image's at no cost.
        // A number, such as an angle, often changes in a mirror, so nothing is mixed in for numbers.
        let difference = if self.flip && purpose == FeaturePurpose::Classes { MIRROR_DIFFERENCE } else { 1.0 };
        let [own_weight, mirror_weight] = [0.5 + difference / 2.0, 0.5 - difference / 2.0];
        let mirrored = mirrored_responses(spec);
        let mean = responses.column_mean();
        let count = responses.ncols().min(gpu.budget().buffer_len / mirrored.len());
        let centred = minus(responses.columns(0, count).into(), &mean);
        let x = upload(gpu, &(centred.select_rows(&mirrored) * mirror_weight + centred * own_weight))?;
        let times_covariance =
            |rows: &Matrix| download(&x.matmul(&x.matmul(&upload(gpu, rows)?, Transpose::Neither)?, Transpose::Left)?);
        let components =
            purpose.components([rank_for(sample.len()), mirrored.len()], COMPONENT_POWER, key, times_covariance)?;
        let weight = components.select_columns(&mirrored) * mirror_weight + components * own_weight;
        Ok(Encoded::projected(base, &responses, Affine { bias: -&weight * mean, weight }, purpose).encoder)
    }
}

/// Sizes that give about 30 windows along a side, whatever the size of the images.
fn sizes(image: &[usize], longest_side: usize) -> DictionarySpec {
    let shorter = image[0].min(image[1]);
    let longer = image[0].max(image[1]);
    let reduction = longer.div_ceil(longest_side).min(shorter.div_ceil(8));
    let (window, stride) = match longer / reduction {
        ..=12 => (3, 1),
        13..=36 => (5, 1),
        _ => (6, 2),
    };
    DictionarySpec { reduction, window: window.min(shorter / reduction), stride, filters: 4 * CENTRES, cells: 4 }
}

/// Windows drawn at random from some `images` of the data, a column for each.
fn draw_windows(
    pool: &ExamplePool,
    images: &[usize],
    pixels: &Preprocessing,
    spec: DictionarySpec,
    key: Key,
) -> Result<Matrix> {
    let mut rng = key.named("windows").rng();
    let mut values = Vec::new();
    let mut len = 1;
    for &image in images {
        let all =
            spec.windows(pixels.inputs(pool.gpu, &pool.data.examples, &[image], 0, Augmentation::NONE)?.values()?)?;
        len = all.shape()[3];
        let all = all.to_vec()?;
        values.extend(all.chunks(len).collect::<Vec<_>>().sample(&mut rng, WINDOWS / images.len()).copied().flatten());
    }
    Ok(Matrix::from_vec(len, values.len() / len, values))
}

/// Clusters the whitened windows. The whitening is folded into the filters, so they apply to plain windows.
fn filters(windows: &Matrix, side: usize, channels: usize, key: Key) -> Result<Affine> {
    let eigen = (windows * windows.transpose() / windows.ncols() as f32).symmetric_eigen();
    let scales = Matrix::from_diagonal(&eigen.eigenvalues.map(|variance| (variance + WHITENING_FLOOR).sqrt().recip()));
    let whitening = &eigen.eigenvectors * scales * eigen.eigenvectors.transpose();
    let white = &whitening * windows;
    let mut rng = key.named("centres").rng();
    // Flat windows, such as a plain background's, would make useless first centres, so they are drawn by contrast.
    let contrasts: Vec<_> = (0..white.ncols()).map(|i| (i, white.column(i).norm_squared())).collect();
    let first = (0..CENTRES).map(|_| contrasts.choose_weighted(&mut rng, |it| it.1).map_or(0, |it| it.0));
    let first = normalise_columns(white.select_columns(&first.collect::<Vec<_>>()));
    let (centres, _) = kmeans(&white, first, Geometry::Axial, KMEANS_ROUNDS, &mut |_, _| Ok(()))?;
    let mut filters = centres.transpose() * whitening;
    filters /= ((&filters * windows).norm_squared() / (CENTRES * windows.ncols()) as f32).sqrt().max(1e-6);
    let mirrored = |tap: usize| match (tap / channels, tap % channels) {
        (pixel, channel) if pixel < side * side => (pixel / side * side + side - 1 - pixel % side) * channels + channel,
        _ => tap,
    };
    let weight = Matrix::from_fn(4 * CENTRES, windows.nrows(), |filter, tap| {
        [1.0, -1.0][filter / 2 % 2] * filters[(filter / 4, [tap, mirrored(tap)][filter % 2])]
    });
    Ok(Affine { weight, bias: DVector::repeat(4 * CENTRES, -THRESHOLD) })
}

/// For each pooled response, the index of the response that has its value in the mirrored image: that of the opposite
/// cell in the same row, and of the mirrored filter. A filter and its mirror image are stored side by side, so `^ 1`
/// swaps them.
fn mirrored_responses(spec: DictionarySpec) -> Vec<usize> {
    let DictionarySpec { filters, cells, .. } = spec;
    let opposite = |cell: usize| cell / cells * cells + cells - 1 - cell % cells;
    (0..spec.pooled()).map(|i| opposite(i / filters) * filters + ((i % filters) ^ 1)).collect()
}
