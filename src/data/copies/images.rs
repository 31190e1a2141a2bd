//! Near-copies of a picture: the same one brighter, recoloured, compressed, resized, slightly cropped, mirrored or turned
//! by quarter turns. Pictures are compared by the edges of a small grey thumbnail, which all of those leave in place.

use rand::RngExt;
use rayon::prelude::*;

use super::search::{ORDERS, Sketches};
use crate::Key;
use crate::data::dataset::{ImageSize, Images};

const SIDE: usize = 16;
const HALF: usize = SIDE / 2;
/// The ways to mirror and turn a square.
const SYMMETRIES: usize = 8;
/// Two sums for each cell of one eighth of a thumbnail.
const INVARIANTS: usize = HALF * (HALF + 1);
/// The signatures of near-copies differ in at most this many of their 256 bits. Those of unrelated pictures differ in half.
const MOST_DIFFERENT_BITS: u32 = 64;

type Thumbnail = [u8; SIDE * SIDE];

pub struct Thumbnails {
    thumbnails: Vec<Thumbnail>,
    /// The signs of random projections of each thumbnail's [`invariants`] (SimHash).
    signatures: Vec<[u32; ORDERS]>,
}

impl Thumbnails {
    pub fn new(images: &Images, chosen: &[usize]) -> Self {
        let thumbnails: Vec<_> = chosen.par_iter().map(|&i| thumbnail(images.image(i), images.size)).collect();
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
        Self { signatures: thumbnails.par_iter().map(signature).collect(), thumbnails }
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

    /// 1 minus the correlation of their edges, however one of them is turned.
    fn distance(&self, a: usize, b: usize) -> f32 {
        let dot =
            |a: &[i16], b: &[i16]| a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum::<i32>() as f32;
        let own = edges(&self.thumbnails[a]);
        let correlation = |symmetry| {
            let other = edges(&turned(&self.thumbnails[b], symmetry));
            dot(&own, &other) / (dot(&own, &own) * dot(&other, &other)).sqrt().max(1.0)
        };
        1.0 - (0..SYMMETRIES).map(correlation).fold(0.0, f32::max)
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

/// The three bits of `symmetry` say whether to mirror the columns, to mirror the rows, and to swap the two.
fn turned(thumbnail: &Thumbnail, symmetry: usize) -> Thumbnail {
    let mirrored = |at: usize, bit: usize| if symmetry & bit == 0 { at } else { SIDE - 1 - at };
    std::array::from_fn(|cell| {
        let (row, column) = (mirrored(cell / SIDE, 2), mirrored(cell % SIDE, 1));
        thumbnail[if symmetry & 4 == 0 { row * SIDE + column } else { column * SIDE + row }]
    })
}

/// The differences between cells and those below them, then between cells and those beside them.
fn edges(thumbnail: &Thumbnail) -> [i16; 2 * SIDE * (SIDE - 1)] {
    let mut edges = [0; 2 * SIDE * (SIDE - 1)];
    let downwards = thumbnail.iter().zip(&thumbnail[SIDE..]);
    let sideways = thumbnail.chunks(SIDE).flat_map(|row| row.iter().zip(&row[1..]));
    let mut slots = edges.iter_mut();
    downwards.chain(sideways).for_each(|(&a, &b)| slots.next().into_iter().for_each(|it| *it = a as i16 - b as i16));
    edges
}

/// Numbers that no mirror or quarter turn changes: the mean and the spread of each set of cells that those exchange, after
/// the thumbnail has been standardised.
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
