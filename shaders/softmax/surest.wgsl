// Each row's likeliest column, or none where its probability is below a threshold. Pseudo-labels are made here, so
// that a step needs no read-back.

#include "common/each"

struct Params {
    first_group: u32,
    threads: u32,
    len: u32,
    threshold: f32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> scores: array<f32>;
@group(0) @binding(1) var<storage, read_write> targets: array<u32>;

const NONE = 0xffffffffu;

fn each(row: u32) {
    let start = row * p.len;
    var best = 0u;
    var peak = scores[start];
    for (var j = 1u; j < p.len; j++) {
        let score = scores[start + j];
        best = select(best, j, score > peak);
        peak = max(peak, score);
    }
    var sum = 0.0;
    for (var j = 0u; j < p.len; j++) {
        sum += exp(scores[start + j] - peak);
    }
    targets[row] = select(NONE, best, p.threshold * sum <= 1.0);
}
