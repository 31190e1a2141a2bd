// The matrix to factor: the covariance of the labeled points, plus noise on the diagonal.

#set reads_covariances = true
#include "gp/layout"

@group(0) @binding(2) var<storage, read> covariance: array<f32>;
@group(0) @binding(3) var<storage, read> noise: array<f32>;

fn each(index: u32) {
    let at = element(index, p.padded, p.padded);
    var value = f32(at.y == at.z);
    if is_used(at.x, at.y) && is_used(at.x, at.z) {
        value = covariance[(at.x * p.n + at.y) * p.source_row + p.source_start + at.z] + value * noise[at.x];
    }
    result[index] = value;
}
