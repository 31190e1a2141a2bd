//! Whether to mirror images. A mirrored rose is a rose, but a mirrored `b` is a `d`.
//!
//! Kernel ridge regression on edge directions is cross-validated twice: as it is, and with a kernel that cannot tell an
//! image from its mirror image, which is the same as training on both.

use nalgebra::DMatrix;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::quick_model::centred;
use crate::Key;
use crate::data::dataset::{Dataset, Images, mean_and_std};

const LABELS: std::ops::RangeInclusive<usize> = 6..=300;
/// Edges are found on a grey copy with at most this side, and counted by direction in a grid of overlapping cells.
const SIDE: usize = 16;
const CELLS: usize = 4;
const DIRECTIONS: usize = 8;
const PENALTY: f64 = 0.05;
/// Mirroring hurts if it adds over the share `LEAST_HARM` to the held-out error, and over `LEAST_DEVIATIONS` standard
/// errors.
const LEAST_HARM: f64 = 0.05;
const LEAST_DEVIATIONS: f64 = 2.0;

/// Whether held-out labels are predicted clearly worse by a model that takes each image and its mirror image for the
/// same.
pub fn mirroring_hurts(data: &Dataset) -> bool {
    let Some(images) = data.examples.get::<Images>() else { return false };
    let examples = Vec::from_iter(data.labeled().sample(&mut Key(0).named("mirrors").rng(), *LABELS.end()).copied());
    if !LABELS.contains(&examples.len()) {
        return false;
    }
    let [plain, mirrored] = [false, true].map(|is_mirrored| {
        let all = Vec::from_par_iter(examples.par_iter().flat_map_iter(|&i| edges(images, i, is_mirrored)));
        DMatrix::from_vec(all.len() / examples.len(), examples.len(), all)
    });
    // The histograms have unit length, so their squared distances follow from their products.
    let distances = |a: &DMatrix<f64>, b: &DMatrix<f64>| (a.transpose() * b).map(|product| 2.0 - 2.0 * product);
    let scale = distances(&plain, &plain).mean().max(1e-9);
    let kernel = |a, b| distances(a, b).map(|distance| (-distance / scale).exp());
    let direct = kernel(&plain, &plain);
    let across = kernel(&plain, &mirrored);
    // Mirroring does not quite keep the histograms' distances, so only the mean of all four pairings is a kernel.
    let blind = (&direct + across.transpose() + across + kernel(&mirrored, &mirrored)) / 4.0;
    let targets = centred(&data.labels.list().regressands(&examples));
    let (Some(without), Some(with)) = (errors(&direct, &targets), errors(&blind, &targets)) else { return false };
    let (harm, spread) = mean_and_std(&Vec::from_iter(with.iter().zip(&without).map(|(with, without)| with - without)));
    let standard_error = spread / (examples.len() as f64).sqrt();
    harm > LEAST_HARM * mean_and_std(&without).0 && harm > LEAST_DEVIATIONS * standard_error
}

/// Each label's squared leave-one-out error under this kernel.
fn errors(kernel: &DMatrix<f64>, targets: &DMatrix<f64>) -> Option<Vec<f64>> {
    let count = kernel.nrows();
    let inverse = (kernel + DMatrix::identity(count, count) * PENALTY).cholesky()?.inverse();
    let weights = &inverse * targets;
    Some((0..count).map(|label| weights.row(label).norm_squared() / inverse[(label, label)].powi(2)).collect())
}

/// A histogram of oriented gradients, of unit length.
fn edges(images: &Images, example: usize, is_mirrored: bool) -> Vec<f64> {
    let size = images.size;
    let [height, width] = [size.height.min(SIDE), size.width.min(SIDE)];
    let mut grey = DMatrix::<f64>::zeros(height, width);
    let mut counts = DMatrix::<f64>::zeros(height, width);
    for (pixel, channels) in images.image(example).chunks(size.channels).enumerate() {
        let column = if is_mirrored { size.width - 1 - pixel % size.width } else { pixel % size.width };
        let cell =
            ((2 * (pixel / size.width) + 1) * height / (2 * size.height), (2 * column + 1) * width / (2 * size.width));
        grey[cell] += channels.iter().map(|&value| f64::from(value)).sum::<f64>();
        counts[cell] += 1.0;
    }
    grey.component_div_assign(&counts);
    let mut histogram = vec![0.0; CELLS * CELLS * DIRECTIONS];
    // Each gradient is shared between the two nearest bins along each axis, so that a small shift changes little.
    let shares =
        |place: f64| [(place.floor(), 1.0 - place + place.floor()), (place.floor() + 1.0, place - place.floor())];
    let cells = |index: usize, len: usize| shares((index as f64 + 0.5) / (len - 1) as f64 * (CELLS - 1) as f64);
    for (y, x) in (0..height - 1).flat_map(|y| (0..width - 1).map(move |x| (y, x))) {
        let across = grey[(y, x + 1)] + grey[(y + 1, x + 1)] - grey[(y, x)] - grey[(y + 1, x)];
        let down = grey[(y + 1, x)] + grey[(y + 1, x + 1)] - grey[(y, x)] - grey[(y, x + 1)];
        let turn = (down.atan2(across) / std::f64::consts::TAU + 1.0) * DIRECTIONS as f64;
        for (row, row_share) in cells(y, height) {
            for (column, column_share) in cells(x, width) {
                for (direction, share) in shares(turn) {
                    let bin = (row as usize * CELLS + column as usize) * DIRECTIONS + direction as usize % DIRECTIONS;
                    histogram[bin] += row_share * column_share * share * (across * across + down * down);
                }
            }
        }
    }
    let total = histogram.iter().sum::<f64>().max(1e-12);
    histogram.into_iter().map(|bin| (bin / total).sqrt()).collect()
}
