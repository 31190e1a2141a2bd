//! Embeddings, sparse products, and convolution with max-pooling over time.

use super::case::Values;
use super::elementwise::indices;
use super::{Case, spelled};
use crate::Key;
use crate::data::{Entry, SparseRows};

pub(super) fn checks() -> Vec<Case> {
    // The last has more uses of one word than a thread may loop over.
    let embeddings = [[1, 1, 1], [9, 5, 3], [40, 70, 32], [0, 3, 4], [70_000, 1, 4]].map(embedding);
    let products = [[5, 7, 3, 6], [33, 20, 16, 9], [2, 50, 4, 70_000]].map(sparse_product);
    let convolutions = [[1, 1, 1, 1, 1], [5, 9, 3, 7, 3], [131, 12, 8, 12, 5]].map(conv1d_max);
    embeddings.into_iter().chain(products).chain(convolutions).collect()
}

pub(super) fn benchmarks() -> Vec<Case> {
    vec![embedding([14_336, 10_000, 32]), sparse_product([2000, 50_000, 256, 300]), conv1d_max([512, 28, 32, 32, 5])]
}

fn embedding(sizes @ [count, words, width]: [usize; 3]) -> Case {
    let ids: Vec<_> = (0..count).map(|i| (i % 50 != 7).then_some((Key(0).at(i).0 % words as u64) as u32)).collect();
    let looked_up = ids.clone();
    let reference = move |x: &[Values]| {
        indices([1, count, width]).map(|[_, i, j]| ids[i].map_or(0.0, |id| x[0][id as usize * width + j])).collect()
    };
    Case::op(
        format!("embedding/{}", spelled(&sizes)),
        &[&[words, width]],
        move |x| x[0].embedding(&looked_up),
        reference,
    )
}

/// Every fourth row is empty, and the others have `per_row` entries.
fn sparse_product(sizes @ [rows, columns, width, per_row]: [usize; 4]) -> Case {
    let mut sparse = SparseRows::new(columns);
    for row in 0..rows {
        let draws = (0..if row % 4 == 3 { 0 } else { per_row }).map(|i| Key(row as u64).at(i).0);
        sparse
            .push(draws.map(|draw| Entry { column: (draw % columns as u64) as u32, value: (draw >> 61) as f32 - 3.5 }));
    }
    let name = format!("sparse-product/{}", spelled(&sizes));
    let on_host = sparse.clone();
    let reference = move |x: &[Values]| {
        let term = |entry: &Entry, j| f64::from(entry.value) * x[0][entry.column as usize * width + j];
        on_host.rows().flat_map(|row| (0..width).map(move |j| row.iter().map(|entry| term(entry, j)).sum())).collect()
    };
    let flops = 2 * sparse.entries().len() * width;
    Case::op(name, &[&[columns, width]], move |x| x[0].weighted_rows(&sparse), reference).flops(flops)
}

fn conv1d_max(sizes @ [sequences, steps, channels, filters, taps]: [usize; 5]) -> Case {
    let windows = steps - taps + 1;
    let window = taps * channels;
    let length = move |sequence: usize| windows - sequence % (windows + 1);
    let reference = move |x: &[Values]| {
        let peak = |[_, sequence, filter]: [usize; 3]| {
            let response = |t: usize| {
                let pairs = x[0][(sequence * steps + t) * channels..].iter().zip(&x[1][filter * window..][..window]);
                x[2][filter] + pairs.map(|(x, w)| x * w).sum::<f64>()
            };
            (0..length(sequence)).map(response).fold(0.0, f64::max)
        };
        indices([1, sequences, filters]).map(peak).collect()
    };
    let lengths: Vec<_> = (0..sequences).map(|sequence| length(sequence) as u32).collect();
    let shapes: [&[usize]; 3] = [&[sequences, steps, channels], &[filters, taps, channels], &[filters]];
    Case::op(
        format!("conv1d-max/{}", spelled(&sizes)),
        &shapes,
        move |x| x[0].conv1d_max(&x[1], &x[2], &lengths),
        reference,
    )
    .flops(2 * sequences * windows * filters * window)
}
