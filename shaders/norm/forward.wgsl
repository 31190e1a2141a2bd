// Layer norm over each row, then a gain and a bias per channel, then ReLU if asked.
// The variance comes from a second pass: mean(x^2) - mean(x)^2 would cancel when the mean is large.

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
@group(0) @binding(1) var<storage, read> gain: array<Pack>;
@group(0) @binding(2) var<storage, read> bias: array<Pack>;
@group(0) @binding(3) var<storage, read_write> y: array<Pack>;
// Each row's mean and inverse standard deviation, for the backward pass.
@group(0) @binding(4) var<storage, read_write> moments: array<vec2f>;

const EPSILON = 1e-5;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let row = row_of(p.first_group + group.x, thread, p.rows);
    let start = row.index * p.len;
    let count = f32(p.len * WIDTH);

    var sum = Pack();
    for (var j = row.lane; j < p.len; j += LANES) {
        sum += x[start + j];
    }
    let mean = row_sum(thread, total(sum)) / count;
    var squares = Pack();
    for (var j = row.lane; j < p.len; j += LANES) {
        let centred = x[start + j] - mean;
        squares += centred * centred;
    }
    let inverse_std = inverseSqrt(row_sum(thread, total(squares)) / count + EPSILON);
    if !row.real {
        return;
    }

    if row.lane == 0 {
        moments[row.index] = vec2f(mean, inverse_std);
    }
    for (var j = row.lane; j < p.len; j += LANES) {
        let channel = j % p.channels;
        let value = (x[start + j] - mean) * inverse_std * gain[channel] + bias[channel];
        y[start + j] = select(value, relu(value), p.relu == 1);
    }
}
