//! Layer norm, softmax cross-entropy and the GRU's gates.

use super::case::Values;
use super::elementwise::{extreme, sigmoid};
use super::matmul::activate;
use super::{Case, spelled};
use crate::autograd::Activation;

pub(super) fn checks() -> Vec<Case> {
    let norms = [[1, 1, 3], [2, 1, 5], [9, 3, 4], [7, 11, 3], [2, 257, 1], [3, 130, 8], [2, 1400, 3], [2, 1030, 16]];
    let mut cases: Vec<_> = norms.into_iter().map(|shape| layer_norm("", shape, Activation::Identity)).collect();
    cases.extend([[9, 3, 4], [7, 11, 3]].map(|shape| layer_norm("relu-", shape, Activation::Relu)));
    cases.push(layer_norm("offset-", [3, 16, 4], Activation::Identity).fill(0, |_, draw| draw + 100.0));
    for size in [[1, 2], [2, 3], [3, 5], [9, 31], [7, 33], [3, 255], [3, 257], [2, 4100]] {
        cases.extend([cross_entropy("", size, false), cross_entropy("masked-", size, true)]);
    }
    cases.push(cross_entropy("extreme-", [14, 3], false).fill(0, extreme));
    cases.extend([[1, 1], [2, 3], [5, 13], [33, 8]].map(|size| gru("", size)));
    cases.push(gru("extreme-", [7, 5]).fill(0, extreme));
    cases
}

pub(super) fn benchmarks() -> Vec<Case> {
    vec![
        layer_norm("relu-", [288, 196, 16], Activation::Relu),
        cross_entropy("", [192, 288], false),
        gru("", [448, 256]),
    ]
}

fn layer_norm(kind: &str, shape @ [rows, positions, channels]: [usize; 3], activation: Activation) -> Case {
    let len = positions * channels;
    let reference = move |x: &[Values]| {
        let mut y = Vec::new();
        for row in x[0].chunks(len) {
            let mean = row.iter().sum::<f64>() / len as f64;
            let std = (row.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / len as f64 + 1e-5).sqrt();
            let shifted = |i: usize| (row[i] - mean) / std * x[1][i % channels] + x[2][i % channels];
            y.extend((0..len).map(|i| activate(shifted(i), activation)));
        }
        y
    };
    let name = format!("layer-norm/{kind}{}", spelled(&shape));
    Case::op(name, &[&shape, &[channels], &[channels]], move |x| x[0].layer_norm(&x[1], &x[2], activation), reference)
        .flops(8 * rows * len)
}

/// With a mask, every third column is no candidate, and a row whose target would be one has none.
fn cross_entropy(kind: &str, size @ [rows, len]: [usize; 2], masked: bool) -> Case {
    let real = move |column: &usize| !masked || column % 3 != 2;
    let target = move |row: usize| Some((row * 2) % len).filter(real);
    let targets: Vec<_> = (0..rows).map(|row| target(row).map(|column| column as u32)).collect();
    let mask = masked.then(|| (0..len).map(|column| real(&column)).collect::<Vec<_>>());
    let reference = move |x: &[Values]| {
        let loss = |(row, scores): (usize, &[f64])| {
            let candidates = || (0..len).filter(real).map(|column| scores[column]);
            let peak = candidates().fold(f64::MIN, f64::max);
            target(row)
                .map_or(0.0, |truth| peak - scores[truth] + candidates().map(|s| (s - peak).exp()).sum::<f64>().ln())
        };
        x[0].chunks(len).enumerate().map(loss).collect()
    };
    let name = format!("cross-entropy/{kind}{}", spelled(&size));
    Case::op(name, &[&size], move |x| x[0].cross_entropy(&targets, mask.as_deref()), reference).flops(4 * rows * len)
}

fn gru(kind: &str, size @ [sequences, units]: [usize; 2]) -> Case {
    let reference = move |x: &[Values]| {
        let next = |i: usize| {
            let [r, z, n] = [0, 1, 2].map(|gate| (i / units * 3 + gate) * units + i % units);
            let (reset, update) = (sigmoid(x[0][r] + x[1][r]), sigmoid(x[0][z] + x[1][z]));
            (1.0 - update) * (x[0][n] + reset * x[1][n]).tanh() + update * x[2][i]
        };
        (0..sequences * units).map(next).collect()
    };
    let gates = [sequences, 3 * units];
    Case::op(
        format!("gru-step/{kind}{}", spelled(&size)),
        &[&gates, &gates, &size],
        |x| x[2].gru_step(&x[0], &x[1]),
        reference,
    )
    .flops(20 * sequences * units)
}
