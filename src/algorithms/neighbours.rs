//! Nearest neighbours, and smoothing features over their graph so that a label reaches the whole cluster around it.

use super::OnProgress;
use super::matrix::{Matrix, normalise_columns, upload};
use crate::Result;
use crate::autograd::Transpose;
use crate::gpu::Gpu;

const HOPS: usize = 3;
/// Neighbours are sought among at most this many examples, so that the time is linear in the number of examples.
const MOST_CANDIDATES: usize = 20_000;
const QUERIES_AT_ONCE: usize = 512;
/// Candidates are looked at in runs of this length. Most runs hold no neighbour, which one comparison shows.
const RUN_LEN: usize = 64;

/// Adds the mean of each example's neighbours to it, a few times over, and scales the result to unit length. Two
/// examples are neighbours if either is among the first `count` of the other's `nearest`.
pub fn smoothed(features: &Matrix, nearest: &[Vec<usize>], count: usize) -> Matrix {
    let mut linked = vec![Vec::new(); features.ncols()];
    for (example, nearest) in nearest.iter().enumerate() {
        nearest.iter().take(count).for_each(|&other| linked[other].push(example));
        linked[example].extend(nearest.iter().take(count));
    }
    let hop = |features: Matrix, _| {
        let mut moved = features.clone();
        for (mut column, others) in moved.column_iter_mut().zip(&linked) {
            others.iter().for_each(|&other| column.axpy((others.len() as f32).recip(), &features.column(other), 1.0));
        }
        moved
    };
    normalise_columns((0..HOPS).fold(features.clone(), hop))
}

/// For each example, the `count` others whose products with it are largest, in descending order. For features of unit
/// length these are the nearest.
pub fn nearest(gpu: &Gpu, features: &Matrix, count: usize, on_progress: &mut OnProgress) -> Result<Vec<Vec<usize>>> {
    let examples = features.ncols();
    let buffer_len = gpu.budget().buffer_len;
    let among = examples.min(MOST_CANDIDATES).min(buffer_len / features.nrows());
    let candidates: Vec<_> = (0..among).map(|i| i * examples / among).collect();
    let on_device = upload(gpu, &features.select_columns(&candidates).transpose())?;
    let mut all = Vec::new();
    let at_once = QUERIES_AT_ONCE.min(buffer_len / among);
    for first in (0..examples).step_by(at_once) {
        let queries = upload(gpu, &features.columns(first, at_once.min(examples - first)).into())?;
        for products in queries.matmul(&on_device, Transpose::Neither)?.to_vec()?.chunks(among) {
            all.push(largest(products, &candidates, all.len(), count));
        }
        on_progress(all.len(), examples)?;
    }
    Ok(all)
}

/// The `count` candidates with the largest products, apart from the `query` itself.
fn largest(products: &[f32], candidates: &[usize], query: usize, count: usize) -> Vec<usize> {
    let mut best = Vec::<(f32, usize)>::new();
    let mut to_beat = f32::MIN;
    for (products, others) in products.chunks(RUN_LEN).zip(candidates.chunks(RUN_LEN)) {
        // Unlike `any`, a fold has no early exit, so the compiler can compare a whole vector at a time.
        if !products.iter().fold(false, |any, &product| any | (product > to_beat)) {
            continue;
        }
        for (&product, &other) in products.iter().zip(others) {
            if product > to_beat && other != query {
                best.insert(best.partition_point(|better| better.0 >= product), (product, other));
                best.truncate(count);
                to_beat = if best.len() < count { to_beat } else { best.last().map_or(f32::MAX, |last| last.0) };
            }
        }
    }
    best.into_iter().map(|(_, other)| other).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_on_a_circle_find_those_beside_them() -> Result<()> {
        let angle = |i: usize| i as f32 * std::f32::consts::TAU / 601.0;
        let points = Matrix::from_fn(2, 601, |axis, i| if axis == 0 { angle(i).cos() } else { angle(i).sin() });
        for (i, mut found) in nearest(&Gpu::for_native_tests(), &points, 2, &mut |_, _| Ok(()))?.into_iter().enumerate()
        {
            found.sort_by_key(|other| (other + 601 - i) % 601);
            assert_eq!(found, [(i + 1) % 601, (i + 600) % 601]);
        }
        Ok(())
    }
}
