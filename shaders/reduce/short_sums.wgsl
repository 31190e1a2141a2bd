// Several short sums in one launch, each along the middle axis of its own source [outer, len, inner]. The elements of
// all their results are numbered in one sequence, and each is a row in the sense of common/rows.

#include "common/rows"

struct Params {
    first_group: u32,
    rows: u32,
    scale: f32,
#for sum in range(sums)
    // The number of its first element in that sequence, and that element's place in the result.
    first{{ sum }}: u32,
    offset{{ sum }}: u32,
    len{{ sum }}: u32,
    inner{{ sum }}: u32,
#endfor
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read_write> result: array<f32>;
#for sum in range(sums)
@group(0) @binding({{ sum + 1 }}) var<storage, read> source{{ sum }}: array<f32>;
#endfor

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let row = row_of(p.first_group + group.x, thread, p.rows);
    var place = 0u;
    var share = 0.0;
#for sum in range(sums) | reverse
    {{ "" if loop.first else "else " }}if row.index >= p.first{{ sum }} {
        let index = row.index - p.first{{ sum }};
        let size = p.len{{ sum }} * p.inner{{ sum }};
        let start = index / p.inner{{ sum }} * size + index % p.inner{{ sum }};
        for (var at = row.lane * p.inner{{ sum }}; at < size; at += LANES * p.inner{{ sum }}) {
            share += source{{ sum }}[start + at];
        }
        place = p.offset{{ sum }} + index;
    }
#endfor
    let sum = row_sum(thread, share);
    if row.real && row.lane == 0 {
        result[place] = p.scale * sum;
    }
}
