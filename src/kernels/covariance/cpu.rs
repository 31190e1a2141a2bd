//! Native covariances. Points lie side by side in a vector, so that few dimensions waste no lanes.

use super::{Correlation, Covariance, Side};
use crate::Result;
use crate::gpu::{Buffer, Cpu};
use crate::kernels::gemm::cpu::Strided;
use crate::kernels::simd::{MAX_LANES, Math, Scratch, Vector, vectorised};

/// The rows of one job. Each job has its own share of the variance's gradient, so this must not follow the threads.
const BAND: usize = 64;

/// How many coordinates of `b` are transposed at a time: as many as stay in the first-level cache.
const COORDINATES_AT_A_TIME: usize = 4096;

/// How many independent sums a loop keeps, to hide the delay of each addition.
const ABREAST: usize = 4;

/// A long sum is taken in runs of this many terms, so that rounding errors do not pile up.
const RUN: usize = 512;

pub(super) fn forward(covariance: &Covariance, result: &Buffer) -> Result<()> {
    backward_or_forward(covariance, None, result).map(drop)
}

/// Returns partial sums of the variances' gradients, and how many each member has.
pub(super) fn backward(covariance: &Covariance, d_covariance: &Buffer, slopes: &Buffer) -> Result<(Buffer, usize)> {
    Ok((backward_or_forward(covariance, Some(d_covariance), slopes)?, covariance.rows.div_ceil(BAND)))
}

fn backward_or_forward(covariance: &Covariance, d_covariance: Option<&Buffer>, result: &Buffer) -> Result<Buffer> {
    let Covariance { correlation, rows, columns, dims, .. } = *covariance;
    let is_backward = d_covariance.is_some();
    let partials = covariance.for_each_member(rows.div_ceil(BAND))?;
    if result.is_empty() {
        partials.clear();
        return Ok(partials);
    }
    let shape = [covariance.variance.len(), rows, columns, dims];
    let variant = [correlation.name(), if is_backward { "backward" } else { "forward" }];
    let call = result.gpu().call("gp/covariance", &shape).variant(&variant).flops(covariance.flops());
    let inputs = [Some(&covariance.a), Some(&covariance.b), Some(&covariance.variance), d_covariance];
    call.run(inputs, [result, &partials], |cpu, [a, b, variances, d_covariance], [result, partials]| {
        let cycles = result.len() * (dims + 16) / 8;
        let bands = result.chunks_mut(rows * columns).enumerate().flat_map(|(member, result)| {
            result.chunks_mut(BAND * columns).enumerate().map(move |(band, result)| (member, band * BAND, result))
        });
        cpu.each_if_large(cycles, bands.zip(partials), |((member, top, result), d_variance)| {
            let first = member * rows + top;
            let band = Band {
                correlation,
                variance: variances[member],
                a: &a[first * dims..],
                b: &b[member * columns * dims..],
                d_covariance: is_backward.then(|| &d_covariance[first * columns..]),
                columns,
                dims,
            };
            *d_variance = vectorised!(cpu, fill_band(cpu, band, result));
        });
    })?;
    Ok(partials)
}

/// Some rows of one member's matrix. The slices start at those rows.
#[derive(Clone, Copy)]
struct Band<'a> {
    correlation: Correlation,
    variance: f32,
    a: &'a [f32],
    b: &'a [f32],
    d_covariance: Option<&'a [f32]>,
    columns: usize,
    dims: usize,
}

/// Writes covariances, or in the backward pass slopes. Returns the band's share of the variance's gradient.
#[inline(always)]
fn fill_band<V: Vector>(cpu: &Cpu, band: Band, result: &mut [f32]) -> f32 {
    let Band { correlation, variance, a, b, d_covariance, columns, dims } = band;
    let rows = result.len() / columns;
    let width = (COORDINATES_AT_A_TIME / dims.max(1)).clamp(1, columns).next_multiple_of(MAX_LANES);
    let mut scratch = Scratch::take();
    let coordinates = scratch.room(dims * width);
    let mut d_variance = 0.0;
    for left in (0..columns).step_by(width) {
        let count = width.min(columns - left);
        Strided::row_major(b, dims).at(left, 0).t().pack(cpu, [dims, count], coordinates, width);
        for top in (0..rows).step_by(ABREAST) {
            let points = std::array::from_fn(|index| &a[(top + index).min(rows - 1) * dims..][..dims]);
            let mut sum = V::zero();
            for at in V::starts(count) {
                let squares = squared_distances::<V>(points, coordinates, width, at);
                for (row, square) in (top..rows).zip(squares) {
                    let pairs = row * columns + left + at..(row + 1) * columns;
                    let [value, slope] = correlate(correlation, square);
                    if let Some(d_covariance) = d_covariance {
                        let d = V::load(&d_covariance[pairs.clone()]);
                        sum = sum + (d * value).first_or(count - at, 0.0);
                        (d * slope * (2.0 * variance)).store(&mut result[pairs]);
                    } else {
                        (value * variance).store(&mut result[pairs]);
                    }
                }
            }
            d_variance += f64::from(sum.sum());
        }
    }
    d_variance as f32
}

