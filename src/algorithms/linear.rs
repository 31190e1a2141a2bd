//! The usual linear models of a table: ridge regression, logistic regression and linear discriminant analysis.
//!
//! All are solved by iteration, in float64, so their time grows only in proportion to the rows and to the columns.

use nalgebra::{DMatrix, DVector, SymmetricEigen};

use super::matrix::Matrix;
use super::ridge::Affine;
use crate::metrics::ranked;

/// Each example is a column.
type Exact = DMatrix<f64>;

const MOST_STEPS: usize = 100;
/// The best penalty hardly depends on the number of examples, so it is chosen on at most this many.
const MOST_FOR_PENALTY: usize = 256;
/// The share of the covariance within classes that is replaced by a multiple of the identity, as few examples estimate
/// it poorly.
const SHRINKAGE: f64 = 0.2;
const MOST_CANONICAL_CLASSES: usize = 200;

/// Features without their mean, in both layouts, so that no product needs a transpose.
struct Centred {
    by_example: Exact,
    by_feature: Exact,
}

impl Centred {
    /// `centre` gives the point that each example is measured from.
    fn new(features: &Matrix, centre: impl Fn(usize, usize) -> f64) -> Self {
        let by_example = features.map_with_location(|feature, i, value| f64::from(value) - centre(feature, i));
        Self { by_feature: by_example.transpose(), by_example }
    }

    fn times_scatter(&self, vectors: &Exact) -> Exact {
        &self.by_example * (&self.by_feature * vectors)
    }

    /// Solves `(scatter + penalty I) x = sides` for all columns at once, by conjugate gradients.
    fn solve(&self, penalty: f64, sides: Exact) -> Exact {
        let dots = |a: &Exact, b: &Exact| a.component_mul(b).row_sum_tr().add_scalar(1e-300);
        let scaled = |matrix: &Exact, factors: &DVector<f64>| matrix.map_with_location(|_, j, it| it * factors[j]);
        let mut solution = &sides * 0.0;
        let mut direction = sides.clone();
        let enough = 1e-7 * sides.norm();
        let mut residual = sides;
        for _ in 0..MOST_STEPS {
            if residual.norm() <= enough {
                break;
            }
            let product = self.times_scatter(&direction) + &direction * penalty;
            let old = dots(&residual, &residual);
            let steps = old.component_div(&dots(&direction, &product));
            solution += scaled(&direction, &steps);
            residual -= scaled(&product, &steps);
            direction = scaled(&direction, &dots(&residual, &residual).component_div(&old)) + &residual;
        }
        solution
    }
}

/// `weights` has a column for each output, and applies to features less their `mean`.
fn affine(weights: &Exact, bias: DVector<f64>, mean: &DVector<f64>) -> Affine {
    Affine { weight: weights.transpose().cast(), bias: (bias - weights.tr_mul(mean)).cast() }
}

fn mean_of(features: &Matrix) -> DVector<f64> {
    features.map(f64::from).column_mean()
}

/// Ridge regression, with the penalty from 0.001 to 1,000 that has the least leave-one-out error.
pub fn ridge(features: &Matrix, values: &[f32]) -> Affine {
    ridge_of_several(features, &Matrix::from_row_slice(1, values.len(), values))
}

/// Like [`ridge`], for `targets` with a row for each output. All outputs share the penalty.
pub fn ridge_of_several(features: &Matrix, targets: &Matrix) -> Affine {
    let mean = mean_of(features);
    let values = targets.transpose().cast::<f64>();
    let centred = Centred::new(features, |feature, _| mean[feature]);
    let sides = &centred.by_example * &values;
    let weights = centred.solve(best_penalty(features, &values), sides);
    affine(&weights, values.row_mean_tr(), &mean)
}

