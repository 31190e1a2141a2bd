//! Principal components by subspace iteration. The caller supplies the large products, which may run on the device.

use nalgebra::DMatrix;
use rand::RngExt;

use super::matrix::{Matrix, centred};
use crate::metrics::ranked;
use crate::{Key, Result};

pub const LARGEST_RANK: usize = 256;
/// The iteration carries this many directions more than are wanted, which speeds up convergence.
pub const OVERSAMPLING: usize = 16;

/// The number of components that this many examples can support.
pub fn rank_for(examples: usize) -> usize {
    (examples / 4).next_multiple_of(16).clamp(16, LARGEST_RANK)
}

/// The first `rank` eigenvectors of a positive semi-definite matrix with `size` rows, as the rows of the result.
///
/// Each is multiplied by `(its eigenvalue / the largest one) ^ power`, so a power of -0.5 whitens. The matrix is never
/// formed: `multiply` gives some rows times it, and is called `passes` times.
pub fn leading_directions(
    [rank, size]: [usize; 2],
    power: f64,
    passes: usize,
    key: Key,
    multiply: &mut dyn FnMut(&Matrix) -> Result<Matrix>,
) -> Result<Matrix> {
    let mut rng = key.rng();
    let mut basis = Matrix::from_fn(rank + OVERSAMPLING, size, |_, _| rng.random_range(-1.0..1.0));
    let mut product = basis.clone();
    for _ in 0..passes {
        // Whitening the rows by their Gram matrix makes them orthonormal.
        let rows = product.cast::<f64>();
        let whitening = eigenvectors(&rows * rows.transpose(), rows.nrows(), 1e-12, |value, _| value.powf(-0.5));
        basis = (whitening * rows).cast();
        product = multiply(&basis)?;
    }
    let scale = |value: f64, largest: f64| (value / largest).powf(power);
    Ok(eigenvectors((product * basis.transpose()).cast(), rank, 1e-6, scale).cast::<f32>() * basis)
}

/// Each column's coordinates along the first `count` principal components of all columns.
pub fn principal_components(points: Matrix, count: usize) -> Result<Matrix> {
    let points = centred(points);
    let transposed = points.transpose();
    let axes =
        leading_directions([count, points.nrows()], 0.0, 4, Key(0), &mut |rows| Ok(rows * &points * &transposed))?;
    Ok(axes * points)
}

/// The first two principal components, for points that are given as rows.
pub fn principal_plane(rows: &[Vec<f32>]) -> Result<Vec<[f64; 2]>> {
    let plane = principal_components(Matrix::from_vec(rows.first().map_or(0, Vec::len), rows.len(), rows.concat()), 2)?;
    Ok(plane.column_iter().map(|point| [point[0].into(), point[1].into()]).collect())
}

/// The first `count` eigenvectors as rows, each times `scale(its eigenvalue, the largest one)`. An eigenvalue below
/// `noise` times the largest is only rounding, and its row is zero.
fn eigenvectors(symmetric: DMatrix<f64>, count: usize, noise: f64, scale: impl Fn(f64, f64) -> f64) -> DMatrix<f64> {
    let eigen = symmetric.symmetric_eigen();
    let values = &eigen.eigenvalues;
    let order = ranked(values.as_slice());
    let largest = values[order[0]];
    let factor = |&i: &usize| if values[i] > noise * largest.max(0.0) { scale(values[i], largest) } else { 0.0 };
    let factors = Vec::from_iter(order.iter().map(factor));
    DMatrix::from_fn(count, order.len(), |row, column| factors[row] * eigen.eigenvectors[(column, order[row])])
}

#[cfg(test)]
mod tests {
    use nalgebra::DVector;

    use super::*;

    #[test]
    fn it_finds_the_largest_axes_and_leaves_out_what_the_matrix_lacks() {
        let values = DVector::from_fn(60, |i, _| [9.0, 0.0, 36.0, 4.0].get(i).copied().unwrap_or(0.0));
        let rows = leading_directions([4, 60], 0.5, 2, Key(0), &mut |rows| Ok(rows * Matrix::from_diagonal(&values)));
        let mut expected = Matrix::zeros(4, 60);
        (expected[(0, 2)], expected[(1, 0)], expected[(2, 3)]) = (1.0, 0.5, 1.0 / 3.0);
        assert!((rows.unwrap().abs() - expected).norm() < 1e-4);
    }
}
