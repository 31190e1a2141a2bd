//! Principal components by subspace iteration. The caller's large products run on the device.

use nalgebra::{DMatrix, DVector};
use rand::RngExt;

use crate::autograd::Tensor;
use crate::gpu::Gpu;
use crate::{Key, Result};

/// On the host, examples are columns: that is the memory of a row-major tensor whose rows are the examples.
pub(crate) type Matrix = DMatrix<f32>;

pub(crate) const LARGEST_RANK: usize = 256;
/// Directions beyond the wanted ones make those converge sooner.
pub(crate) const SPARE_RANK: usize = 16;

pub(crate) fn upload(gpu: &Gpu, matrix: &Matrix) -> Result<Tensor> {
    Tensor::new(gpu, matrix.as_slice(), &[matrix.ncols(), matrix.nrows()])
}

pub(crate) fn download(tensor: &Tensor) -> Result<Matrix> {
    let [rows, columns] = tensor.dims("download")?;
    Ok(Matrix::from_vec(columns, rows, tensor.to_vec()?))
}

pub(crate) fn unit_columns(mut matrix: Matrix) -> Matrix {
    matrix.column_iter_mut().for_each(|mut column| column /= column.norm().max(1e-12));
    matrix
}

pub(crate) fn less_mean(mut matrix: Matrix, mean: &DVector<f32>) -> Matrix {
    matrix.column_iter_mut().for_each(|mut column| column -= mean);
    matrix
}

/// As many components as this many examples can support.
pub(crate) fn rank_for(examples: usize) -> usize {
    (examples / 4).next_multiple_of(16).clamp(16, LARGEST_RANK)
}

/// The leading eigenvectors of a positive semi-definite matrix of `size`, as `rank` rows, each times its
/// eigenvalue's share of the largest to the `power`. `apply` multiplies rows by that matrix, `passes` times in all.
pub(crate) fn leading_directions(
    [rank, size]: [usize; 2],
    power: f64,
    passes: usize,
    key: Key,
    mut apply: impl FnMut(&Matrix) -> Result<Matrix>,
) -> Result<Matrix> {
    let mut rng = key.rng();
    let mut basis = Matrix::from_fn(rank + SPARE_RANK, size, |_, _| rng.random_range(-1.0..1.0));
    let mut image = basis.clone();
    for _ in 0..passes {
        let precise = image.cast::<f64>();
        basis = (eigen_rows(&precise * precise.transpose(), rank + SPARE_RANK, -0.5, 1e-12, false) * precise).cast();
        image = apply(&basis)?;
    }
    Ok(eigen_rows((image * basis.transpose()).cast(), rank, power, 1e-6, true).cast::<f32>() * basis)
}

/// Each of some rows' coordinates along their first two principal components.
pub(crate) fn principal_plane(rows: &[Vec<f32>]) -> Result<Vec<[f64; 2]>> {
    let points = Matrix::from_vec(rows.first().map_or(0, Vec::len), rows.len(), rows.concat());
    let centred = less_mean(points.clone(), &points.column_mean());
    let transposed = centred.transpose();
    let axes = leading_directions([2, centred.nrows()], 0.0, 4, Key(0), |rows| Ok(rows * &centred * &transposed))?;
    Ok((axes * centred).column_iter().map(|point| [point[0].into(), point[1].into()]).collect())
}

/// The first eigenvectors as rows, times a power of their eigenvalues. Those below `noise` times the largest are 0.
fn eigen_rows(symmetric: DMatrix<f64>, count: usize, power: f64, noise: f64, relative: bool) -> DMatrix<f64> {
    let eigen = symmetric.symmetric_eigen();
    let (values, mut order) = (&eigen.eigenvalues, Vec::from_iter(0..eigen.eigenvalues.len()));
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    let (least, unit) = (noise * values[order[0]].max(0.0), if relative { values[order[0]] } else { 1.0 });
    let scale = |value: f64| if value > least { (value / unit).powf(power) } else { 0.0 };
    let scales: Vec<_> = order.iter().map(|&index| scale(values[index])).collect();
    DMatrix::from_fn(count, order.len(), |row, column| scales[row] * eigen.eigenvectors[(column, order[row])])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_the_largest_axes_and_leaves_out_what_the_matrix_lacks() {
        let values = DVector::from_fn(60, |i, _| [9.0, 0.0, 36.0, 4.0].get(i).copied().unwrap_or(0.0));
        let rows = leading_directions([4, 60], 0.5, 2, Key(0), |rows| Ok(rows * Matrix::from_diagonal(&values)));
        let mut expected = Matrix::zeros(4, 60);
        (expected[(0, 2)], expected[(1, 0)], expected[(2, 3)]) = (1.0, 0.5, 1.0 / 3.0);
        assert!((rows.unwrap().abs() - expected).norm() < 1e-4);
    }
}
