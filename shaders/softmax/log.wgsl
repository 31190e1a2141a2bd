// The logarithm of each row's softmax, from the normalisers that softmax/forward leaves.

#include "common/each"

struct Params {
    first_group: u32,
    threads: u32,
    len: u32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> scores: array<f32>;
@group(0) @binding(1) var<storage, read> normalisers: array<vec2f>;
@group(0) @binding(2) var<storage, read_write> result: array<f32>;

fn each(i: u32) {
    let normaliser = normalisers[i / p.len];
    // The abs() keeps fast math from adding the two normalisers first.
    result[i] = -abs(normaliser.x - scores[i]) - normaliser.y;
}
