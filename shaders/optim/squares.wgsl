// Partial sums of the squares of several flat buffers of gradients, which gate.wgsl adds up. A buffer's thread c takes
// its vectors c, c + chunks, ..., so neighbouring threads read neighbouring memory.

#include "common/each"

struct Params {
    first_group: u32,
    threads: u32,
    // Where this launch's sums start among all.
    offset: u32,
#for flat in range(flats)
    // Its first thread, how many it has, and its length in vectors.
    first{{ flat }}: u32,
    chunks{{ flat }}: u32,
    len{{ flat }}: u32,
#endfor
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read_write> partials: array<f32>;
#for flat in range(flats)
@group(0) @binding({{ flat + 1 }}) var<storage, read> gradients{{ flat }}: array<vec4f>;
#endfor

fn each(i: u32) {
    var sum = vec4f();
#for flat in range(flats) | reverse
    {{ "" if loop.first else "else " }}if i >= p.first{{ flat }} {
        for (var at = i - p.first{{ flat }}; at < p.len{{ flat }}; at += p.chunks{{ flat }}) {
            let gradient = gradients{{ flat }}[at];
            sum += gradient * gradient;
        }
    }
#endfor
    partials[p.offset + i] = (sum.x + sum.y) + (sum.z + sum.w);
}