/// From each of `points` to the vector of points at `at` in `coordinates`, which has a row for each dimension.
#[inline(always)]
fn squared_distances<V: Vector>(
    points: [&[f32]; ABREAST],
    coordinates: &[f32],
    width: usize,
    at: usize,
) -> [V; ABREAST] {
    let mut squares = [V::zero(); ABREAST];
    for dim in 0..points[0].len() {
        let others = V::load(&coordinates[dim * width + at..][..V::LANES]);
        for (square, point) in squares.iter_mut().zip(points) {
            let gap = others - point[dim];
            *square = gap.mul_add(gap, *square);
        }
    }
    squares
}

/// The correlation, and its derivative in r^2. The derivative in r would be 0 / 0 at equal points.
#[inline(always)]
fn correlate<V: Vector>(correlation: Correlation, r_squared: V) -> [V; 2] {
    match correlation {
        Correlation::Rbf => {
            let value = (r_squared * -0.5).exp_or_zero();
            [value, value * -0.5]
        }
        // This one has a cusp at equal points, where the slope is taken as 0.
        Correlation::Matern12 => {
            let r = r_squared.sqrt();
            let value = (r * -1.0).exp_or_zero();
            [value, (value * -0.5 / r.at_least(1e-5)).where_positive(r - 1e-5)]
        }
        Correlation::Matern32 => {
            let s = (r_squared.at_most(1e6) * 3.0).sqrt();
            let decay = (s * -1.0).exp_or_zero();
            [decay * (s + 1.0), decay * -1.5]
        }
        Correlation::Matern52 => {
            let s = (r_squared.at_most(1e6) * 5.0).sqrt();
            let decay = (s * -1.0).exp_or_zero();
            [decay * (s * (1.0 / 3.0)).mul_add(s, s + 1.0), decay * (s + 1.0) * (-5.0 / 6.0)]
        }
    }
}

/// `d_own[i]`, the sum over `j` of `slopes[i, j] * (own[i] - other[j])`.
pub(super) fn point_gradient(covariance: &Covariance, slopes: &Buffer, own: Side, other: Side) -> Result<Buffer> {
    let dims = covariance.dims;
    let result = covariance.for_each_member(own.count * dims)?;
    if result.is_empty() || other.count == 0 {
        result.clear();
        return Ok(result);
    }
    let count = own.count;
    let other_count = other.count;
    let row_stride = other.stride;
    let column_stride = own.stride;
    let shape = [covariance.variance.len(), count, other_count, dims];
    let call = result.gpu().call("gp/point_gradient", &shape).flops(covariance.flops());
    call.run([slopes, own.points, other.points], [&result], |cpu, [slopes, points, others], [result]| {
        let groups = result.chunks_mut(count * dims).enumerate().flat_map(|(member, result)| {
            result
                .chunks_mut(MAX_LANES * dims)
                .enumerate()
                .map(move |(group, result)| (member, group * MAX_LANES, result))
        });
        cpu.each_if_large(slopes.len() * (dims + 6) / 8, groups, |(member, first, result)| {
            let slopes = Strided { values: &slopes[member * count * other_count..], row_stride, column_stride };
            let points = Strided::row_major(points, dims).at(member * count + first, 0).t();
            let mut scratch = Scratch::take();
            let (coordinates, packed) = scratch.room((dims + other_count) * MAX_LANES).split_at_mut(dims * MAX_LANES);
            points.pack(cpu, [dims, result.len() / dims], coordinates, MAX_LANES);
            slopes.at(0, first).pack(cpu, [other_count, result.len() / dims], packed, MAX_LANES);
            vectorised!(cpu, gather(coordinates, packed, &others[member * other_count * dims..], result));
        });
    })?;
    Ok(result)
}

/// For up to `MAX_LANES` points. `coordinates` has a row of them for each dimension, and `slopes` for each other point.
#[inline(always)]
fn gather<V: Vector>(coordinates: &[f32], slopes: &[f32], others: &[f32], result: &mut [f32]) {
    let dims = coordinates.len() / MAX_LANES;
    for lane in V::starts(result.len() / dims) {
        for first_dim in (0..dims).step_by(ABREAST) {
            let chosen: [usize; ABREAST] = std::array::from_fn(|index| (first_dim + index).min(dims - 1));
            let mut own = [V::zero(); ABREAST];
            for (own, dim) in own.iter_mut().zip(chosen) {
                *own = V::load(&coordinates[dim * MAX_LANES + lane..]);
            }
            let mut totals = [V::zero(); ABREAST];
            for (slopes, others) in slopes.chunks(RUN * MAX_LANES).zip(others.chunks(RUN * dims)) {
                let mut sums = [V::zero(); ABREAST];
                for (slopes, other) in slopes.chunks_exact(MAX_LANES).zip(others.chunks_exact(dims)) {
                    let slope = V::load(&slopes[lane..][..V::LANES]);
                    for index in 0..ABREAST {
                        sums[index] = slope.mul_add(own[index] - other[chosen[index]], sums[index]);
                    }
                }
                for (total, sum) in totals.iter_mut().zip(sums) {
                    *total = *total + sum;
                }
            }
            for (dim, sum) in (first_dim..dims).zip(totals) {
                let points = result[lane * dims..].chunks_mut(dims);
                points.zip(&sum.to_array()[..V::LANES]).for_each(|(point, &value)| point[dim] = value);
            }
        }
    }
}
