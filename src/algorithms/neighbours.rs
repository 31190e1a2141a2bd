//! Smoothing features over the graph of nearest neighbours, so that a label reaches the whole cluster around it.

use crate::Result;
use crate::autograd::Transpose;
use crate::gpu::Gpu;
use crate::recipes::pool::report;
use crate::recipes::subspace::{Matrix, unit_columns, upload};
use crate::train::Observer;

const NEIGHBOURS: usize = 10;
const HOPS: usize = 3;
/// Neighbours are sought among at most this many examples, which keeps the time linear in the others.
const CANDIDATES: usize = 20_000;
const QUERIES_AT_ONCE: usize = 512;
/// Candidates that are ruled out together, as most are.
const GLANCE: usize = 64;

/// `features` have unit length, and so has the result.
pub(crate) fn smoothed(gpu: &Gpu, features: &Matrix, classes: usize, observer: &mut Observer) -> Result<Matrix> {
    // A neighbourhood must be well smaller than a class.
    let count = NEIGHBOURS.min(features.ncols() / (4 * classes));
    let mut linked = vec![Vec::new(); features.ncols()];
    for (example, nearest) in nearest(gpu, features, count, observer)?.into_iter().enumerate() {
        nearest.iter().for_each(|&other| linked[other].push(example));
        linked[example].extend(nearest);
    }
    let hop = |features: Matrix, _| {
        let mut moved = features.clone();
        for (mut column, others) in moved.column_iter_mut().zip(&linked) {
            others.iter().for_each(|&other| column.axpy((others.len() as f32).recip(), &features.column(other), 1.0));
        }
        moved
    };
    Ok(unit_columns((0..HOPS).fold(features.clone(), hop)))
}

/// For each example, the `count` others with the largest products with it.
fn nearest(gpu: &Gpu, features: &Matrix, count: usize, observer: &mut Observer) -> Result<Vec<Vec<usize>>> {
    let (examples, room) = (features.ncols(), gpu.budget().buffer_len);
    let among = examples.min(CANDIDATES).min(room / features.nrows());
    let candidates: Vec<_> = (0..among).map(|i| i * examples / among).collect();
    let on_device = upload(gpu, &features.select_columns(&candidates).transpose())?;
    let (mut all, at_once) = (Vec::new(), QUERIES_AT_ONCE.min(room / among));
    for first in (0..examples).step_by(at_once) {
        let queries = upload(gpu, &features.columns(first, at_once.min(examples - first)).into())?;
        for products in queries.matmul(&on_device, Transpose::Neither)?.to_vec()?.chunks(among) {
            let (mut best, mut bar) = (Vec::<(f32, usize)>::new(), f32::MIN);
            for (products, others) in products.chunks(GLANCE).zip(candidates.chunks(GLANCE)) {
                // Without an early exit, the compiler compares a vector at a time.
                if !products.iter().fold(false, |any, &product| any | (product > bar)) {
                    continue;
                }
                for (&product, &other) in products.iter().zip(others) {
                    if product > bar && other != all.len() {
                        best.insert(best.partition_point(|better| better.0 >= product), (product, other));
                        best.truncate(count);
                        bar = if best.len() < count { bar } else { best.last().map_or(f32::MAX, |last| last.0) };
                    }
                }
            }
            all.push(best.into_iter().map(|(_, other)| other).collect());
        }
        report(observer, "neighbours", all.len(), examples)?;
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_on_a_circle_find_those_beside_them() -> Result<()> {
        let angle = |i: usize| i as f32 * std::f32::consts::TAU / 601.0;
        let points = Matrix::from_fn(2, 601, |axis, i| if axis == 0 { angle(i).cos() } else { angle(i).sin() });
        for (i, mut found) in nearest(&Gpu::for_native_tests(), &points, 2, &mut |_| Ok(()))?.into_iter().enumerate() {
            found.sort_by_key(|other| (other + 601 - i) % 601);
            assert_eq!(found, [(i + 1) % 601, (i + 600) % 601]);
        }
        Ok(())
    }
}
