//! Which changes leave an image's label as it is. A mirrored rose is a rose, but a mirrored `b` is a `d`. A darker shoe is a
//! shoe, but a darker loaf is burnt.
//!
//! Kernel ridge regression on edge directions is cross-validated twice: with a kernel that sees the change, and with one
//! that is blind to it, which is the same as training on changed copies.

use nalgebra::DMatrix;
use rand::seq::IndexedRandom;

use super::quick_model::centred;
use crate::Key;
use crate::data::dataset::{Dataset, ImageSize, Images, mean_and_std};
use crate::parallel;

const LABELS: std::ops::RangeInclusive<usize> = 6..=300;
/// Edges are found on a grey copy with at most this side, and counted by direction in a grid of overlapping cells.
const SIDE: usize = 16;
const CELLS: usize = 4;
const DIRECTIONS: usize = 8;
const PENALTY: f64 = 0.05;
/// Mirroring hurts if it adds this share to the held-out error. Colour is a weak clue in most photos, and networks do
/// better without leaning on it, so being blind to colour must add more.
const LEAST_HARM_OF_MIRRORING: f64 = 0.05;
const LEAST_HARM_OF_RECOLOURING: f64 = 0.1;
/// The harm must also be this many standard errors.
const LEAST_DEVIATIONS: f64 = 2.0;

/// [`faces_one_way`] looks at this many images at most.
const MOST_COMPARED: usize = 2000;
/// Images face one way if their mean holds over this share of their difference from their mirror images, beyond what
/// chance gives.
const LEAST_SHARED_DIFFERENCE: f64 = 0.02;

/// Whether the images differ from their mirror images in a way that they have in common, as where all shoes of a
/// catalogue point left. Photos that were taken freely do not.
pub fn faces_one_way(data: &Dataset) -> bool {
    let Some(images) = data.examples.get::<Images>() else { return false };
    let line_len = images.size.width * images.size.channels;
    let mut sums = vec![0.0; images.size.height * line_len];
    let mut squares = 0.0;
    let sample = (0..data.examples.len()).step_by(data.examples.len().div_ceil(MOST_COMPARED).max(1));
    let count = sample.len() as f64;
    for example in sample {
        let image = images.image(example);
        let mirrored = image.chunks(line_len).flat_map(|line| line.chunks(images.size.channels).rev().flatten());
        for ((sum, &own), &other) in sums.iter_mut().zip(image).zip(mirrored) {
            let difference = f64::from(own) - f64::from(other);
            *sum += difference;
            squares += difference * difference;
        }
    }
    // By chance alone, the mean holds one part in `count`.
    let shared = sums.iter().map(|sum| sum * sum).sum::<f64>() / count;
    shared > (LEAST_SHARED_DIFFERENCE + 3.0 / count) * squares
}

/// Whether held-out labels are predicted clearly worse by a model that takes each image and its mirror image for the
/// same.
pub fn mirroring_hurts(data: &Dataset) -> bool {
    let Some((images, examples)) = labeled_sample(data) else { return false };
    let [plain, mirrored] = [false, true].map(|is_mirrored| columns(&examples, |i| edges(images, i, is_mirrored)));
    let kernel = kernel_for(&plain);
    let direct = kernel(&plain, &plain);
    let across = kernel(&plain, &mirrored);
    // Mirroring does not quite keep the histograms' distances, so only the mean of all four pairings is a kernel.
    let blind = (&direct + across.transpose() + across + kernel(&mirrored, &mirrored)) / 4.0;
    blindness_hurts(data, &examples, [&direct, &blind], LEAST_HARM_OF_MIRRORING)
}

/// Whether held-out labels are predicted clearly worse by a model that ignores each image's brightness and colour.
pub fn recolouring_hurts(data: &Dataset) -> bool {
    let Some((images, examples)) = labeled_sample(data) else { return false };
    let features = [columns(&examples, |i| edges(images, i, false)), columns(&examples, |i| mean_colour(images, i))];
    let [blind, of_colours] = features.map(|features| kernel_for(&features)(&features, &features));
    let direct = (&blind + blind.component_mul(&of_colours) + of_colours) / 3.0;
    blindness_hurts(data, &examples, [&direct, &blind], LEAST_HARM_OF_RECOLOURING)
}

/// The images and some of the labeled examples, if there are enough to tell anything.
fn labeled_sample(data: &Dataset) -> Option<(&Images, Vec<usize>)> {
    let examples = Vec::from_iter(data.labeled().sample(&mut Key(0).named("mirrors").rng(), *LABELS.end()).copied());
    Some((data.examples.get::<Images>()?, examples)).filter(|(_, examples)| LABELS.contains(&examples.len()))
}

