//! The linear layers of frozen transformers, in floats and in 8 bits.

use std::cell::RefCell;

use super::case::Values;
use super::matmul::{matrix, rows_of};
use super::{Case, spelled};
use crate::autograd::Tensor;
use crate::gpu::Gpu;
use crate::kernels::dense::{Int8Weights, LARGEST_LEVEL, LEVELS_IN_RANGE, Then};

/// What the names of the cases in 8 bits start with.
pub(super) const INT8: &str = "dense-int8";
/// The most native kernels for bytes that one instruction set has to choose from.
const NATIVE_KERNELS: usize = 4;

pub(super) fn checks() -> Vec<Case> {
    let mut cases = vec![
        floats([1, 1, 1], Then::Nothing),
        floats([13, 20, 8], Then::Add(())),
        // Natively, this takes two passes over the terms, and two groups of rows.
        floats([50, 19, 400], Then::Gelu),
        int8([1, 1, 2], Then::Nothing, 0),
        int8([9, 64, 16], Then::Gelu, 0),
        // On a GPU, a whole workgroup rounds each row of this length.
        int8([3, 5, 1030], Then::Nothing, 0),
    ];
    // This has two native jobs and three panels, of which the last ones are short, and it ends inside a word.
    cases.extend((0..NATIVE_KERNELS).map(|kernel| int8([55, 131, 37], Then::Add(()), kernel)));
    // The largest weights, all of one sign, would show a sum that saturates.
    cases.extend(
        (0..NATIVE_KERNELS).map(|kernel| int8([2, 3, 64], Then::Nothing, kernel).fill(1, |_, _| -LARGEST_LEVEL)),
    );
    cases
}

pub(super) fn benchmarks() -> Vec<Case> {
    let layers = [([1024, 1536, 384], Then::Gelu), ([1024, 384, 1536], Then::Add(()))];
    layers.into_iter().flat_map(|(size, then)| [floats(size, then), int8(size, then, 0)]).collect()
}

/// The result for rows `x`, with the inputs of a case: rows, weights, a bias and an addend.
fn reference(x: &[f64], weights: &[f64], inputs: &[Values], [m, n, k]: [usize; 3], then: Then<()>) -> Vec<Values> {
    let product = matrix(x, 0, m, k) * matrix(weights, 0, n, k).transpose();
    let result = product.map_with_location(|row, column, sum| {
        let linear = sum + inputs[2][column];
        match then {
            Then::Nothing => linear,
            Then::Gelu => 0.5 * linear * libm::erfc(-linear / std::f64::consts::SQRT_2),
            Then::Add(()) => linear + inputs[3][row * n + column],
        }
    });
    vec![rows_of(&result)]
}

fn floats(size @ [m, n, k]: [usize; 3], then: Then<()>) -> Case {
    let name = format!("dense/{}-{}", spelled(&size), then.name());
    let run = move |_: &Gpu, x: &[Tensor]| Ok(vec![x[0].dense(&x[1], &x[2], then.map(|()| &x[3]))?]);
    Case::kernel(name, &[&[m, k], &[n, k], &[n], &[m, n]], run, move |x| reference(&x[0], &x[1], x, size, then))
        .flops(2 * m * n * k)
}

/// The last input holds the weights' steps.
fn int8(size @ [m, n, k]: [usize; 3], then: Then<()>, native_kernel: usize) -> Case {
    let rank = if native_kernel > 0 { format!("-kernel{native_kernel}") } else { String::new() };
    let name = format!("{INT8}/{}-{}{rank}", spelled(&size), then.name());
    // A model packs its weights once, so a benchmark must not time that.
    let packed = RefCell::new(None::<(Gpu, Int8Weights)>);
    let run = move |gpu: &Gpu, x: &[Tensor]| {
        let weights = match packed.take().filter(|(own, _)| own == gpu) {
            Some((_, weights)) => weights,
            None => Int8Weights::new(gpu, &x[1].to_vec()?, &x[4].to_vec()?)?.with_native_kernel(native_kernel),
        };
        let result = x[0].dense_int8(&weights, &x[2], then.map(|()| &x[3]));
        packed.replace(Some((gpu.clone(), weights)));
        Ok(vec![result?])
    };
    let reference = move |x: &[Values]| {
        let weights = Vec::from_iter(x[1].iter().enumerate().map(|(i, level)| level * x[4][i / k]));
        reference(&Vec::from_iter(x[0].chunks(k).flat_map(rounded)), &weights, x, size, then)
    };
    Case::kernel(name, &[&[m, k], &[n, k], &[n], &[m, n], &[n]], run, reference)
        .fill(0, move |i, draw| near_a_level(i / k, i % k, draw))
        .fill(1, |_, draw| (LARGEST_LEVEL * draw).round())
        .fill(4, |_, draw| (1.5 + draw) / 1000.0)
        .flops(2 * m * n * k)
}

fn rounded(row: &[f64]) -> Values {
    let range = row.iter().copied().fold(0.0, f64::max) - row.iter().copied().fold(0.0, f64::min);
    let step = range / f64::from(LEVELS_IN_RANGE);
    row.iter().map(|value| (value / step).round() * step).collect()
}

/// An input that is well away from the middle between two levels, where a device might round either way. Each row has its
/// own step and its own least level, and begins with its least and its greatest value.
fn near_a_level(row: usize, column: usize, draw: f32) -> f32 {
    let above_least = match column {
        0 => 0.0,
        1 => LEVELS_IN_RANGE,
        _ => (126.0 + 125.0 * draw).round() + 0.3 * (1000.0 * draw).sin(),
    };
    (above_least - (row * 101 % 254) as f32) * (1 + row % 3) as f32 / 100.0
}
