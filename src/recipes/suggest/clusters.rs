//! The first labels: one typical example from each of as many clusters as there are picks.

use rand::seq::IndexedRandom;

use crate::recipes::pool::report;
use crate::recipes::subspace::Matrix;
use crate::train::Observer;
use crate::{Key, Result};

const ROUNDS: usize = 15;
const POINTS_AT_ONCE: usize = 1024;

/// k-means. Gives the point nearest each centre, and its cluster's share of all points, largest first.
pub(super) fn typical(points: &Matrix, count: usize, key: Key, observer: &mut Observer) -> Result<Vec<(usize, f64)>> {
    let (mut centres, mut sizes) = (first_centres(points, count, key), vec![0; count]);
    for round in 0..ROUNDS {
        report(observer, "clusters", round, ROUNDS)?;
        let mut sums = Matrix::zeros(points.nrows(), count);
        sizes.fill(0);
        for (point, centre) in points.column_iter().zip(nearest(&centres, points)) {
            sums.column_mut(centre).axpy(1.0, &point, 1.0);
            sizes[centre] += 1usize;
        }
        for centre in (0..count).filter(|&centre| sizes[centre] > 0) {
            centres.set_column(centre, &(sums.column(centre) / sizes[centre] as f32));
        }
    }
    let (mut order, mut left) = (Vec::from_iter(0..count), Vec::from_iter(0..points.ncols()));
    order.sort_by_key(|&centre| std::cmp::Reverse(sizes[centre]));
    let pick = |centre: usize| {
        let distances = left.iter().map(|&point| squared_distance(points, point, &centres, centre));
        let (index, _) = distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1))?;
        Some((left.swap_remove(index), sizes[centre] as f64 / points.ncols() as f64))
    };
    Ok(order.into_iter().filter_map(pick).collect())
}

/// k-means++: each centre is drawn by its squared distance from those before it.
fn first_centres(points: &Matrix, count: usize, key: Key) -> Matrix {
    let (mut rng, all) = (key.named("centres").rng(), Vec::from_iter(0..points.ncols()));
    let (mut distances, mut chosen) = (vec![f32::MAX; all.len()], vec![0]);
    while chosen.len() < count {
        let last = chosen[chosen.len() - 1];
        all.iter().for_each(|&i| distances[i] = distances[i].min(squared_distance(points, i, points, last)));
        chosen.push(all.choose_weighted(&mut rng, |&i| f64::from(distances[i])).map_or(0, |&i| i));
    }
    points.select_columns(&chosen)
}

fn nearest(centres: &Matrix, points: &Matrix) -> Vec<usize> {
    let (rows, halves) = (centres.transpose(), centres.component_mul(centres).row_sum_tr() / 2.0);
    let mut all = Vec::new();
    for first in (0..points.ncols()).step_by(POINTS_AT_ONCE) {
        let products = &rows * points.columns(first, POINTS_AT_ONCE.min(points.ncols() - first));
        all.extend(products.column_iter().map(|products| (products - &halves).imax()));
    }
    all
}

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
        let picks = typical(&points, 3, Key(0), &mut |_| Ok(()))?;
        assert_eq!(picks, [(2, 5.0 / 9.0), (6, 3.0 / 9.0), (8, 1.0 / 9.0)]);
        let mut picks = typical(&Matrix::zeros(2, 3), 3, Key(0), &mut |_| Ok(()))?;
        picks.sort_by_key(|pick| pick.0);
        assert_eq!(picks.iter().map(|pick| pick.0).collect::<Vec<_>>(), [0, 1, 2]);
        Ok(())
    }
}
