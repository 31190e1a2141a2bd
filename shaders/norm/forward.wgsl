// Layer norm over each row, then a gain and a bias per channel, then ReLU if asked.
// Welford's update gives the variance in one pass: mean(x^2) - mean(x)^2 would cancel when the mean is large.

#include "norm/row"

@group(0) @binding(3) var<storage, read_write> y: array<Pack>;
@group(0) @binding(4) var<storage, read_write> moments: array<vec2f>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let row = row_of(p.first_group + group.x, thread, p.rows);
    let start = row.index * p.len;
    let count = f32(p.len * WIDTH);

    var seen = 0.0;
    var own_mean = Pack();
    var squares = Pack();
    for (var j = row.lane; j < p.len; j += LANES) {
        let gap = x[start + j] - own_mean;
        seen += 1.0;
        let step = gap * (1.0 / seen);
        own_mean += step;
        squares += gap * (gap - step);
    }
    let mean = row_sum(thread, seen * total(own_mean)) / count;
    squares += seen * (own_mean - mean) * (own_mean - mean);
    let moment = vec2f(mean, inverseSqrt(row_sum(thread, total(squares)) / count + p.epsilon));
    if !row.real {
        return;
    }

    if row.lane == 0 {
        moments[row.index] = moment;
    }
    for (var first = row.lane; first < p.stride; first += LANES) {
        let gain = gains[first % p.channels];
        let bias = biases[first % p.channels];
        for (var at = start + first; at < start + p.len; at += p.stride) {
            let value = fma(normalised(at, moment), gain, bias);
            y[at] = select(value, relu(value), p.relu == 1);
        }
    }
}