fn best_penalty(features: &Matrix, values: &Exact) -> f64 {
    let count = values.nrows().min(MOST_FOR_PENALTY);
    let sample = Vec::from_iter((0..count).map(|i| i * values.nrows() / count));
    let features = features.select_columns(&sample);
    let values = values.select_rows(&sample);
    let mean = mean_of(&features);
    let means = values.row_mean();
    let values = values.map_with_location(|_, output, value| value - means[output]);
    let Centred { by_example, by_feature } = Centred::new(&features, |feature, _| mean[feature]);
    // The examples' coordinates along the principal directions, which the smaller of two eigenproblems gives.
    let (variances, coordinates) = if by_example.nrows() < count {
        let eigen = (by_example * &by_feature).symmetric_eigen();
        (eigen.eigenvalues, by_feature * eigen.eigenvectors)
    } else {
        let SymmetricEigen { eigenvalues, eigenvectors } = (by_feature * by_example).symmetric_eigen();
        let coordinates = eigenvectors.map_with_location(|_, axis, it| it * eigenvalues[axis].max(0.0).sqrt());
        (eigenvalues, coordinates)
    };
    let along = coordinates.tr_mul(&values);
    let squares = coordinates.map(|it| it * it);
    let error = |penalty: f64| {
        let kept = variances.map(|variance| (variance.max(0.0) + penalty).recip());
        let errors = &values - &coordinates * along.map_with_location(|row, _, value| value * kept[row]);
        let leverages = &squares * kept;
        errors.map_with_location(|row, _, error| error / (1.0 - leverages[row] - 1.0 / count as f64).max(1e-9)).norm()
    };
    (-6..=6).map(|half| 10f64.powf(f64::from(half) / 2.0)).min_by(|&a, &b| error(a).total_cmp(&error(b))).unwrap_or(1.0)
}

/// Each class's share of the labels. A class without labels counts as having a tenth of a label.
fn shares(classes: &[u32], count: usize) -> DVector<f64> {
    let mut counts = DVector::<f64>::zeros(count);
    classes.iter().for_each(|&class| counts[class as usize] += 1.0);
    counts.map(|count| count.max(0.1) / classes.len() as f64)
}

/// Multinomial logistic regression with a penalty of 1, by Nesterov's accelerated gradients.
pub fn logistic(features: &Matrix, classes: &[u32], count: usize) -> Affine {
    let mean = mean_of(features);
    let centred = Centred::new(features, |feature, _| mean[feature]);
    // The loss curves by at most half the scatter's largest eigenvalue (Böhning), which power iteration finds.
    let start = Exact::from_fn(mean.len(), 1, |feature, _| (1.0 + feature as f64).sin());
    let power = |vector: Exact, _| centred.times_scatter(&(&vector / vector.norm().max(1e-300)));
    let curvature = 0.55 * (0..20).fold(start, power).norm() + 1.0;

    let mut settled = (Exact::zeros(mean.len(), count), shares(classes, count).map(f64::ln));
    let (mut weights, mut bias) = settled.clone();
    for step in 0..MOST_STEPS {
        let mut errors = (&centred.by_feature * &weights).transpose();
        for (mut scores, &class) in errors.column_iter_mut().zip(classes) {
            scores += &bias;
            let peak = scores.max();
            scores.apply(|score| *score = (*score - peak).exp());
            scores /= scores.sum();
            scores[class as usize] -= 1.0;
        }
        let gradient = &centred.by_example * errors.transpose() + &weights;
        let moved = (weights - gradient / curvature, bias - errors.column_mean() * 2.0);
        let momentum = step as f64 / (step + 3) as f64;
        weights = &moved.0 + (&moved.0 - settled.0) * momentum;
        bias = &moved.1 + (&moved.1 - settled.1) * momentum;
        settled = moved;
    }
    affine(&settled.0, settled.1, &mean)
}

/// Linear discriminant analysis: each class is a normal distribution, and all share one covariance.
pub struct Discriminant {
    mean: DVector<f64>,
    shares: DVector<f64>,
    /// Each class's mean less the overall mean, and those offsets times the inverse covariance.
    offsets: Exact,
    weights: Exact,
}

