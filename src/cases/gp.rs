//! Covariances, the GP's loss terms, and its predictions.

use nalgebra::DMatrix;

use super::case::Values;
use super::linalg::factor;
use super::matmul::{matrix, rows_of};
use super::{Case, spelled};
use crate::Result;
use crate::autograd::{Correlation, Faults, GpData, Tensor};

const CORRELATIONS: [Correlation; 4] =
    [Correlation::Rbf, Correlation::Matern12, Correlation::Matern32, Correlation::Matern52];

pub(super) fn checks() -> Vec<Case> {
    let sizes = [[1, 1, 1, 1], [2, 3, 5, 2], [3, 9, 7, 5], [1, 2, 1030, 3], [1, 67, 18, 6]];
    let mut cases: Vec<_> =
        CORRELATIONS.into_iter().flat_map(|kind| sizes.map(|size| covariance(kind, size))).collect();
    for size in [[1, 1, 1, 1], [2, 5, 3, 1], [2, 8, 0, 3], [3, 33, 8, 2], [2, 70, 45, 1], [1, 130, 2, 1]] {
        cases.extend([loss(size), prediction(size)]);
    }
    cases
}

pub(super) fn benchmarks() -> Vec<Case> {
    vec![covariance(Correlation::Matern52, [1, 1024, 1024, 20]), loss([15, 100, 128, 1])]
}

fn covariances(kind: Correlation, a: &DMatrix<f64>, b: &DMatrix<f64>, variance: f64) -> DMatrix<f64> {
    DMatrix::from_fn(a.nrows(), b.nrows(), |i, j| {
        let r = (0..a.ncols()).map(|d| (a[(i, d)] - b[(j, d)]).powi(2)).sum::<f64>().sqrt();
        variance
            * match kind {
                Correlation::Rbf => (-r * r / 2.0).exp(),
                Correlation::Matern12 => (-r).exp(),
                Correlation::Matern32 => (1.0 + 3f64.sqrt() * r) * (-(3f64.sqrt()) * r).exp(),
                Correlation::Matern52 => (1.0 + 5f64.sqrt() * r + 5.0 * r * r / 3.0) * (-(5f64.sqrt()) * r).exp(),
            }
    })
}

fn covariance(kind: Correlation, size @ [members, n, m, dims]: [usize; 4]) -> Case {
    let reference = move |x: &[Values]| {
        let member = |i| rows_of(&covariances(kind, &matrix(&x[0], i, n, dims), &matrix(&x[1], i, m, dims), x[2][i]));
        (0..members).flat_map(member).collect()
    };
    let name = format!("covariance/{kind:?}-{}", spelled(&size)).to_lowercase();
    let shapes: [&[usize]; 3] = [&[members, n, dims], &[members, m, dims], &[members]];
    Case::op(name, &shapes, move |x| x[0].covariance(&x[1], &x[2], kind), reference)
        .fill(2, |_, draw| draw + 2.0)
        .flops(members * n * m * (3 * dims + 10))
}

/// Members after the first hold out every fifth point, each a different fifth.
fn is_used(member: usize, point: usize) -> bool {
    member == 0 || point % 5 != member % 5
}

/// The inputs of both GP cases: labeled points, unlabeled points, signal, noise and targets.
fn gp_shapes([members, n, m, outputs]: [usize; 4]) -> [Vec<usize>; 5] {
    [vec![members, n, 2], vec![members, m, 2], vec![members], vec![members], vec![members, n, outputs]]
}

fn with_positive_variances(case: Case) -> Case {
    case.fill(2, |_, draw| draw + 2.0).fill(3, |_, draw| 0.1 * draw + 0.2).through_cholesky()
}

fn on_device<T>(x: &[Tensor], run: impl FnOnce(GpData, &Tensor, &Faults) -> Result<T>) -> Result<T> {
    let [members, n, _] = x[0].dims("gp")?;
    let mask: Vec<_> = (0..members * n).map(|i| f32::from(is_used(i / n, i % n))).collect();
    let [covariance, cross] = [&x[0], &x[1]].map(|other| x[0].covariance(other, &x[2], Correlation::Rbf));
    let mask = &Tensor::new(x[0].gpu(), &mask, &[members, n])?;
    run(GpData { covariance: &covariance?, noise: &x[3], targets: &x[4], mask }, &cross?, &Faults::new(x[0].gpu())?)
}

/// One member's factor, and its inverse times the targets and times the cross-covariances.
fn on_host(x: &[Values], [_, n, m, outputs]: [usize; 4], member: usize) -> [DMatrix<f64>; 3] {
    let used: Vec<_> = (0..n).filter(|&point| is_used(member, point)).collect();
    let points = matrix(&x[0], member, n, 2).select_rows(&used);
    let targets = matrix(&x[4], member, n, outputs).select_rows(&used);
    let with = |others: &DMatrix<f64>| covariances(Correlation::Rbf, &points, others, x[2][member]);
    let l = factor(with(&points) + DMatrix::identity(used.len(), used.len()) * x[3][member]);
    let [w, v] = [targets, with(&matrix(&x[1], member, m, 2))].map(|sides| l.solve_lower_triangular_unchecked(&sides));
    [l, w, v]
}

fn loss(size @ [members, n, m, outputs]: [usize; 4]) -> Case {
    let run = |x: &[Tensor]| {
        let terms = on_device(x, |data, cross, faults| data.loss_terms(cross, faults))?;
        terms.nll.concat(&terms.explained_variance, 0)
    };
    let reference = move |x: &[Values]| {
        let terms = (0..members).map(|member| {
            let [l, w, v] = on_host(x, size, member);
            let nll = (0.5 * w.norm_squared() / outputs as f64 + l.diagonal().map(f64::ln).sum()) / l.nrows() as f64;
            (nll + 0.5 * std::f64::consts::TAU.ln(), v.norm_squared() / m.max(1) as f64)
        });
        let (nll, explained): (Values, Values) = terms.unzip();
        [nll, explained].concat()
    };
    let case =
        Case::op(format!("gp-loss/{}", spelled(&size)), &gp_shapes(size).each_ref().map(Vec::as_slice), run, reference);
    with_positive_variances(case).flops(members * n * n * (n / 3 + m))
}

fn prediction(size: [usize; 4]) -> Case {
    let run =
        |_: &_, x: &[Tensor]| Ok(on_device(x, |data, cross, faults| data.posterior(faults)?.predict(cross))?.into());
    let reference = move |x: &[Values]| {
        let mut results = vec![Vec::new(); 2];
        for [_, w, v] in (0..size[0]).map(|member| on_host(x, size, member)) {
            results[0].extend(rows_of(&(v.transpose() * w)));
            results[1].extend(v.column_iter().map(|column| column.norm_squared()));
        }
        results
    };
    let name = format!("gp-prediction/{}", spelled(&size));
    with_positive_variances(Case::kernel(name, &gp_shapes(size).each_ref().map(Vec::as_slice), run, reference))
}
