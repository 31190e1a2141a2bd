// U B or U' B, for a batch of upper-triangular matrices U whose side is a multiple of four, without the work on their
// zeros. A workgroup has a band of rows, so all its threads skip the same zeros, and each does some Packs of columns.

#include "common/pack"

struct Params {
    first_group: u32,
    // The side of U in 4 x 4 blocks, which is also the length of its rows in vectors.
    blocks: u32,
    // In Packs.
    columns: u32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> triangles: array<vec4f>;
@group(0) @binding(1) var<storage, read> sides: array<Pack>;
@group(0) @binding(2) var<storage, read_write> result: array<Pack>;

#set band, packs, threads = tile | split("x") | map("int")
// The height of a band in blocks, the Packs of each thread, and the threads of a workgroup.
const BAND = {{ band }}u;
const PACKS = {{ packs }}u;
const THREADS = {{ threads }}u;

// The block of U, or of U', with its rows as the matrix's columns.
fn block_at(matrix: u32, row: u32, column: u32) -> mat4x4f {
    let at = (matrix * p.blocks + {{ "column" if transposed else "row" }}) * 4 * p.blocks + {{ "row" if transposed else "column" }};
    let block = mat4x4f({% for line in range(4) %}triangles[at + {{ line }} * p.blocks], {% endfor %});
    return {{ "transpose(block)" if transposed else "block" }};
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let index = p.first_group + group.x;
    let across = (p.columns + PACKS * THREADS - 1) / (PACKS * THREADS);
    let bands = (p.blocks + BAND - 1) / BAND;
    let matrix = index / (across * bands);
    let first = index / across % bands * BAND;
#for pack in range(packs)
    let column{{ pack }} = (index % across * PACKS + {{ pack }}) * THREADS + thread;
    let start{{ pack }} = matrix * 4 * p.blocks * p.columns + min(column{{ pack }}, p.columns - 1);
    #for row in range(4 * band)
    var sum{{ row }}_{{ pack }} = Pack();
    #endfor
#endfor

#if transposed
    for (var k = 0u; k < min(first + BAND, p.blocks); k++) {
#else
    for (var k = first; k < p.blocks; k++) {
#endif
#for block in range(band)
        let block{{ block }} = block_at(matrix, min(first + {{ block }}, p.blocks - 1), k);
#endfor
#for pack in range(packs)
    #for line in range(4)
        let side{{ line }}_{{ pack }} = sides[start{{ pack }} + (4 * k + {{ line }}) * p.columns];
        #for row in range(4 * band)
        sum{{ row }}_{{ pack }} += block{{ row // 4 }}[{{ row % 4 }}][{{ line }}] * side{{ line }}_{{ pack }};
        #endfor
    #endfor
#endfor
    }

#for pack in range(packs)
    #for block in range(band)
    if column{{ pack }} < p.columns && first + {{ block }} < p.blocks {
        #for row in range(4 * block, 4 * block + 4)
        result[start{{ pack }} + (4 * first + {{ row }}) * p.columns] = sum{{ row }}_{{ pack }};
        #endfor
    }
    #endfor
#endfor
}
