//! Layer norm, and the softmax and its losses.

use super::case::Values;
use super::elementwise::extreme;
use super::matmul::activate;
use super::{Case, spelled};
use crate::autograd::Activation;

pub(super) fn checks() -> Vec<Case> {
    let norms = [[1, 1, 3], [2, 1, 5], [9, 3, 4], [7, 11, 3], [2, 257, 1], [3, 130, 8], [2, 1400, 3], [2, 1030, 16]];
    let mut cases: Vec<_> = norms.into_iter().map(|shape| layer_norm("", shape, Activation::Identity)).collect();
    cases.extend([[9, 3, 4], [7, 11, 3]].map(|shape| layer_norm("relu-", shape, Activation::Relu)));
    cases.push(layer_norm("offset-", [3, 16, 4], Activation::Identity).fill(0, |_, draw| draw + 100.0));
    cases.push(
        layer_norm_with_epsilon("epsilon-", [5, 1, 24], 1e-12, Activation::Identity).fill(0, |_, draw| 0.01 * draw),
    );
    for size in [[1, 2], [2, 3], [3, 5], [9, 31], [7, 33], [3, 255], [3, 257], [2, 4100]] {
        cases.extend([cross_entropy("", size, false), cross_entropy("masked-", size, true), log_softmax("", size)]);
    }
    cases.push(cross_entropy("extreme-", [14, 3], false).fill(0, extreme));
    cases.push(log_softmax("extreme-", [14, 3]).fill(0, extreme));
    // A compiler that adds the largest score to the log of the sum rounds away most of the second.
    cases.push(cross_entropy("offset-", [9, 3], false).fill(0, |_, draw| draw + 2e4));
    cases.push(log_softmax("offset-", [9, 3]).fill(0, |_, draw| draw + 2e4));
    cases.extend([[1, 2], [65, 3], [9, 33]].map(pseudo_label_loss));
    cases
}

pub(super) fn benchmarks() -> Vec<Case> {
    vec![layer_norm("relu-", [288, 196, 16], Activation::Relu), cross_entropy("", [192, 288], false)]
}

fn layer_norm(kind: &str, shape: [usize; 3], activation: Activation) -> Case {
    layer_norm_with_epsilon(kind, shape, 1e-5, activation)
}

fn layer_norm_with_epsilon(kind: &str, shape: [usize; 3], epsilon: f32, activation: Activation) -> Case {
    let [rows, positions, channels] = shape;
    let len = positions * channels;
    let reference = move |x: &[Values]| {
        let mut y = Vec::new();
        for row in x[0].chunks(len) {
            let mean = row.iter().sum::<f64>() / len as f64;
            let std =
                (row.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / len as f64 + f64::from(epsilon)).sqrt();
            let shifted = |i: usize| (row[i] - mean) / std * x[1][i % channels] + x[2][i % channels];
            y.extend((0..len).map(|i| activate(shifted(i), activation)));
        }
        y
    };
    let name = format!("layer-norm/{kind}{}", spelled(&shape));
    Case::op(
        name,
        &[&shape, &[channels], &[channels]],
        move |x| x[0].layer_norm(&x[1], &x[2], epsilon, activation),
        reference,
    )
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
            let normaliser = log_sum_exp((0..len).filter(real).map(|column| scores[column]));
            target(row).map_or(0.0, |truth| normaliser - scores[truth])
        };
        x[0].chunks(len).enumerate().map(loss).collect()
    };
    let name = format!("cross-entropy/{kind}{}", spelled(&size));
    Case::op(name, &[&size], move |x| x[0].cross_entropy(&targets, mask.as_deref()), reference).flops(4 * rows * len)
}

fn log_sum_exp(scores: impl Iterator<Item = f64> + Clone) -> f64 {
    let peak = scores.clone().fold(f64::MIN, f64::max);
    peak + scores.map(|score| (score - peak).exp()).sum::<f64>().ln()
}

fn log_probabilities(scores: &[f64]) -> Vec<f64> {
    let normaliser = log_sum_exp(scores.iter().copied());
    scores.iter().map(|score| score - normaliser).collect()
}

fn log_softmax(kind: &str, size @ [_, len]: [usize; 2]) -> Case {
    let reference = move |x: &[Values]| x[0].chunks(len).flat_map(log_probabilities).collect();
    Case::op(format!("log-softmax/{kind}{}", spelled(&size)), &[&size], |x| x[0].log_softmax(), reference)
}

/// Every other row's guess is sure.
fn pseudo_label_loss(size @ [_, len]: [usize; 2]) -> Case {
    const THRESHOLD: f32 = 0.95;
    let reference = move |x: &[Values]| {
        let loss = |(scores, guesses): (&[f64], &[f64])| {
            let sure = log_probabilities(guesses).iter().position(|log| log.exp() >= THRESHOLD.into());
            sure.map_or(0.0, |class| -log_probabilities(scores)[class])
        };
        x[0].chunks(len).zip(x[1].chunks(len)).map(loss).collect()
    };
    let name = format!("pseudo-label-loss/{}", spelled(&size));
    Case::op(name, &[&size, &size], |x| x[0].pseudo_label_loss(&x[1], THRESHOLD), reference)
        .fill(1, move |i, draw| if i / len % 2 == 0 && i % len == (i / len + 1) % len { 10.0 } else { draw })
}
