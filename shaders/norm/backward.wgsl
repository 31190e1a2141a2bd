// With n the normalised input and g = dy * gain: dx = (g - mean(g) - n * mean(g * n)) / std.
// The first pass sums dy and dy * n for the parameters, and both means follow from those sums. ReLU's gate is
// computed again, which is cheaper than loading the output.

#include "norm/row"

@group(0) @binding(3) var<storage, read> dy: array<Pack>;
@group(0) @binding(4) var<storage, read> moments: array<vec2f>;
@group(0) @binding(5) var<storage, read_write> dx: array<Pack>;
// Partial sums, [rows, stride].
@group(0) @binding(6) var<storage, read_write> d_gains: array<Pack>;
@group(0) @binding(7) var<storage, read_write> d_biases: array<Pack>;

fn gated(at: u32, value: Pack) -> Pack {
    let d = dy[at];
    return select(d, relu_backward(value, d), p.relu == 1);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let row = row_of(p.first_group + group.x, thread, p.rows);
    let start = row.index * p.len;
    let count = f32(p.len * WIDTH);
    let moment = moments[row.index];

    var sum = Pack();
    var weighted = Pack();
    for (var first = row.lane; first < p.stride; first += LANES) {
        let gain = gains[first % p.channels];
        let bias = biases[first % p.channels];
        var d_gain = Pack();
        var d_bias = Pack();
        for (var at = start + first; at < start + p.len; at += p.stride) {
            let n = normalised(at, moment);
            let d = gated(at, fma(n, gain, bias));
            d_gain += d * n;
            d_bias += d;
        }
        if row.real {
            d_gains[row.index * p.stride + first] = d_gain;
            d_biases[row.index * p.stride + first] = d_bias;
        }
        sum += d_bias * gain;
        weighted += d_gain * gain;
    }
    let mean_g = row_sum(thread, total(sum)) / count;
    let mean_gn = row_sum(thread, total(weighted)) / count;
    if !row.real {
        return;
    }

    for (var first = row.lane; first < p.stride; first += LANES) {
        let gain = gains[first % p.channels];
        let bias = biases[first % p.channels];
        for (var at = start + first; at < start + p.len; at += p.stride) {
            let n = normalised(at, moment);
            dx[at] = (gated(at, fma(n, gain, bias)) * gain - mean_g - n * mean_gn) * moment.y;
        }
    }
}
