// Gathers the right sides into one matrix per member.

#set reads_covariances = true
#include "gp/layout"

@group(0) @binding(2) var<storage, read> cross_covariance: array<f32>;
@group(0) @binding(3) var<storage, read> targets: array<f32>;

fn each(index: u32) {
    let at = element(index, p.padded, p.columns);
    let point = at.x * p.n + at.y;
    var value = 0.0;
    if is_used(at.x, at.y) {
        if at.z < p.m {
            value = cross_covariance[point * p.source_row + p.source_start + at.z];
        } else if at.z < p.m + p.outputs {
            value = targets[point * p.outputs + at.z - p.m];
        } else {
            value = f32(at.z == p.identity + at.y);
        }
    }
    result[index] = value;
}
