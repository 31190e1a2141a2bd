// Dilated convolutions of nine taps, each pooled into the share of the steps at which its response is above a threshold.
// A thread takes four filters of one group, with all their thresholds, so no response is ever stored.

#include "common/each"

const TAPS = 9u;
const THRESHOLDS = 4u;
// A group has sixteen filters.
const QUADS = 4u;

struct Params {
    first_group: u32,
    threads: u32,
    steps: u32,
    channels: u32,
    group_count: u32,
}
var<immediate> p: Params;

// What the filters of a group share.
struct Group {
    channel: u32,
    dilation: u32,
    repeats_edges: u32,
    reads_changes: u32,
}

@group(0) @binding(0) var<storage, read> series: array<f32>;
@group(0) @binding(1) var<storage, read> groups: array<Group>;
@group(0) @binding(2) var<storage, read> taps: array<vec4f>;
@group(0) @binding(3) var<storage, read> thresholds: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> result: array<vec4f>;

// What a group reads at a step, which may lie outside the series that starts at `first`.
fn value_at(own: Group, first: u32, step: i32) -> f32 {
    let inside = clamp(step, 0, i32(p.steps) - 1);
    var value = series[first + u32(inside) * p.channels];
    if own.reads_changes == 1 {
        value -= series[first + u32(max(inside - 1, 0)) * p.channels];
    }
    return select(0.0, value, inside == step || own.repeats_edges == 1);
}

fn each(i: u32) {
    let quad = i % QUADS;
    let index = i / QUADS % p.group_count;
    let own = groups[index];
    let first = i / QUADS / p.group_count * p.steps * p.channels + own.channel;
#for tap in [0, 1, 2, 3, 4, 5, 6, 7, 8]
    let tap{{ tap }} = taps[(index * TAPS + {{ tap }}) * QUADS + quad];
#endfor
#for level in [0, 1, 2, 3]
    let threshold{{ level }} = thresholds[(index * THRESHOLDS + {{ level }}) * QUADS + quad];
    var count{{ level }} = vec4f();
#endfor
    for (var step = 0; step < i32(p.steps); step++) {
        var response = vec4f();
#for tap in [0, 1, 2, 3, 4, 5, 6, 7, 8]
        response += tap{{ tap }} * value_at(own, first, step + ({{ tap }} - 4) * i32(own.dilation));
#endfor
#for level in [0, 1, 2, 3]
        count{{ level }} += vec4f(response > threshold{{ level }});
#endfor
    }
#for level in [0, 1, 2, 3]
    result[(i / QUADS * THRESHOLDS + {{ level }}) * QUADS + quad] = count{{ level }} / f32(p.steps);
#endfor
}
