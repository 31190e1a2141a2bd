// d_scores = d_loss * (softmax - one_hot(target)), and 0 in masked columns and in rows without a target.

#include "common/each"

struct Params {
    first_group: u32,
    threads: u32,
    len: u32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> scores: array<f32>;
@group(0) @binding(1) var<storage, read> targets: array<u32>;
@group(0) @binding(2) var<storage, read> normalisers: array<vec2f>;
@group(0) @binding(3) var<storage, read> d_losses: array<f32>;
@group(0) @binding(4) var<storage, read_write> d_scores: array<f32>;
#if masked
@group(0) @binding(5) var<storage, read> mask: array<f32>;
#endif

fn each(i: u32) {
    let row = i / p.len;
    let column = i - row * p.len;
    let truth = targets[row];
    let normaliser = normalisers[row];
    // The abs() keeps fast math from adding the two normalisers first.
    let probability = exp(-abs(normaliser.x - scores[i]) - normaliser.y);
    let counts = truth < p.len{{ " && mask[column] != 0.0" if masked else "" }};
    d_scores[i] = select(0.0, d_losses[row] * (probability - f32(column == truth)), counts);
}
