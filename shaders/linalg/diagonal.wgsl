// The diagonals of a batch of n x n matrices, or their logarithms: summed, a trace or half a log-determinant.

#include "common/each"

struct Params {
    first_group: u32,
    threads: u32,
    n: u32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> matrices: array<f32>;
@group(0) @binding(1) var<storage, read_write> result: array<f32>;

fn each(i: u32) {
    let value = matrices[i * p.n + i % p.n];
    result[i] = {{ "log(value)" if term == "log" else "value" }};
}
