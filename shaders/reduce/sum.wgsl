// One stage of a sum along the middle axis: [outer, len, inner] -> [outer, chunks, inner].
// Chunk c adds elements c, c + chunks, ..., so neighbouring threads always read neighbouring memory. Short runs
// keep the rounding error small, and stay far below lavapipe's cap on loop iterations.

#include "common/each"
#include "common/pack"

struct Params {
    first_group: u32,
    threads: u32,
    len: u32,
    // In Packs.
    inner: u32,
    chunks: u32,
    scale: f32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> source: array<Pack>;
@group(0) @binding(1) var<storage, read_write> result: array<Pack>;

fn each(i: u32) {
    let stride = p.chunks * p.inner;
    let outer = i / stride;
    let size = p.len * p.inner;
    var sum = Pack();
    for (var at = i - outer * stride; at < size; at += stride) {
        let x = source[outer * size + at];
        sum += {{ "x * x" if term == "square" else "x" }};
    }
    result[i] = p.scale * sum;
}
