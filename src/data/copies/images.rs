//! Near-copies of a picture: the same one brighter, recoloured, compressed, resized, slightly cropped, mirrored or
//! turned by quarter turns. Pictures are compared by the edges of a small grey thumbnail, which all of those changes
//! leave in place.

use rand::RngExt;

use super::compared::Compared;
use super::search::{ORDERS, Pair, Sketches, near_pairs};
use crate::Key;
use crate::data::dataset::{ImageSize, Images, Input};
use crate::parallel;

const SIDE: usize = 16;
const HALF: usize = SIDE / 2;
/// The ways to mirror and turn a square.
const SYMMETRIES: usize = 8;
/// Two sums for each cell of one eighth of a thumbnail.
const INVARIANTS: usize = HALF * (HALF + 1);
/// The signatures of near-copies differ in at most this many of their 256 bits. Those of unrelated pictures differ in
/// half.
const MOST_DIFFERENT_BITS: u32 = 64;

type Thumbnail = [u8; SIDE * SIDE];

struct Thumbnails {
    thumbnails: Vec<Thumbnail>,
    /// The signs of random projections of each thumbnail's [`invariants`] (SimHash).
    signatures: Vec<[u32; ORDERS]>,
}

impl Thumbnails {
    fn new(images: &Images, chosen: &[usize]) -> Self {
        let thumbnails = parallel::map(chosen, |&i| thumbnail(images.image(i), images.size));
        // What all pictures share is taken away first, or it would decide most bits.
        let sample = Vec::from_iter(thumbnails.iter().step_by(thumbnails.len() / 500 + 1).map(invariants));
        let mean: [f32; INVARIANTS] =
            std::array::from_fn(|k| sample.iter().map(|own| own[k]).sum::<f32>() / sample.len() as f32);
        let mut rng = Key(0).named("projections").rng();
        let weights = Vec::from_iter(mean.iter().map(|_| [(); 32 * ORDERS].map(|()| rng.random::<f32>() - 0.5)));
        let signature = |thumbnail: &Thumbnail| {
            let mut projections = [0.0; 32 * ORDERS];
            for ((value, mean), weights) in invariants(thumbnail).iter().zip(mean).zip(&weights) {
                projections.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += (value - mean) * weight);
            }
            let word =
                |k: usize| projections[32 * k..][..32].iter().fold(0, |bits, &it| 2 * bits + u32::from(it > 0.0));
            std::array::from_fn(word)
        };
        Self { signatures: parallel::map(&thumbnails, signature), thumbnails }
    }
}

impl Sketches for Thumbnails {
    const NEAR: f32 = 0.15;
    const SAME: f32 = 0.02;
    const ISOLATION: f32 = 8.0;

    fn len(&self) -> usize {
        self.thumbnails.len()
    }

    fn key(&self, i: usize, order: usize) -> u64 {
        self.signatures[i][order].into()
    }

    /// 1 minus the correlation of their edges, under the mirroring or turn that fits best.
    fn distance(&self, a: usize, b: usize) -> f32 {
        let own = &self.thumbnails[a];
        let other = &self.thumbnails[b];
        let own_laplacian = laplacian(own);
        // No turn changes the size of a thumbnail's edges.
        let sizes = edge_product(&own_laplacian, own) * edge_product(&laplacian(other), other);
        let best = turns(other).iter().map(|turned| edge_product(&own_laplacian, turned)).fold(0.0, f32::max);
        1.0 - best / sizes.sqrt().max(1.0)
    }

    fn may_be_near(&self, a: usize, b: usize) -> bool {
        let different = self.signatures[a].iter().zip(&self.signatures[b]).map(|(a, b)| (a ^ b).count_ones());
        different.sum::<u32>() <= MOST_DIFFERENT_BITS
    }
}

/// The mean grey of each cell of a grid, stretched to the whole range of a byte.
fn thumbnail(pixels: &[u8], ImageSize { height, width, channels }: ImageSize) -> Thumbnail {
    let span = |cell: usize, len: usize| cell * len / SIDE..((cell + 1) * len).div_ceil(SIDE);
    let means: [f32; SIDE * SIDE] = std::array::from_fn(|cell| {
        let (rows, columns) = (span(cell / SIDE, height), span(cell % SIDE, width));
        let of_row = |row: usize| &pixels[(row * width + columns.start) * channels..][..columns.len() * channels];
        let sum: u64 = rows.clone().flat_map(of_row).map(|&value| u64::from(value)).sum();
        sum as f32 / (rows.len() * columns.len()) as f32
    });
    let (low, high) = means.iter().fold((f32::MAX, 0f32), |(low, high), &mean| (low.min(mean), high.max(mean)));
    means.map(|mean| (255.0 * (mean - low) / (high - low).max(1e-3)).round() as u8)
}

