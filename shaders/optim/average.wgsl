// Moves a running average of a flat buffer of parameters toward their current values.

#include "common/each"

struct Params {
    first_group: u32,
    threads: u32,
    rate: f32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> weights: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> averages: array<vec4f>;

fn each(i: u32) {
    // A rate of 1 must copy, but a driver may compute mix() as x + (y - x) * rate, which rounds y.
    averages[i] = select(mix(averages[i], weights[i], p.rate), weights[i], p.rate == 1.0);
}
