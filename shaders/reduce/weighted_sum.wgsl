// The sum of all elements of one or two sources, each times its source's scale and, if that has weights, its own weight.
// This is how a loss ends. One workgroup does it all.

#include "common/rows"

struct Params {
#for term in range(terms)
    len{{ term }}: u32,
    scale{{ term }}: f32,
    weighted{{ term }}: u32,
#endfor
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read_write> result: array<f32>;
#for term in range(terms)
@group(0) @binding({{ 2 * term + 1 }}) var<storage, read> values{{ term }}: array<f32>;
@group(0) @binding({{ 2 * term + 2 }}) var<storage, read> weights{{ term }}: array<f32>;
#endfor

@compute @workgroup_size(THREADS)
fn main(@builtin(local_invocation_index) thread: u32) {
    var share = 0.0;
#for term in range(terms)
    var sum{{ term }} = 0.0;
    for (var at = thread % LANES; at < p.len{{ term }}; at += LANES) {
        sum{{ term }} += values{{ term }}[at] * select(1.0, weights{{ term }}[at], p.weighted{{ term }} == 1);
    }
    share += p.scale{{ term }} * sum{{ term }};
#endfor
    let sum = row_sum(thread, share);
    if thread == 0 {
        result[0] = sum;
    }
}
