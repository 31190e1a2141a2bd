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
    averages[i] = mix(averages[i], weights[i], p.rate);
}
