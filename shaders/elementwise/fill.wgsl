// Sets every element. Unlike clearing a buffer, this does not end the compute pass.

#include "common/each"

struct Params {
    first_group: u32,
    threads: u32,
    value: f32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read_write> result: array<f32>;

fn each(i: u32) {
    result[i] = p.value;
}
