// What both passes of layer norm share. A thread walks a row in strides of a whole number of channels, so it loads
// its gain and bias once, and can sum their gradients in registers.

#include "common/rows"
#include "common/pack"
#include "common/math"

struct Params {
    first_group: u32,
    rows: u32,
    // These three count Packs.
    len: u32,
    channels: u32,
    stride: u32,
    relu: u32,
    epsilon: f32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> x: array<Pack>;
@group(0) @binding(1) var<storage, read> gains: array<Pack>;
@group(0) @binding(2) var<storage, read> biases: array<Pack>;

// A row's moments are its mean and its inverse standard deviation.
fn normalised(at: u32, moment: vec2f) -> Pack {
    return (x[at] - moment.x) * moment.y;
}
