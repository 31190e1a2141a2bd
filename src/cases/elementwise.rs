//! Element-wise ops, broadcasting, sums, slices and joins.

use super::case::Values;
use super::{Case, spelled};
use crate::Result;
use crate::autograd::{Tensor, Weighting};

type UnaryOp = (&'static str, fn(&Tensor) -> Result<Tensor>, fn(f64) -> f64);
type BinaryOp = (&'static str, fn(&Tensor, &Tensor) -> Result<Tensor>, fn(f64, f64) -> f64);

pub(super) fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// The normal distribution function, by Marsaglia's series.
fn normal_below(x: f64) -> f64 {
    let x = x.clamp(-9.0, 9.0);
    let terms = std::iter::successors(Some((x, 1.0)), |&(term, odd)| Some((term * x * x / (odd + 2.0), odd + 2.0)));
    0.5 + (-0.5 * x * x).exp() / std::f64::consts::TAU.sqrt() * terms.take(200).map(|(term, _)| term).sum::<f64>()
}

/// Inputs at which a careless exp, tanh or softmax overflows, among ordinary ones.
pub(super) fn extreme(index: usize, draw: f32) -> f32 {
    [44.0, -44.0, 90.0, -90.0, 1e4, -1e4].get(index % 7).map_or(draw, |&large| large)
}

const UNARY: [UnaryOp; 10] = [
    ("affine", |x| x.affine(-1.5, 0.25), |x| -1.5 * x + 0.25),
    ("relu", Tensor::relu, |x| x.max(0.0)),
    ("exp", Tensor::exp, f64::exp),
    ("square", Tensor::square, |x| x * x),
    ("log", |x| x.affine(1.0, 1.5)?.log(), |x| (x + 1.5).ln()),
    ("sigmoid", Tensor::sigmoid, sigmoid),
    ("tanh", Tensor::tanh, f64::tanh),
    ("exp-scaled", |x| x.exp_scaled(-2.0), |x| (-2.0 * x).exp()),
    ("softplus", Tensor::softplus, |x| x.max(0.0) + (-x.abs()).exp().ln_1p()),
    ("gelu", Tensor::gelu, |x| x * normal_below(x)),
];
const BINARY: [BinaryOp; 4] = [
    ("add", Tensor::add, |a, b| a + b),
    ("sub", Tensor::sub, |a, b| a - b),
    ("mul", Tensor::mul, |a, b| a * b),
    ("div", Tensor::div, |a, b| a / b),
];

pub(super) fn checks() -> Vec<Case> {
    let mut cases = Vec::new();
    for op in UNARY {
        cases.extend([1, 2, 3, 5, 63, 65, 260].map(|len| unary(op, "", len)));
    }
    cases.extend([UNARY[5], UNARY[6], UNARY[8], UNARY[9]].map(|op| unary(op, "extreme-", 28).fill(0, extreme)));
    cases.push(unary(UNARY[6], "tiny-", 28).fill(0, |_, draw| 1e-4 * draw));
    // The usual approximation by tanh is off by 5e-4 here.
    cases.push(unary(UNARY[9], "tail-", 28).fill(0, |_, draw| 0.5 * draw - 2.5));
    let pairs = [
        [[1, 1, 1], [1, 1, 1]],
        [[2, 3, 5], [2, 3, 5]],
        [[5, 13, 4], [5, 13, 4]],
        [[3, 5, 7], [1, 1, 7]],
        [[3, 1, 1], [3, 70, 2]],
        [[3, 1, 5], [1, 4, 1]],
        [[1, 1, 1], [2, 3, 4]],
    ];
    cases.extend(BINARY.into_iter().flat_map(|op| pairs.map(|shapes| binary(op, shapes))));
    cases.extend([[1, 1, 1], [2, 3, 5], [1, 127, 1], [3, 128, 4], [2, 129, 3], [1, 16_385, 1], [2, 0, 3]].map(sum));
    cases.extend([[1, 2048, 1], [2, 2049, 3], [1, 130, 1100]].map(sum));
    cases.push(Case::op("mean/37".into(), &[&[37]], |x| x[0].mean(), |x| vec![x[0].iter().sum::<f64>() / 37.0]));
    cases.extend(
        [([3, 5, 2], 1, 3), ([2, 3, 8], 2, 3), ([70, 2, 1], 0, 1), ([2, 2, 3], 1, 1)].map(|(s, a, b)| narrow(s, a, b)),
    );
    cases.extend([([3, 2, 5], 1), ([2, 1, 4], 3), ([2, 0, 3], 2)].map(|(shape, more)| concat(shape, more)));
    let branches = |x: &[Tensor]| x[0].add(&x[0])?.mul(&x[0].tanh()?)?.add(&x[0].mul(&x[0])?);
    let reference = |x: &[Values]| x[0].iter().map(|x| 2.0 * x * x.tanh() + x * x).collect();
    cases.push(Case::op("shared-operand/elementwise".into(), &[&[12]], branches, reference));
    cases.extend([[3, 4, 5], [2, 5, 8], [70, 3, 1], [2, 3, 1500]].map(many_uses));
    cases.extend([1, 7, 16].map(many_biases));
    cases.extend([1, 7, 260].map(add_scaled));
    cases.extend([[1, 1], [3, 0], [192, 32], [5, 300], [4100, 2]].map(weighted_sum));
    cases.extend([[1, 1], [3, 5], [2, 20], [33, 8]].map(gaussian_draw));
    cases
}

/// Uses one tensor in six ways, so that its gradient adds whole, padded and repeated terms in two rounds.
fn many_uses(shape @ [outer, len, inner]: [usize; 3]) -> Case {
    let run = move |x: &[Tensor]| {
        let slice = |at: usize| x[0].narrow(1, at..at + 1)?.reshape(&[outer, inner]);
        let sums = x[0].sum_axis(1)?;
        let squares = x[0].square()?.sum_axis(1)?;
        sums.mul(&slice(0)?)?.add(&slice(len - 1)?.mul(&x[0].mean_axis(1)?)?)?.add(&squares.mul(&slice(1)?)?)
    };
    let reference = move |x: &[Values]| {
        let element = |[o, _, i]: [usize; 3]| {
            let line = Vec::from_iter((0..len).map(|j| x[0][(o * len + j) * inner + i]));
            let sum = line.iter().sum::<f64>();
            let squares = line.iter().map(|x| x * x).sum::<f64>();
            sum * line[0] + line[len - 1] * sum / len as f64 + squares * line[1]
        };
        indices([outer, 1, inner]).map(element).collect()
    };
    Case::op(format!("shared-operand/{}", spelled(&shape)), &[&shape], run, reference)
}

/// Adds `count` broadcast operands in turn, so that the sums that are their gradients share launches.
fn many_biases(count: usize) -> Case {
    const SHAPE: [usize; 3] = [3, 131, 5];
    const BIASES: [[usize; 3]; 5] = [[1, 1, 5], [3, 1, 5], [1, 131, 5], [3, 131, 1], [1, 1, 1]];
    let shapes = Vec::from_iter([SHAPE].iter().chain(BIASES.iter().cycle().take(count)).map(|shape| &shape[..]));
    let run = |x: &[Tensor]| x[1..].iter().try_fold(x[0].clone(), |sum, bias| sum.scale(0.9)?.add(bias));
    let reference = |x: &[Values]| {
        let element = |i: [usize; 3]| {
            let biases = x[1..].iter().zip(BIASES.iter().cycle());
            biases.fold(x[0][broadcast_index(SHAPE, i)], |sum, (bias, &shape)| {
                0.9 * sum + bias[broadcast_index(shape, i)]
            })
        };
        indices(SHAPE).map(element).collect()
    };
    Case::op(format!("biases/{count}"), &shapes, run, reference)
}

fn add_scaled(len: usize) -> Case {
    let reference = |x: &[Values]| x[0].iter().zip(&x[1]).map(|(a, b)| a - 0.75 * b).collect();
    Case::op(format!("add-scaled/{len}"), &[&[len], &[len]], |x| x[0].add_scaled(&x[1], -0.75), reference)
}

/// Numbers for an op's constant operand, which has no gradient to check.
fn constants(len: usize) -> Vec<f32> {
    (0..len).map(|i| (i as f32 * 0.618_034).fract() * 3.0 - 1.0).collect()
}

/// The first tensor has one weight, and the second a weight for each element. The results are their sum, and each alone.
fn weighted_sum(lens @ [first, second]: [usize; 2]) -> Case {
    let run = move |x: &[Tensor]| {
        let terms = [(&x[0], Weighting::All(0.25)), (&x[1], Weighting::Each(x[1].gpu().upload(&constants(second))?))];
        let [a, b] = terms.clone().map(|term| Tensor::weighted_sum([term])?.reshape(&[1]));
        Tensor::weighted_sum(terms)?.reshape(&[1])?.concat(&a?.concat(&b?, 0)?, 0)
    };
    let reference = move |x: &[Values]| {
        let a = 0.25 * x[0].iter().sum::<f64>();
        let b = x[1].iter().zip(constants(second)).map(|(x, weight)| x * f64::from(weight)).sum::<f64>();
        vec![a + b, a, b]
    };
    Case::op(format!("weighted-sum/{}", spelled(&lens)), &[&[first], &[second]], run, reference)
}

fn gaussian_draw(size @ [rows, units]: [usize; 2]) -> Case {
    let run = move |x: &[Tensor]| x[0].gaussian_draw(&Tensor::new(x[0].gpu(), &constants(rows * units), &size)?);
    let reference = move |x: &[Values]| {
        let draw = |(i, noise): (usize, f32)| {
            let mean_at = i / units * 2 * units + i % units;
            x[0][mean_at] + (0.5 * x[0][mean_at + units]).exp() * f64::from(noise)
        };
        constants(rows * units).into_iter().enumerate().map(draw).collect()
    };
    Case::op(format!("gaussian-draw/{}", spelled(&size)), &[&[rows, 2 * units]], run, reference)
}

/// Where an operand of this shape holds the element `i` of a broadcast.
fn broadcast_index(shape: [usize; 3], i: [usize; 3]) -> usize {
    (i[0] % shape[0] * shape[1] + i[1] % shape[1]) * shape[2] + i[2] % shape[2]
}

fn unary((name, op, reference): UnaryOp, kind: &str, len: usize) -> Case {
    Case::op(
        format!("{name}/{kind}{len}"),
        &[&[len]],
        move |x| op(&x[0]),
        move |x| x[0].iter().map(|&x| reference(x)).collect(),
    )
}

/// Every index of a shape with three axes, in order.
pub(super) fn indices([a, b, c]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..a * b * c).map(move |i| [i / (b * c), i / c % b, i % c])
}

fn binary((name, op, reference): BinaryOp, [a, b]: [[usize; 3]; 2]) -> Case {
    let shape = [0, 1, 2].map(|axis| a[axis].max(b[axis]));
    let reference = move |x: &[Values]| {
        indices(shape).map(|i| reference(x[0][broadcast_index(a, i)], x[1][broadcast_index(b, i)])).collect()
    };
    Case::op(format!("{name}/{}-{}", spelled(&a), spelled(&b)), &[&a, &b], move |x| op(&x[0], &x[1]), reference)
        .fill(1, |_, draw| draw + 2.0)
}

fn sum(shape @ [outer, len, inner]: [usize; 3]) -> Case {
    let reference = move |x: &[Values]| {
        indices([outer, 1, inner]).map(|[o, _, i]| (0..len).map(|j| x[0][(o * len + j) * inner + i]).sum()).collect()
    };
    Case::op(format!("sum/{}", spelled(&shape)), &[&shape], |x| x[0].sum_axis(1), reference)
}

fn narrow(shape @ [outer, len, inner]: [usize; 3], start: usize, end: usize) -> Case {
    let reference = move |x: &[Values]| {
        indices([outer, end - start, inner]).map(|[o, j, i]| x[0][(o * len + start + j) * inner + i]).collect()
    };
    Case::op(
        format!("narrow/{}-{start}-{end}", spelled(&shape)),
        &[&shape],
        move |x| x[0].narrow(1, start..end),
        reference,
    )
}

fn concat(shape @ [outer, len, inner]: [usize; 3], more: usize) -> Case {
    let reference = move |x: &[Values]| {
        let element = |[o, j, i]: [usize; 3]| match j.checked_sub(len) {
            None => x[0][(o * len + j) * inner + i],
            Some(j) => x[1][(o * more + j) * inner + i],
        };
        indices([outer, len + more, inner]).map(element).collect()
    };
    Case::op(
        format!("concat/{}-{more}", spelled(&shape)),
        &[&shape, &[outer, more, inner]],
        |x| x[0].concat(&x[1], 1),
        reference,
    )
}
