// The sum of each matrix's diagonal, or of its logarithms, times a scale: a trace or a log-determinant.

#include "common/rows"

struct Params {
    first_group: u32,
    // The number of matrices, and the length of a diagonal.
    rows: u32,
    len: u32,
    // A matrix may have more columns than rows.
    columns: u32,
    scale: f32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> matrices: array<f32>;
@group(0) @binding(1) var<storage, read_write> result: array<f32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let matrix = row_of(p.first_group + group.x, thread, p.rows);
    var share = 0.0;
    for (var i = matrix.lane; i < p.len; i += LANES) {
        let value = matrices[(matrix.index * p.len + i) * p.columns + i];
        share += {{ "log(value)" if term == "log" else "value" }};
    }
    let sum = row_sum(thread, share);
    if matrix.real && matrix.lane == 0 {
        result[matrix.index] = p.scale * sum;
    }
}
