//! Matrix products, linear layers and bilinear scores.

use nalgebra::DMatrix;

use super::case::Values;
use super::{Case, spelled};
use crate::autograd::{Activation, Tensor, Transpose};
use crate::kernels::baseline;

/// The benchmark that speed ratios are taken against.
pub const BASELINE: &str = "baseline-matmul/512x512x512";

const TRANSPOSES: [Transpose; 4] = [Transpose::Neither, Transpose::Left, Transpose::Right, Transpose::Both];

pub(super) fn checks() -> Vec<Case> {
    // Each tile's side, plus and minus 1, along each axis.
    let edges =
        [[1, 1, 1], [2, 3, 5], [5, 2, 3], [7, 9, 15], [9, 7, 17], [15, 17, 16], [17, 15, 1], [31, 33, 2], [33, 31, 7]];
    let larger = [[63, 65, 5], [65, 63, 33], [127, 129, 3], [129, 127, 18], [3, 5, 0], [0, 4, 4]];
    let mut cases: Vec<_> =
        edges.into_iter().chain(larger).map(|size| product([1, 1], size, Transpose::Neither)).collect();
    for transpose in TRANSPOSES {
        cases.extend([product([1, 1], [132, 20, 36], transpose), product([3, 3], [5, 7, 6], transpose)]);
    }
    cases.extend([
        product([2, 2], [21, 1, 7], Transpose::Left),
        product([1, 3], [8, 4, 12], Transpose::Neither),
        product([2, 1], [5, 3, 2], Transpose::Neither),
        // These two split k.
        product([2, 2], [3, 5, 1031], Transpose::Neither),
        product([1, 1], [8, 12, 1100], Transpose::Neither),
        // Natively, these three take two blocks of columns, copy a left operand with far rows, and split k.
        linear([1, 1], [13, 275, 5], Activation::Relu),
        product([1, 1], [259, 3, 5], Transpose::Left),
        linear([1, 1], [2, 3, 2051], Activation::Relu),
        linear([1, 1], [5, 3, 7], Activation::Identity),
        linear([1, 3], [20, 8, 12], Activation::Relu),
        linear([2, 2], [9, 5, 3], Activation::Relu),
        linear([2, 1], [3, 5, 601], Activation::Relu),
        bilinear([3, 2, 5, 7, 9]),
        grouped_scores(4, [12, 2, 5, 7, 9]),
    ]);
    let gram = |x: &[Values]| rows_of(&(matrix(&x[0], 0, 5, 3) * matrix(&x[0], 0, 5, 3).transpose()));
    cases.push(Case::op("shared-operand/product".into(), &[&[5, 3]], |x| x[0].matmul(&x[0], Transpose::Right), gram));
    cases
}

pub(super) fn benchmarks() -> Vec<Case> {
    const N: usize = baseline::SIZE;
    let naive =
        |_: &_, x: &[Tensor]| Ok(vec![Tensor::from_buffer(baseline::matmul(x[0].buffer(), x[1].buffer())?, &[N, N])?]);
    let reference = |x: &[Values]| vec![rows_of(&(matrix(&x[0], 0, N, N) * matrix(&x[1], 0, N, N)))];
    vec![
        Case::kernel(BASELINE.into(), &[&[N, N], &[N, N]], naive, reference).flops(2 * N * N * N),
        product([1, 1], [N; 3], Transpose::Neither),
        product([1, 1], [1024; 3], Transpose::Neither),
        product([1, 1], [288, 64, 1024], Transpose::Right),
        product([16, 16], [128; 3], Transpose::Neither),
        bilinear([96, 2, 64, 64, 288]),
    ]
}

/// The `index`th row-major matrix of a batch; a lone one serves every index.
pub(super) fn matrix(values: &[f64], index: usize, rows: usize, columns: usize) -> DMatrix<f64> {
    let start = if values.len() > rows * columns { index * rows * columns } else { 0 };
    DMatrix::from_row_slice(rows, columns, &values[start..][..rows * columns])
}

pub(super) fn rows_of(matrix: &DMatrix<f64>) -> Values {
    matrix.transpose().as_slice().to_vec()
}

fn product(batches: [usize; 2], size @ [m, n, k]: [usize; 3], transpose: Transpose) -> Case {
    let flipped = [Transpose::Left, Transpose::Right].map(|side| transpose == side || transpose == Transpose::Both);
    let stored =
        [(0, [m, k]), (1, [k, n])].map(|(i, [r, c])| if flipped[i] { [batches[i], c, r] } else { [batches[i], r, c] });
    let count = batches[0].max(batches[1]);
    let reference = move |x: &[Values]| {
        let operand = |i: usize, batch| {
            let matrix = matrix(&x[i], batch, stored[i][1], stored[i][2]);
            if flipped[i] { matrix.transpose() } else { matrix }
        };
        (0..count).flat_map(|batch| rows_of(&(operand(0, batch) * operand(1, batch)))).collect()
    };
    let suffix = ["", "-tn", "-nt", "-tt"][transpose as usize];
    let batch = if count > 1 { format!("-batch{}", spelled(&batches)) } else { String::new() };
    let name = format!("matmul/{}{suffix}{batch}", spelled(&size));
    Case::op(name, &[&stored[0], &stored[1]], move |x| x[0].matmul(&x[1], transpose), reference)
        .flops(2 * count * m * n * k)
}

pub(super) fn activate(value: f64, activation: Activation) -> f64 {
    if activation == Activation::Relu { value.max(0.0) } else { value }
}

fn linear(batches: [usize; 2], size @ [m, n, k]: [usize; 3], activation: Activation) -> Case {
    let reference = move |x: &[Values]| {
        let member = |batch| {
            let product = matrix(&x[0], batch, m, k) * matrix(&x[1], batch, n, k).transpose();
            let bias = matrix(&x[2], batch, 1, n);
            rows_of(&product.map_with_location(|_, column, value| activate(value + bias[column], activation)))
        };
        (0..batches[0].max(batches[1])).flat_map(member).collect()
    };
    let name = format!("linear/{}-batch{}", spelled(&size), spelled(&batches));
    let shapes: [&[usize]; 3] = [&[batches[0], m, k], &[batches[1], n, k], &[batches[1], n]];
    Case::op(name, &shapes, move |x| x[0].linear(&x[1], &x[2], activation), reference)
}

fn bilinear(size @ [_, steps, width, units, _]: [usize; 5]) -> Case {
    scores(format!("bilinear/{}", spelled(&size)), size, &[steps, width, units])
}

fn grouped_scores(groups: usize, size @ [_, steps, width, units, _]: [usize; 5]) -> Case {
    scores(format!("grouped-scores/{}-groups{groups}", spelled(&size)), size, &[groups, steps, width, units])
}

fn scores(name: String, [sequences, steps, width, units, count]: [usize; 5], maps: &[usize]) -> Case {
    let rows_of_group = sequences * steps / if maps.len() == 4 { maps[0] } else { 1 };
    let reference = move |x: &[Values]| {
        let candidates = matrix(&x[2], 0, count, width);
        let map = |row: usize| matrix(&x[1], row / rows_of_group * steps + row % steps, width, units);
        let scores = |row| &candidates * (map(row) * matrix(&x[0], row / steps, units, 1));
        (0..sequences * steps).flat_map(|row| rows_of(&scores(row))).collect()
    };
    Case::op(name, &[&[sequences, units], maps, &[count, width]], |x| x[0].bilinear_scores(&x[1], &x[2]), reference)
        .flops(2 * sequences * steps * width * (units + count))
}
