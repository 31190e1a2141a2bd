// With n the normalised input and g = dy * gain: dx = (g - mean(g) - n * mean(g * n)) / std.

#include "common/rows"
#include "common/pack"
#include "common/math"

struct Params {
    first_group: u32,
    rows: u32,
    // These two count Packs.
    len: u32,
    channels: u32,
    relu: u32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> x: array<Pack>;
@group(0) @binding(1) var<storage, read> y: array<Pack>;
@group(0) @binding(2) var<storage, read> dy: array<Pack>;
@group(0) @binding(3) var<storage, read> gain: array<Pack>;
@group(0) @binding(4) var<storage, read> moments: array<vec2f>;
@group(0) @binding(5) var<storage, read_write> dx: array<Pack>;

fn d_normalised(start: u32, j: u32) -> Pack {
    let d = dy[start + j];
    return select(d, relu_backward(y[start + j], d), p.relu == 1) * gain[j % p.channels];
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let row = row_of(p.first_group + group.x, thread, p.rows);
    let start = row.index * p.len;
    let count = f32(p.len * WIDTH);
    let mean = moments[row.index].x;
    let inverse_std = moments[row.index].y;

    var sum = Pack();
    var weighted = Pack();
    for (var j = row.lane; j < p.len; j += LANES) {
        let g = d_normalised(start, j);
        sum += g;
        weighted += g * (x[start + j] - mean) * inverse_std;
    }
    let mean_g = row_sum(thread, total(sum)) / count;
    let mean_gn = row_sum(thread, total(weighted)) / count;
    if !row.real {
        return;
    }

    for (var j = row.lane; j < p.len; j += LANES) {
        let normalised = (x[start + j] - mean) * inverse_std;
        dx[start + j] = (d_normalised(start, j) - mean_g - normalised * mean_gn) * inverse_std;
    }
}