impl Discriminant {
    pub fn fit(features: &Matrix, classes: &[u32], count: usize) -> Self {
        let mean = mean_of(features);
        let shares = shares(classes, count);
        let mut offsets = Exact::zeros(mean.len(), count);
        for (example, &class) in features.column_iter().zip(classes) {
            let share = 1.0 / (shares[class as usize] * classes.len() as f64);
            offsets.column_mut(class as usize).axpy(share, &(example.map(f64::from) - &mean), 1.0);
        }
        let within = Centred::new(features, |feature, i| mean[feature] + offsets[(feature, classes[i] as usize)]);
        let freedom = classes.len().saturating_sub(count).max(1) as f64;
        // The floor is for classes that have a single label each, or equal ones.
        let sphere = SHRINKAGE * (within.by_example.norm_squared() / mean.len() as f64).max(0.01 * freedom);
        let weights = within.solve(sphere / (1.0 - SHRINKAGE), &offsets * (freedom / (1.0 - SHRINKAGE)));
        Self { mean, shares, offsets, weights }
    }

    /// The classes' log probabilities, up to a constant.
    pub fn logits(&self) -> Affine {
        let distances = self.weights.component_mul(&self.offsets).row_sum_tr();
        affine(&self.weights, self.shares.map(f64::ln) - distances / 2.0, &self.mean)
    }

    /// Fisher's canonical directions, as rows. The classes lie furthest apart along them. There are none for very many
    /// classes, where finding them would be slow.
    pub fn directions(&self) -> Matrix {
        let (width, count) = self.weights.shape();
        if count > MOST_CANONICAL_CLASSES {
            return Matrix::zeros(0, width);
        }
        let roots = Exact::from_diagonal(&self.shares.map(f64::sqrt));
        let weights = &self.weights * &roots;
        let eigen = (roots * self.offsets.transpose() * &weights).symmetric_eigen();
        let order = ranked(eigen.eigenvalues.as_slice());
        (weights * eigen.eigenvectors.select_columns(&order[..width.min(count - 1)])).transpose().cast()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Key;
    use crate::algorithms::soft_labels::softmax;

    fn noise(axis: usize, i: usize) -> f32 {
        (Key(2).at(axis).at(i).0 % 1000) as f32 / 500.0 - 1.0
    }

    #[test]
    fn ridge_recovers_a_plane_and_shrinks_noise_away() {
        let features = Matrix::from_fn(3, 40, |axis, i| 5.0 + noise(axis, i));
        let plane = Vec::from_iter(features.column_iter().map(|x| 2.0 * x[0] - x[2] + 3.0));
        let Affine { weight, bias } = ridge(&features, &plane);
        assert!((weight - Matrix::from_vec(1, 3, vec![2.0, 0.0, -1.0])).norm() < 1e-3 && (bias[0] - 3.0).abs() < 0.01);
        assert!(ridge(&features, &Vec::from_iter((0..40).map(|i| noise(9, i)))).weight.norm() < 0.1);
    }

    #[test]
    fn the_gradient_of_logistic_regression_vanishes_at_its_result() {
        let classes = Vec::from_iter((0..60).map(|i| (i % 5).min(2)));
        let features = Matrix::from_fn(4, 60, |axis, i| noise(axis, i) + f32::from(axis as u32 == classes[i]));
        let model = logistic(&features, &classes, 3);
        let one_hot = Matrix::from_fn(3, 60, |class, i| f32::from(class as u32 == classes[i]));
        let errors = softmax(&model.apply(&features), 1.0) - one_hot;
        assert!((&errors * features.transpose() + model.weight).norm() < 0.02 && errors.column_sum().norm() < 0.02);
    }

    #[test]
    fn a_discriminant_looks_past_the_noise_that_features_share() {
        let classes = Vec::from_iter((0..200).map(|i| i % 2));
        // Both classes get the same noise, so it does not shift their means apart.
        let features = Matrix::from_fn(2, 200, |axis, i| 3.0 * noise(7, i / 2) + (axis * (i % 2)) as f32);
        let model = Discriminant::fit(&features, &classes, 2);
        let (scores, directions) = (model.logits().apply(&features), model.directions());
        // The difference of the features is free of noise, and shrinkage stops short of it by its own share.
        let ratio = f64::from(directions[0] / directions[1]);
        assert!(directions.nrows() == 1 && (ratio + 1.0 - SHRINKAGE).abs() < 1e-3, "{directions}");
        // With the noise that is left, about 92% should be right. The second feature alone gives 58%.
        assert!((0..200).filter(|&i| scores.column(i).imax() == i % 2).count() > 170);
    }
}