/// A thumbnail under each of the symmetries of a square.
fn turns(thumbnail: &Thumbnail) -> [Thumbnail; SYMMETRIES] {
    let transposed = std::array::from_fn(|cell| thumbnail[cell % SIDE * SIDE + cell / SIDE]);
    std::array::from_fn(|symmetry| {
        let mut turned = if symmetry & 1 == 0 { *thumbnail } else { transposed };
        if symmetry & 2 != 0 {
            turned.as_chunks_mut::<SIDE>().0.iter_mut().for_each(|row| row.reverse());
        }
        // Reading the cells backwards is a half turn.
        if symmetry & 4 != 0 {
            turned.reverse();
        }
        turned
    })
}

/// For each cell, the sum of its differences from the cells above, below and beside it.
fn laplacian(thumbnail: &Thumbnail) -> [i16; SIDE * SIDE] {
    let mut sums = [0; SIDE * SIDE];
    for row in 0..SIDE {
        for column in 0..SIDE {
            let at = |row: usize, column: usize| i16::from(thumbnail[row.min(SIDE - 1) * SIDE + column.min(SIDE - 1)]);
            // Past the border a cell is its own neighbour, which adds nothing.
            let above_and_below = at(row.saturating_sub(1), column) + at(row + 1, column);
            let beside = at(row, column.saturating_sub(1)) + at(row, column + 1);
            sums[row * SIDE + column] = 4 * at(row, column) - above_and_below - beside;
        }
    }
    sums
}

/// The dot product of two thumbnails' *edges*, the differences between neighbouring cells. It equals the dot product of
/// the first's [`laplacian`] with the second's cells (summation by parts), so the edges need not be found for each
/// turn.
fn edge_product(laplacian: &[i16; SIDE * SIDE], other: &Thumbnail) -> f32 {
    // The sum stays below 2^27. Wrapping only lets a build with overflow checks use vector instructions too.
    laplacian.iter().zip(other).fold(0i32, |sum, (&a, &b)| sum.wrapping_add(i32::from(a) * i32::from(b))) as f32
}

/// Numbers that no mirror or quarter turn changes: the mean and the spread of each set of cells that those symmetries
/// exchange, after the thumbnail has been standardised.
fn invariants(thumbnail: &Thumbnail) -> [f32; INVARIANTS] {
    let mean_and_spread = |cells: &[u8]| {
        let mean_of = |power: i32| cells.iter().map(|&it| f32::from(it).powi(power)).sum::<f32>() / cells.len() as f32;
        [mean_of(1), (mean_of(2) - mean_of(1).powi(2)).max(0.0).sqrt()]
    };
    let [mean, spread] = mean_and_spread(thumbnail);
    let mut invariants = [0.0; INVARIANTS];
    let eighth = (0..HALF).flat_map(|row| (0..=row).map(move |column| (row, column)));
    for (pair, (row, column)) in invariants.chunks_mut(2).zip(eighth) {
        let corners = [row, SIDE - 1 - row].map(|row| [column, SIDE - 1 - column].map(|column| [row, column]));
        let cells = corners.map(|two| two.map(|[a, b]| [thumbnail[a * SIDE + b], thumbnail[b * SIDE + a]]));
        let [own_mean, own_spread] = mean_and_spread(cells.as_flattened().as_flattened());
        pair.copy_from_slice(&[own_mean - mean, own_spread].map(|value| value / spread.max(1.0)));
    }
    invariants
}

impl Compared for Images {
    fn near_copies(&self, _: &Input, _: &[usize], _: &[Vec<usize>], different: &[usize]) -> Option<Vec<Pair>> {
        Some(near_pairs(&Thumbnails::new(self, different), 1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_product_of_edges_is_that_of_the_differences_and_the_turns_are_all_eight() {
        let [a, b]: [Thumbnail; 2] = [0, 1].map(|seed| std::array::from_fn(|cell| Key(seed).at(cell).0 as u8));
        let downwards = (0..SIDE * (SIDE - 1)).map(|cell| (cell, cell + SIDE));
        let sideways = (0..SIDE * SIDE).filter(|cell| cell % SIDE > 0).map(|cell| (cell - 1, cell));
        let edge = |thumbnail: &Thumbnail, (from, to): (usize, usize)| thumbnail[from] as i32 - thumbnail[to] as i32;
        let expected: i32 = downwards.chain(sideways).map(|pair| edge(&a, pair) * edge(&b, pair)).sum();
        assert_eq!(edge_product(&laplacian(&a), &b), expected as f32);

        let all = std::collections::BTreeSet::from(turns(&a));
        assert!(all.len() == SYMMETRIES && all.iter().flat_map(turns).all(|turned| all.contains(&turned)));
    }
}
