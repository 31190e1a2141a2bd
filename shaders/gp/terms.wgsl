// Each member's two terms, from the squared lengths of the columns of L^-1 [right sides]:
//   the negative log likelihood per labeled point and output, (|L^-1 y|^2 + log det K) / 2n + log(2 pi) / 2, and
//   the mean over the unlabeled points of the variance that the labels explain, |L^-1 k|^2.

#include "gp/layout"

@group(0) @binding(2) var<storage, read> squares: array<f32>;
@group(0) @binding(3) var<storage, read> log_determinants: array<f32>;
// How many points each member uses, which the gradient needs too.
@group(0) @binding(4) var<storage, read_write> counts: array<f32>;

fn each(member: u32) {
    let start = member * p.columns;
    var explained = 0.0;
    for (var j = 0u; j < p.m; j++) {
        explained += squares[start + j];
    }
    var misfit = 0.0;
    for (var j = 0u; j < p.outputs; j++) {
        misfit += squares[start + p.m + j];
    }
    var used = 0.0;
    for (var point = 0u; point < p.n; point++) {
        used += mask[member * p.n + point];
    }
    counts[member] = used;
    let count = max(used, 1.0);
    result[2 * member] = 0.5 * (misfit / f32(p.outputs) + log_determinants[member]) / count + 0.9189385332;
    result[2 * member + 1] = explained / f32(max(p.m, 1));
}
