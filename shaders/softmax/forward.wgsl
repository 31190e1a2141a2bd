// Each row's softmax cross-entropy. Columns whose mask is 0 are not candidates, and a row whose target is not a
// column has no loss.

#set width = 1
#include "common/pack"
#include "common/math"
#include "common/rows"

struct Params {
    first_group: u32,
    rows: u32,
    len: u32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> scores: array<f32>;
@group(0) @binding(1) var<storage, read> targets: array<u32>;
@group(0) @binding(2) var<storage, read_write> losses: array<f32>;
// Each row's largest score, and the log of its sum of exponentials after that shift. Adding the two would round
// away the second when scores are large. Fast math may regroup `peak - score + log_sum` into just that sum, so every
// shader that reads them puts the difference in an abs(). That changes no value, as no score is above the peak.
@group(0) @binding(3) var<storage, read_write> normalisers: array<vec2f>;
#if masked
@group(0) @binding(4) var<storage, read> mask: array<f32>;
#endif

const LOWEST = -1e38;

fn score(row: u32, column: u32) -> f32 {
    return select(LOWEST, scores[row * p.len + column], {{ "mask[column] != 0.0" if masked else "true" }});
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let row = row_of(p.first_group + group.x, thread, p.rows);
    var own_peak = LOWEST;
    for (var j = row.lane; j < p.len; j += LANES) {
        own_peak = max(own_peak, score(row.index, j));
    }
    let peak = row_max(thread, own_peak);
    var sum = 0.0;
    for (var j = row.lane; j < p.len; j += LANES) {
        sum += safe_exp(score(row.index, j) - peak);
    }
    let log_sum = safe_log(row_sum(thread, sum));

    if row.real && row.lane == 0 {
        let truth = targets[row.index];
        normalisers[row.index] = vec2f(peak, log_sum);
        let shortfall = abs(peak - score(row.index, min(truth, p.len - 1)));
        losses[row.index] = select(0.0, shortfall + log_sum, truth < p.len);
    }
}
