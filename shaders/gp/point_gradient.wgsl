// d_points[i] = sum over j of slopes[i, j] * (points[i] - others[j]), in partial sums of shape
// [members, chunks, count, dims]. The strides of `slopes` say which side of the covariance `points` was.

#include "common/each"

struct Params {
    first_group: u32,
    threads: u32,
    count: u32,
    other_count: u32,
    dims: u32,
    chunks: u32,
    stride: u32,
    other_stride: u32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> slopes: array<f32>;
@group(0) @binding(1) var<storage, read> points: array<f32>;
@group(0) @binding(2) var<storage, read> others: array<f32>;
@group(0) @binding(3) var<storage, read_write> result: array<f32>;

fn each(index: u32) {
    let d = index % p.dims;
    let i = index / p.dims % p.count;
    let run = index / p.dims / p.count;
    let member = run / p.chunks;
    let own = points[(member * p.count + i) * p.dims + d];
    let start = member * p.count * p.other_count + i * p.stride;
    var sum = 0.0;
    for (var j = run % p.chunks; j < p.other_count; j += p.chunks) {
        sum += slopes[start + j * p.other_stride] * (own - others[(member * p.other_count + j) * p.dims + d]);
    }
    result[index] = sum;
}
