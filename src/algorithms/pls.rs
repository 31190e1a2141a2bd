//! Partial least squares (PLS), the usual regression on spectra. Its fit with k components is the kth step of conjugate
//! gradients on the normal equations, which is how it is computed here.

use nalgebra::{DMatrix, DVector};

use super::matrix::Matrix;
use super::ridge::Affine;

const MOST_COMPONENTS: usize = 20;
/// The number of components is weighed on this many folds. With more than `MANY_EXAMPLES`, one of them is enough.
const FOLDS: usize = 8;
const MANY_EXAMPLES: usize = 300;
/// A fit's weight is proportional to its held-out squared error to this power. That is steadier than taking the best.
const ERROR_POWER: i32 = -8;

/// For each output, the weights with 1, 2, and more components as columns. They apply to features less their mean.
struct Fits {
    weights: Vec<DMatrix<f64>>,
    mean: DVector<f64>,
    target_means: DVector<f64>,
}

impl Fits {
    fn new(features: &DMatrix<f64>, targets: &DMatrix<f64>) -> Self {
        let mean = features.column_mean();
        let target_means = targets.column_mean();
        let centred = features.map_with_location(|feature, _, value| value - mean[feature]);
        let of_output =
            |output: usize| path(&centred, targets.row(output).transpose().add_scalar(-target_means[output]));
        Self { weights: (0..targets.nrows()).map(of_output).collect(), mean, target_means }
    }

    /// The sum of the squared errors on these examples, for each number of components.
    fn errors(&self, features: &DMatrix<f64>, targets: &DMatrix<f64>) -> DVector<f64> {
        let centred = features.map_with_location(|feature, _, value| value - self.mean[feature]);
        let of_output = |(output, weights): (usize, &DMatrix<f64>)| {
            let error =
                |example, _, value: f64| (value + self.target_means[output] - targets[(output, example)]).powi(2);
            centred.tr_mul(weights).map_with_location(error).row_sum_tr()
        };
        self.weights.iter().enumerate().map(of_output).fold(DVector::zeros(MOST_COMPONENTS), |sum, own| sum + own)
    }
}

/// The weights for centred features and one centred target, with a column for each number of components.
fn path(features: &DMatrix<f64>, mut residuals: DVector<f64>) -> DMatrix<f64> {
    let mut all = DMatrix::zeros(features.nrows(), MOST_COMPONENTS);
    let mut weights = DVector::zeros(features.nrows());
    let mut direction = DVector::zeros(features.nrows());
    let mut earlier = Vec::<DVector<f64>>::new();
    let mut squares = Vec::<f64>::new();
    for mut column in all.column_iter_mut() {
        let mut gradient = features * &residuals;
        // Spectra are so collinear that rounding would soon bring the earlier gradients back.
        earlier.iter().for_each(|other| gradient.axpy(-other.dot(&gradient), other, 1.0));
        let square = gradient.norm_squared();
        // Once the examples are fitted exactly, further components are only rounding.
        if square > 1e-20 * squares.first().unwrap_or(&0.0) {
            direction = &gradient + direction * squares.last().map_or(0.0, |last| square / last);
            let scores = features.tr_mul(&direction);
            let step = square / scores.norm_squared();
            weights.axpy(step, &direction, 1.0);
            residuals.axpy(-step, &scores, 1.0);
            earlier.push(gradient / square.sqrt());
            squares.push(square);
        }
        column.copy_from(&weights);
    }
    all
}

/// Regresses `targets`, `[outputs, examples]`, on features. The numbers of components are averaged by their held-out
/// errors. Examples that have the same entry in `clusters` are held out together.
pub fn pls(features: &Matrix, targets: &Matrix, clusters: &[usize]) -> Affine {
    let [features, targets] = [features, targets].map(|matrix| matrix.map(f64::from));
    let mut different = clusters.to_vec();
    different.sort_unstable();
    different.dedup();
    let fold_of = |example: usize| different.partition_point(|&other| other < clusters[example]) % FOLDS;
    let mut errors = DVector::repeat(MOST_COMPONENTS, 1e-30);
    for fold in 0..if different.len() > MANY_EXAMPLES { 1 } else { FOLDS } {
        let (held_out, training): (Vec<_>, Vec<_>) = (0..clusters.len()).partition(|&example| fold_of(example) == fold);
        if !held_out.is_empty() && !training.is_empty() {
            let fits = Fits::new(&features.select_columns(&training), &targets.select_columns(&training));
            errors += fits.errors(&features.select_columns(&held_out), &targets.select_columns(&held_out));
        }
    }
    let shares = errors.map(|error| (error / errors.min()).powi(ERROR_POWER));
    let Fits { weights, mean, target_means } = Fits::new(&features, &targets);
    let weight =
        DMatrix::from_columns(&Vec::from_iter(weights.iter().map(|all| all * &shares / shares.sum()))).transpose();
    Affine { bias: (target_means - &weight * mean).cast(), weight: weight.cast() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Key;

    fn noise(axis: usize, i: usize) -> f32 {
        (Key(2).at(axis).at(i).0 % 1000) as f32 / 500.0 - 1.0
    }

    #[test]
    fn the_first_component_follows_the_covariance_and_the_last_is_least_squares() {
        let features = DMatrix::from_fn(4, 30, |axis, i| f64::from(noise(axis, i) + noise(9, i)));
        let target = DVector::from_fn(30, |i, _| f64::from(noise(7, i)));
        let all = path(&features, target.clone());
        assert!(all.column(0).angle(&(&features * &target)) < 1e-6);
        let exact = (&features * features.transpose()).cholesky().unwrap().solve(&(&features * target));
        assert!([3, MOST_COMPONENTS - 1].iter().all(|&column| (all.column(column) - &exact).norm() < 1e-9));
    }

    #[test]
    fn a_faint_peak_is_read_beside_a_strong_one_and_equal_labels_give_a_constant() {
        let peak = |point: usize, centre: f32| (-((point as f32 - centre) / 15.0).powi(2)).exp();
        let spectrum = |point, i| {
            50.0 * noise(0, i) * peak(point, 40.0) + noise(1, i) * peak(point, 55.0) + 1e-3 * noise(2 + point, i)
        };
        let features = Matrix::from_fn(100, 60, spectrum);
        let amounts = Matrix::from_fn(1, 60, |_, i| 5.0 + noise(1, i));
        let known = features.columns(0, 20).into();
        let clusters = &Vec::from_iter(0..20);
        assert!((pls(&known, &amounts.columns(0, 20).into(), clusters).apply(&features) - amounts).amax() < 0.01);
        assert_eq!(pls(&known, &Matrix::repeat(1, 20, 3.0), clusters).apply(&features), Matrix::repeat(1, 60, 3.0));
    }
}
