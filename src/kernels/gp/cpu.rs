//! The native twins of the GP's shaders, whose comments give the formulas.

use super::{Layout, Solved};
use crate::Result;
use crate::gpu::Buffer;
use crate::kernels::elementwise::Columns;

pub(super) fn system(layout: &Layout, covariance: Columns, noise: &Buffer, result: &Buffer) -> Result<()> {
    let n = layout.n;
    let padded = layout.padded();
    let shape = [result.len()];
    let Columns { buffer: covariance, row: source_row, start } = covariance;
    let inputs = [covariance, noise, &layout.mask];
    result.gpu().call("gp/system", &shape).run(inputs, [result], |cpu, [covariance, noise, mask], [result]| {
        cpu.fill_rows(result, padded, 20 + padded, |first, rows| {
            for (index, row) in (first..).zip(rows.chunks_mut(padded)) {
                let member = index / padded;
                let point = index % padded;
                let mask = &mask[member * n..][..n];
                if point < n && mask[point] != 0.0 {
                    let covariances = &covariance[(member * n + point) * source_row + start..][..n];
                    for ((value, &covariance), &used) in row.iter_mut().zip(covariances).zip(mask) {
                        *value = if used != 0.0 { covariance } else { 0.0 };
                    }
                    row[n..].fill(0.0);
                    row[point] += noise[member];
                } else {
                    row.fill(0.0);
                    row[point] = 1.0;
                }
            }
        });
    })
}

pub(super) fn right_sides(layout: &Layout, cross_covariance: Columns, targets: &Buffer, result: &Buffer) -> Result<()> {
    let Layout { n, m, outputs, with_identity, .. } = *layout;
    let padded = layout.padded();
    let identity = layout.identity();
    let columns = layout.columns();
    let Columns { buffer: cross_covariance, row: source_row, start } = cross_covariance;
    let inputs = [cross_covariance, targets, &layout.mask];
    let shape = [result.len()];
    result.gpu().call("gp/right_sides", &shape).run(inputs, [result], |cpu, [cross, targets, mask], [result]| {
        cpu.fill_rows(result, columns, 40 + columns / 3, |first, rows| {
            for (index, row) in (first..).zip(rows.chunks_mut(columns)) {
                let member = index / padded;
                let point = index % padded;
                let source = member * n + point;
                if point >= n || mask[source] == 0.0 {
                    row.fill(0.0);
                    continue;
                }
                row[..m].copy_from_slice(&cross[source * source_row + start..][..m]);
                row[m..][..outputs].copy_from_slice(&targets[source * outputs..][..outputs]);
                row[m + outputs..].fill(0.0);
                if with_identity {
                    row[identity + point] = 1.0;
                }
            }
        });
    })
}

pub(super) fn terms(layout: &Layout, [squares, log_determinants]: [&Buffer; 2], results: [&Buffer; 2]) -> Result<()> {
    let n = layout.n;
    let m = layout.m;
    let outputs = layout.outputs;
    let columns = layout.columns();
    let half_log_tau = 0.5 * std::f32::consts::TAU.ln();
    let inputs = [squares, log_determinants, &layout.mask];
    squares.gpu().call("gp/terms", &[layout.members]).run(inputs, results, |_, inputs, [result, counts]| {
        let [squares, log_determinants, mask] = inputs;
        for (member, (terms, squares)) in result.chunks_mut(2).zip(squares.chunks(columns)).enumerate() {
            counts[member] = mask[member * n..][..n].iter().sum();
            let misfit = squares[m..][..outputs].iter().sum::<f32>() / outputs as f32;
            terms[0] = 0.5 * (misfit + log_determinants[member]) / counts[member].max(1.0) + half_log_tau;
            terms[1] = squares[..m].iter().fold(0.0, |sum, square| sum + square) / m.max(1) as f32;
        }
    })
}

pub(super) fn covariances_gradient(layout: &Layout, solved: Solved, products: &Buffer, result: &Buffer) -> Result<()> {
    let Layout { members, n, m, outputs, .. } = *layout;
    let padded = layout.padded();
    let identity = layout.identity();
    let columns = layout.columns();
    let inputs = [solved.solutions, products, solved.d_terms, solved.counts];
    let shape = [members, n, m];
    result.gpu().call("gp/gradient", &shape).variant(&["covariances"]).run(inputs, [result], |cpu, inputs, [result]| {
        let [solutions, outer_products, d_terms, counts] = inputs;
        // `index` counts the points of all members.
        let solution = |index: usize| &solutions[(index / n * padded + index % n) * columns..][..columns];

        // K^-1 y, with a row for each output, so that the loops below read it in order.
        let fits = Vec::from_iter(
            (0..outputs).flat_map(|output| (0..members * n).map(move |index| solution(index)[m + output])),
        );
        cpu.fill_rows(result, n + m, 30 + (n * (2 + outputs) + m) / 3, |first, rows| {
            for (index, row) in (first..).zip(rows.chunks_mut(n + m)) {
                let member = index / n;
                let (row, cross) = row.split_at_mut(n);
                row.copy_from_slice(&solution(index)[identity..][..n]);
                for fit in fits.chunks(members * n) {
                    let own = fit[index] / outputs as f32;
                    row.iter_mut().zip(&fit[member * n..]).for_each(|(value, other)| *value -= own * other);
                }
                let likelihood = 0.5 * (d_terms[2 * member] / counts[member].max(1.0));
                let variance = d_terms[2 * member + 1] / m.max(1) as f32;
                let products = &outer_products[(member * padded + index % n) * padded..];
                row.iter_mut()
                    .zip(products)
                    .for_each(|(value, product)| *value = likelihood * *value - variance * product);
                cross.iter_mut().zip(solution(index)).for_each(|(value, solved)| *value = 2.0 * variance * solved);
            }
        });
    })
}

pub(super) fn targets_gradient(layout: &Layout, solved: Solved, result: &Buffer) -> Result<()> {
    let Layout { members, n, m, outputs, .. } = *layout;
    let padded = layout.padded();
    let columns = layout.columns();
    let inputs = [solved.solutions, solved.d_terms, solved.counts];
    let shape = [members, n, outputs];
    result.gpu().call("gp/gradient", &shape).variant(&["targets"]).run(inputs, [result], |_, inputs, [result]| {
        let [solutions, d_terms, counts] = inputs;
        for (index, row) in result.chunks_mut(outputs).enumerate() {
            let member = index / n;
            let weight = d_terms[2 * member] / counts[member].max(1.0) / outputs as f32;
            let solution = &solutions[(member * padded + index % n) * columns + m..];
            row.iter_mut().zip(solution).for_each(|(value, solved)| *value = weight * solved);
        }
    })
}