/// A column of features for each of the `examples`.
fn columns(examples: &[usize], features: impl Fn(usize) -> Vec<f64> + Sync) -> DMatrix<f64> {
    let all = parallel::flat_map_indices(examples.len(), |index| features(examples[index]));
    DMatrix::from_vec(all.len() / examples.len(), examples.len(), all)
}

/// A Gaussian kernel between columns, whose width suits these `features`.
fn kernel_for(features: &DMatrix<f64>) -> impl Fn(&DMatrix<f64>, &DMatrix<f64>) -> DMatrix<f64> + use<> {
    // A squared distance is |a|² + |b|² - 2 a·b, so one matrix product gives them all. Centring keeps those terms small,
    // so that little of their difference is lost to rounding.
    let centre = features.column_mean();
    let distances = move |a: &DMatrix<f64>, b: &DMatrix<f64>| {
        let [a, b] = [a, b].map(|it| it.map_with_location(|row, _, value| value - centre[row]));
        let [of_a, of_b] = [&a, &b].map(|it| Vec::from_iter(it.column_iter().map(|column| column.norm_squared())));
        (a.transpose() * b).map_with_location(|i, j, product| (of_a[i] + of_b[j] - 2.0 * product).max(0.0))
    };
    let scale = distances(features, features).mean().max(1e-9);
    move |a, b| distances(a, b).map(|distance| (-distance / scale).exp())
}

fn blindness_hurts(data: &Dataset, examples: &[usize], kernels: [&DMatrix<f64>; 2], least_harm: f64) -> bool {
    let targets = centred(&data.labels.list().regressands(examples));
    let [Some(seeing), Some(blind)] = kernels.map(|kernel| errors(kernel, &targets)) else { return false };
    let (harm, spread) = mean_and_std(&Vec::from_iter(blind.iter().zip(&seeing).map(|(blind, seeing)| blind - seeing)));
    let standard_error = spread / (examples.len() as f64).sqrt();
    harm > least_harm * mean_and_std(&seeing).0 && harm > LEAST_DEVIATIONS * standard_error
}

fn mean_colour(images: &Images, example: usize) -> Vec<f64> {
    let ImageSize { height, width, channels } = images.size;
    let levels = |channel: usize| images.image(example)[channel..].iter().step_by(channels).map(|&it| f64::from(it));
    (0..channels).map(|channel| levels(channel).sum::<f64>() / (height * width) as f64).collect()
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Examples;

    /// Noisy pictures with a bright bar, which is on the left in the given share of them and otherwise on the right.
    fn bars(count: usize, share_on_left: f64) -> Dataset {
        let pixel = |i: usize, at: usize| {
            let is_left = (Key(1).at(i).0 % 100) as f64 / 100.0 < share_on_left;
            (Key(2).at(i).at(at).0 % 100) as u8 + if at % 8 == if is_left { 1 } else { 6 } { 150 } else { 0 }
        };
        let pixels = (0..count).flat_map(|i| (0..64).map(move |at| pixel(i, at))).collect();
        let images = Examples::images(ImageSize { height: 8, width: 8, channels: 1 }, pixels).unwrap();
        Dataset::classification(images, (0..count).map(|i| Some((i % 2).to_string()))).unwrap()
    }

    #[test]
    fn recolouring_hurts_where_brightness_tells_the_class_and_not_where_shape_does() {
        let pictures = |level: fn(usize, usize) -> u8| {
            let pixels = (0..40).flat_map(|i| (0..64).map(move |at| (Key(2).at(i).at(at).0 % 60) as u8 + level(i, at)));
            let images = Examples::images(ImageSize { height: 8, width: 8, channels: 1 }, pixels.collect()).unwrap();
            Dataset::classification(images, (0..40).map(|i| Some((i % 2).to_string()))).unwrap()
        };
        assert!(recolouring_hurts(&pictures(|i, _| 100 + 20 * (i % 2) as u8)));
        assert!(!recolouring_hurts(&pictures(|i, at| if [at / 8, at % 8][i % 2] == 3 { 150 } else { 0 })));
    }

    #[test]
    fn images_face_one_way_only_if_most_of_them_do() {
        for count in [40, 3000] {
            assert!(faces_one_way(&bars(count, 0.9)) && !faces_one_way(&bars(count, 0.5)), "{count}");
        }
    }
}
