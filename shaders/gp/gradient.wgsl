// The closed-form gradient of the two terms. With b = K^-1 y and A = K^-1 [cross-covariances]:
//
//              likelihood             explained variance
//   d / dK     (K^-1 - b b') / 2n     -A A' / m
//   d / dy     b / n
//   d / dk                            2 A / m
//
// With several outputs, the likelihood is their mean. The solutions are zero at masked points, and so are these.

#include "gp/layout"

@group(0) @binding(2) var<storage, read> solutions: array<f32>;
@group(0) @binding(3) var<storage, read> d_terms: array<vec2f>;
@group(0) @binding(4) var<storage, read> counts: array<f32>;
#if input == "covariances"
// A A', of shape [members, padded, padded].
@group(0) @binding(5) var<storage, read> outer_products: array<f32>;
#endif

fn solution(member: u32, point: u32, column: u32) -> f32 {
    return solutions[(member * p.padded + point) * p.columns + column];
}

fn weights(member: u32) -> vec2f {
    return d_terms[member] / vec2f(max(counts[member], 1.0), f32(max(p.m, 1)));
}

fn each(index: u32) {
#if input == "covariances"
    let at = element(index, p.n, p.n + p.m);
    let weight = weights(at.x);
    if at.z >= p.n {
        result[index] = 2.0 * weight.y * solution(at.x, at.y, at.z - p.n);
        return;
    }
    var fit = 0.0;
    for (var column = p.m; column < p.m + p.outputs; column++) {
        fit += solution(at.x, at.y, column) * solution(at.x, at.z, column);
    }
    let likelihood = solution(at.x, at.y, p.identity + at.z) - fit / f32(p.outputs);
    result[index] = 0.5 * weight.x * likelihood - weight.y * outer_products[(at.x * p.padded + at.y) * p.padded + at.z];
#else
    let at = element(index, p.n, p.outputs);
    result[index] = weights(at.x).x / f32(p.outputs) * solution(at.x, at.y, p.m + at.z);
#endif
}
