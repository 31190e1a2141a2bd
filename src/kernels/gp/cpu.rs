//! The native twins of the GP's shaders, whose comments give the formulas.

use super::Layout;
use crate::Result;
use crate::gpu::Buffer;

pub(super) fn system(layout: &Layout, covariance: &Buffer, noise: &Buffer, result: &Buffer) -> Result<()> {
    let (n, padded, shape) = (layout.n, layout.padded(), [result.len()]);
    let inputs = [covariance, noise, &layout.mask];
    result.gpu().call("gp/system", &shape).run(inputs, [result], |cpu, [covariance, noise, mask], [result]| {
        cpu.fill_rows(result, padded, 20 + padded, |first, rows| {
            for (index, row) in (first..).zip(rows.chunks_mut(padded)) {
                let (member, point) = (index / padded, index % padded);
                let mask = &mask[member * n..][..n];
                if point < n && mask[point] != 0.0 {
                    let covariances = &covariance[(member * n + point) * n..][..n];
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

pub(super) fn right_sides(layout: &Layout, cross_covariance: &Buffer, targets: &Buffer, result: &Buffer) -> Result<()> {
    let Layout { n, m, outputs, with_identity, .. } = *layout;
    let (padded, identity, columns) = (layout.padded(), layout.identity(), layout.columns());
    let (inputs, shape) = ([cross_covariance, targets, &layout.mask], [result.len()]);
    result.gpu().call("gp/right_sides", &shape).run(inputs, [result], |cpu, [cross, targets, mask], [result]| {
        cpu.fill_rows(result, columns, 40 + columns / 3, |first, rows| {
            for (index, row) in (first..).zip(rows.chunks_mut(columns)) {
                let (member, point) = (index / padded, index % padded);
                let source = member * n + point;
                if point >= n || mask[source] == 0.0 {
                    row.fill(0.0);
                    continue;
                }
                row[..m].copy_from_slice(&cross[source * m..][..m]);
                row[m..][..outputs].copy_from_slice(&targets[source * outputs..][..outputs]);
                row[m + outputs..].fill(0.0);
                if with_identity {
                    row[identity + point] = 1.0;
                }
            }
        });
    })
}

pub(super) fn terms(layout: &Layout, inputs: [&Buffer; 3], result: &Buffer) -> Result<()> {
    let (m, outputs, columns) = (layout.m, layout.outputs, layout.columns());
    let half_log_tau = 0.5 * std::f32::consts::TAU.ln();
    result.gpu().call("gp/terms", &[layout.members]).run(inputs, [result], |_, inputs, [result]| {
        let [squares, log_determinants, counts] = inputs;
        for (member, (terms, squares)) in result.chunks_mut(2).zip(squares.chunks(columns)).enumerate() {
            let misfit = squares[m..][..outputs].iter().sum::<f32>() / outputs as f32;
            terms[0] = 0.5 * (misfit + log_determinants[member]) / counts[member].max(1.0) + half_log_tau;
            terms[1] = squares[..m].iter().fold(0.0, |sum, square| sum + square) / m.max(1) as f32;
        }
    })
}

pub(super) fn gradients(layout: &Layout, inputs: [&Buffer; 4], results: [&Buffer; 3]) -> Result<()> {
    let Layout { members, n, m, outputs, .. } = *layout;
    let (padded, identity, columns) = (layout.padded(), layout.identity(), layout.columns());
    layout.mask.gpu().call("gp/gradient", &[members, n, m]).run(inputs, results, |cpu, inputs, results| {
        let [solutions, outer_products, d_terms, counts] = inputs;
        let [d_covariance, d_targets, d_cross] = results;
        let likelihood_weight = |member: usize| d_terms[2 * member] / counts[member].max(1.0);
        let variance_weight = |member: usize| d_terms[2 * member + 1] / m.max(1) as f32;
        // `index` counts the points of all members.
        let solution = |index: usize| &solutions[(index / n * padded + index % n) * columns..][..columns];

        // K^-1 y, with a row for each output, so that the loops below read it in order.
        let fits = Vec::from_iter(
            (0..outputs).flat_map(|output| (0..members * n).map(move |index| solution(index)[m + output])),
        );
        cpu.fill_rows(d_covariance, n, 30 + n * (2 + outputs) / 3, |first, rows| {
            for (index, row) in (first..).zip(rows.chunks_mut(n)) {
                let member = index / n;
                row.copy_from_slice(&solution(index)[identity..][..n]);
                for fit in fits.chunks(members * n) {
                    let own = fit[index] / outputs as f32;
                    row.iter_mut().zip(&fit[member * n..]).for_each(|(value, other)| *value -= own * other);
                }
                let (likelihood, variance) = (0.5 * likelihood_weight(member), variance_weight(member));
                let products = &outer_products[(member * padded + index % n) * padded..];
                row.iter_mut()
                    .zip(products)
                    .for_each(|(value, product)| *value = likelihood * *value - variance * product);
            }
        });

        let scale_solutions = |result: &mut [f32], start: usize, len: usize, weight: &(dyn Fn(usize) -> f32 + Sync)| {
            cpu.fill_rows(result, len, 30 + len / 3, |first, rows| {
                for (index, row) in (first..).zip(rows.chunks_mut(len)) {
                    let weight = weight(index / n);
                    row.iter_mut().zip(&solution(index)[start..]).for_each(|(value, solved)| *value = weight * solved);
                }
            });
        };
        scale_solutions(d_targets, m, outputs, &|member| likelihood_weight(member) / outputs as f32);
        scale_solutions(d_cross, 0, m, &|member| 2.0 * variance_weight(member));
    })
}
