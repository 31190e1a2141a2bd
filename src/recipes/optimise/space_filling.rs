//! Rows that fill a region evenly: a Latin hypercube, whose rows swap values for as long as that moves them apart
//! (Morris and Mitchell, 1995).

use rand::RngExt;
use rand::seq::SliceRandom;

use super::search::Row;
use crate::algorithms::OnProgress;
use crate::data::Region;
use crate::{Key, Result};

const SWAPS_PER_ROW: usize = 300;
/// The most differences of coordinates to compute for all swaps.
const MOST_WORK: usize = 500_000_000;
/// How many random rows are tried in place of a row that repeats another or cannot meet a sum.
const TRIES: usize = 5000;

fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// Up to `count` rows that differ from each other and from the rows `at_hand`, and keep away from both.
pub(super) fn fill(
    region: &Region,
    at_hand: &[Row],
    count: usize,
    key: Key,
    on_progress: &mut OnProgress,
) -> Result<Vec<Row>> {
    let rng = &mut key.named("filling").at(at_hand.len()).rng();
    let columns = region.columns.len();
    let mut shares = vec![vec![0.0; columns]; count];
    let mut strata = Vec::from_iter(0..count);
    for column in 0..columns {
        strata.shuffle(rng);
        shares.iter_mut().zip(&strata).for_each(|(row, &stratum)| row[column] = (stratum as f64 + 0.5) / count as f64);
    }
    let point_at = |shares: &[f64]| region.at(shares).map(|row| region.encode(&row));
    let new = shares.iter().map(|shares| point_at(shares));
    let mut points = Vec::from_iter(new.chain(at_hand.iter().map(|row| Some(region.encode(row)))));
    // The high power leaves only the nearest neighbours to count. A row that cannot meet a sum is as bad as a copy.
    let crowding = |points: &[Option<Vec<f64>>], pair: [usize; 2]| -> f64 {
        let push = |distance: f64| (distance + 1e-6).powi(-4);
        let of_row = |row: usize| match &points[row] {
            None => push(0.0),
            Some(own) => {
                let others = points.iter().enumerate().filter(|it| it.0 != row).filter_map(|it| it.1.as_ref());
                others.map(|other| push(squared_distance(own, other))).sum()
            }
        };
        pair.into_iter().map(of_row).sum()
    };
    let swaps = (SWAPS_PER_ROW * count).min(MOST_WORK / (4 * points.len() * region.width().max(1)));
    for swap in 0..swaps {
        let pair = [(); 2].map(|()| rng.random_range(0..count));
        let column = rng.random_range(0..columns);
        let mut swapped = pair.map(|row| shares[row].clone());
        (swapped[0][column], swapped[1][column]) = (swapped[1][column], swapped[0][column]);
        let before = crowding(&points, pair);
        let kept = pair.map(|row| points[row].clone());
        pair.iter().zip(&swapped).for_each(|(&row, shares)| points[row] = point_at(shares));
        if crowding(&points, pair) <= before {
            pair.into_iter().zip(swapped).for_each(|(row, own)| shares[row] = own);
        } else {
            pair.into_iter().zip(kept).for_each(|(row, own)| points[row] = own);
        }
        if swap % SWAPS_PER_ROW == 0 {
            on_progress(swap, swaps)?;
        }
    }
    let mut taken = Vec::from_iter(points.drain(count..).flatten());
    let mut rows = Vec::new();
    for own in &shares {
        let mut tries = region.at(own).into_iter().chain((0..TRIES).filter_map(|_| region.sample(rng)));
        let Some(row) = tries.find(|row| !taken.contains(&region.encode(row))) else { break };
        taken.push(region.encode(&row));
        rows.push(row);
    }
    Ok(rows)
}
