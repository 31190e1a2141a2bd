// Partial sums of the gain's and the bias's gradients, each of shape [chunks, channels]. A chunk is a run of
// positions (pixels, say) within one row, so it reads the row's moments once.

#include "common/each"
#include "common/pack"
#include "common/math"

struct Params {
    first_group: u32,
    threads: u32,
    // These two count Packs.
    len: u32,
    channels: u32,
    relu: u32,
    chunks_per_row: u32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> x: array<Pack>;
@group(0) @binding(1) var<storage, read> y: array<Pack>;
@group(0) @binding(2) var<storage, read> dy: array<Pack>;
@group(0) @binding(3) var<storage, read> moments: array<vec2f>;
@group(0) @binding(4) var<storage, read_write> d_gain: array<Pack>;
@group(0) @binding(5) var<storage, read_write> d_bias: array<Pack>;

fn each(i: u32) {
    let stride = p.chunks_per_row * p.channels;
    let row = i / stride;
    let moment = moments[row];
    var gain_sum = Pack();
    var bias_sum = Pack();
    for (var j = i - row * stride; j < p.len; j += stride) {
        let at = row * p.len + j;
        let raw = dy[at];
        let d = select(raw, relu_backward(y[at], raw), p.relu == 1);
        gain_sum += d * (x[at] - moment.x);
        bias_sum += d;
    }
    d_gain[i] = gain_sum * moment.y;
    d_bias[i] = bias_sum;
}
