//! NaN and infinity, given to the kernels that must notice them or pass them on.
//!
//! A compiler with fast math, as Metal's is, may assume that neither occurs. A diverging run would then go on and save
//! a useless model. The results of these cases are flags and counts, so they compare like those of any other case.

use super::Case;
use super::case::Values;
use super::linalg::{duplicate, positive_definite};
use crate::Result;
use crate::autograd::{Activation, Tensor};
use crate::gpu::{Buffer, Gpu};
use crate::kernels::covariance::Correlation;
use crate::kernels::linalg::{Cholesky, Purpose};
use crate::kernels::optim::{Flat, NOT_FINITE, NOT_POSITIVE_DEFINITE, Status, adamw, gate};

type Named<T> = (&'static str, T);
type Unary = fn(&Tensor) -> Result<Tensor>;

const NAN: Named<f32> = ("nan", f32::NAN);
const INFINITY: Named<f32> = ("infinity", f32::INFINITY);

pub(super) fn checks() -> Vec<Case> {
    let mut cases = Vec::new();
    for bad in [NAN, INFINITY, ("minus-infinity", f32::NEG_INFINITY)] {
        // On a GPU, more threads add up the norm of the longer gradient.
        cases.extend([bad_step(Culprit::Loss, bad, 8), bad_step(Culprit::Gradient, bad, 8)]);
        cases.push(bad_step(Culprit::Gradient, bad, 9000));
    }
    cases.push(bad_step(Culprit::Gradient, ("overflow", 1e30), 8));
    // WGSL factors the first size whole, and the second block by block.
    for n in [8, 67] {
        cases.extend([bad_pivot(NAN, n, NOT_FINITE), bad_pivot(INFINITY, n, NOT_FINITE)]);
        cases.push(bad_pivot(("negative", -1.0), n, NOT_POSITIVE_DEFINITE));
    }
    let functions: [Named<Unary>; 7] = [
        ("exp", Tensor::exp),
        ("log", |x| x.affine(1.0, 1.5)?.log()),
        ("relu", Tensor::relu),
        ("sigmoid", Tensor::sigmoid),
        ("tanh", Tensor::tanh),
        ("softplus", Tensor::softplus),
        ("gelu", Tensor::gelu),
    ];
    for (name, op) in functions {
        cases.extend([7, 8].map(|len| nan_rows(&format!("{name}-{len}"), &[&[len, 1]], 1, move |x| op(&x[0]))));
    }
    cases.extend([
        nan_rows("product-relu", &[&[1, 6, 4], &[1, 8, 4], &[1, 8]], 8, |x| {
            x[0].linear(&x[1], &x[2], Activation::Relu)
        }),
        nan_rows("norm-relu", &[&[6, 1, 4], &[4], &[4]], 4, |x| x[0].layer_norm(&x[1], &x[2], 1e-5, Activation::Relu)),
        nan_rows("softmax-loss", &[&[6, 5]], 1, |x| x[0].cross_entropy(&[Some(2); 6], None)),
        nan_rows("log-variance", &[&[6, 1], &[6, 1], &[6, 1]], 1, |x| x[1].concat(&x[0], 1)?.gaussian_draw(&x[2])),
        // The NaN is in the reset gate, from which only a sigmoid and then a tanh lead to the result.
        nan_rows("gru", &[&[6, 3], &[6, 3], &[6, 1]], 1, |x| x[2].gru_step(&x[0], &x[1])),
    ]);
    for correlation in [Correlation::Rbf, Correlation::Matern12, Correlation::Matern32, Correlation::Matern52] {
        let run = move |x: &[Tensor]| x[0].covariance(&x[1], &x[2], correlation);
        cases.push(nan_rows(correlation.name(), &[&[1, 6, 2], &[1, 5, 2], &[1]], 5, run));
    }
    cases
}

fn on_device(gpu: &Gpu, values: &[f32]) -> Result<Vec<Tensor>> {
    Ok(vec![Tensor::new(gpu, values, &[values.len()])?])
}

#[derive(Clone, Copy)]
enum Culprit {
    Loss,
    Gradient,
}

/// A good step, a bad one and another good one. The bad one must set the flag, which then holds back both updates.
fn bad_step(culprit: Culprit, (bad_name, bad): Named<f32>, len: usize) -> Case {
    let run = move |gpu: &Gpu, x: &[Tensor]| {
        let weights = duplicate(&x[0])?;
        let status = gpu.upload(&[Status::default()])?;
        let [means, squares] = [gpu.zeros(len)?, gpu.zeros(len)?];
        let step = |loss: &Tensor, gradient: &Tensor| {
            gate(&status, loss.buffer(), &[gradient.buffer()], 1.5, 1.0)?;
            let flat = Flat { weights: &weights, offset: 0, learning_rate: 0.1, weight_decay: 0.2 };
            adamw(&status, [gradient.buffer(), &means, &squares], &[flat], f32::MAX)
        };
        let state = || [&weights, &means, &squares].map(Buffer::read::<u32>).into_iter().collect::<Result<Vec<_>>>();
        step(&x[1], &x[2])?;
        let before = state()?;
        step(&x[3], &x[4])?;
        step(&x[1], &x[2])?;
        let Status { faults, good_steps, loss_sum, .. } = status.read()?[0];
        let is_unchanged = state()? == before;
        on_device(gpu, &[faults as f32, good_steps as f32, loss_sum, f32::from(is_unchanged)])
    };
    let reference = |x: &[Values]| vec![vec![NOT_FINITE.into(), 1.0, x[1][0], 1.0]];
    let (name, input, place) = match culprit {
        Culprit::Loss => ("loss", 3, 0),
        Culprit::Gradient => ("gradient", 4, len - 1),
    };
    let name = format!("not-finite/{name}-{bad_name}-{len}");
    Case::kernel(name, &[&[len], &[1], &[len], &[1], &[len]], run, reference)
        .fill(input, move |index, draw| if index == place { bad } else { draw })
}

/// A factorisation whose last diagonal element is bad must set just this `fault`.
fn bad_pivot((bad_name, bad): Named<f32>, n: usize, fault: u32) -> Case {
    let run = move |gpu: &Gpu, x: &[Tensor]| {
        let faults = gpu.zeros(1)?;
        Cholesky::new(duplicate(&x[0])?, 1, n, Purpose::Training, &faults)?;
        on_device(gpu, &[faults.read::<u32>()?[0] as f32])
    };
    let good = positive_definite(n);
    Case::kernel(format!("not-finite/pivot-{bad_name}-{n}"), &[&[n, n]], run, move |_| vec![vec![fault.into()]])
        .fill(0, move |index, draw| if index == n * n - 1 { bad } else { good(index, draw) })
}

/// Two rows of the first input start with a NaN. The same rows of the result, of `width` elements, must be NaN
/// throughout, and no others.
fn nan_rows(name: &str, shapes: &[&[usize]], width: usize, op: impl Fn(&[Tensor]) -> Result<Tensor> + 'static) -> Case {
    let row_len = shapes[0][shapes[0].len() - 1];
    let run = move |gpu: &Gpu, x: &[Tensor]| {
        on_device(gpu, &Vec::from_iter(op(x)?.to_vec()?.iter().map(|value| f32::from(value.is_nan()))))
    };
    let reference = move |x: &[Values]| {
        vec![x[0].chunks(row_len).flat_map(|row| vec![f64::from(row[0].is_nan()); width]).collect()]
    };
    // Processors differ in the sign that they give a NaN, so there is one of each.
    let fill = move |index: usize, draw| match (index / row_len, index % row_len) {
        (1, 0) => f32::NAN,
        (4, 0) => -f32::NAN,
        _ => draw,
    };
    Case::kernel(format!("not-finite/{name}"), shapes, run, reference).fill(0, fill)
}
