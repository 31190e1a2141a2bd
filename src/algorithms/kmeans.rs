//! k-means, by Lloyd's algorithm.

use rand::seq::IndexedRandom;

use super::OnProgress;
use super::matrix::{Matrix, normalise_columns};
use crate::ordering::OrderBy;
use crate::{Key, Result};

/// The most products of a point and a centre that are held at once.
const MOST_PRODUCTS: usize = 1 << 20;
const REPRESENTATIVE_ROUNDS: usize = 15;

/// What makes a point near a centre.
#[derive(Clone, Copy)]
pub enum Geometry {
    /// Their distance.
    Euclidean,
    /// Spherical k-means that ignores signs (Coates and Ng): centres have unit length, and a point joins the centre
    /// with which its absolute dot product is largest.
    Axial,
}

/// Improves `centres` for some rounds. Returns them, and the size of each one's cluster.
pub fn kmeans(
    points: &Matrix,
    mut centres: Matrix,
    geometry: Geometry,
    rounds: usize,
    on_progress: &mut OnProgress,
) -> Result<(Matrix, Vec<usize>)> {
    let mut sizes = vec![0; centres.ncols()];
    let block_len = MOST_PRODUCTS.div_ceil(centres.ncols());
    for round in 0..rounds {
        on_progress(round, rounds)?;
        let rows = centres.transpose();
        let half_squares = centres.component_mul(&centres).row_sum_tr() / 2.0;
        let mut sums = match geometry {
            Geometry::Euclidean => Matrix::zeros(centres.nrows(), centres.ncols()),
            // Starting from the old centre keeps an empty cluster's direction.
            Geometry::Axial => centres.clone(),
        };
        sizes.fill(0);
        for first in (0..points.ncols()).step_by(block_len) {
            let block = points.columns(first, block_len.min(points.ncols() - first));
            for (point, products) in block.column_iter().zip((&rows * block).column_iter()) {
                let (nearest, weight) = match geometry {
                    Geometry::Euclidean => ((products - &half_squares).imax(), 1.0),
                    Geometry::Axial => (products.iamax(), products[products.iamax()]),
                };
                sums.column_mut(nearest).axpy(weight, &point, 1.0);
                sizes[nearest] += 1;
            }
        }
        match geometry {
            Geometry::Euclidean => (0..sizes.len())
                .filter(|&centre| sizes[centre] > 0)
                .for_each(|centre| centres.set_column(centre, &(sums.column(centre) / sizes[centre] as f32))),
            Geometry::Axial => centres = normalise_columns(sums),
        }
    }
    Ok((centres, sizes))
}

/// The point nearest the centre of each of `count` clusters, with that cluster's share of all points, largest first.
pub fn representatives(
    points: &Matrix,
    count: usize,
    key: Key,
    on_progress: &mut OnProgress,
) -> Result<Vec<(usize, f64)>> {
    let first = spread_centres(points, count, key);
    let (centres, sizes) = kmeans(points, first, Geometry::Euclidean, REPRESENTATIVE_ROUNDS, on_progress)?;
    let mut order = Vec::from_iter(0..count);
    order.order_by_key(|&centre| std::cmp::Reverse(sizes[centre]));
    let mut unpicked = Vec::from_iter(0..points.ncols());
    let pick = |centre: usize| {
        let distances = unpicked.iter().map(|&point| squared_distance(points, point, &centres, centre));
        let (index, _) = distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1))?;
        Some((unpicked.swap_remove(index), sizes[centre] as f64 / points.ncols() as f64))
    };
    Ok(order.into_iter().filter_map(pick).collect())
}

/// k-means++: each centre is drawn in proportion to its squared distance from the earlier centres.
fn spread_centres(points: &Matrix, count: usize, key: Key) -> Matrix {
    let mut rng = key.named("centres").rng();
    let all = Vec::from_iter(0..points.ncols());
    let mut distances = vec![f32::MAX; all.len()];
    let mut chosen = vec![0];
    while chosen.len() < count {
        let last = chosen[chosen.len() - 1];
        all.iter().for_each(|&i| distances[i] = distances[i].min(squared_distance(points, i, points, last)));
        chosen.push(all.choose_weighted(&mut rng, |&i| f64::from(distances[i])).map_or(0, |&i| i));
    }
    points.select_columns(&chosen)
}

/// Between column `i` of `a` and column `j` of `b`.
fn squared_distance(a: &Matrix, i: usize, b: &Matrix, j: usize) -> f32 {
    let len = a.nrows();
    a.as_slice()[i * len..][..len].iter().zip(&b.as_slice()[j * len..]).map(|(x, y)| (x - y) * (x - y)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_clump_gives_its_middle_and_equal_points_still_give_different_picks() -> Result<()> {
        let points = Matrix::from_row_slice(1, 9, &[0.0, 0.1, 0.2, 0.3, 0.4, 50.0, 50.1, 50.2, -90.0]);
        let picks = representatives(&points, 3, Key(0), &mut |_, _| Ok(()))?;
        assert_eq!(picks, [(2, 5.0 / 9.0), (6, 3.0 / 9.0), (8, 1.0 / 9.0)]);
        let mut picks = representatives(&Matrix::zeros(2, 3), 3, Key(0), &mut |_, _| Ok(()))?;
        picks.sort_by_key(|pick| pick.0);
        assert_eq!(picks.iter().map(|pick| pick.0).collect::<Vec<_>>(), [0, 1, 2]);
        Ok(())
    }

    #[test]
    fn axial_clusters_join_a_direction_with_its_opposite() -> Result<()> {
        let points = Matrix::from_column_slice(2, 5, &[2.0, 0.0, -3.0, 0.0, 1.0, 0.0, 0.0, 4.0, 0.0, -4.0]);
        let first = Matrix::from_column_slice(2, 2, &[0.8, 0.6, 0.6, -0.8]);
        let (centres, sizes) = kmeans(&points, first, Geometry::Axial, 8, &mut |_, _| Ok(()))?;
        assert!((centres.abs() - Matrix::identity(2, 2)).norm() < 1e-4 && sizes == [3, 2], "{centres}");
        Ok(())
    }
}
