// The product of 8-bit rows and 8-bit weights, by packed dot products, with the bias and whatever follows it.
//
// A thread sums 8 rows by 4 columns in registers. The 16 threads across a panel read the same rows, and the threads
// after them the same panel, so most loads come from the cache.

#set width = 4
#include "common/each"
#include "common/pack"
#include "common/math"

struct Params {
    first_group: u32,
    threads: u32,
    rows: u32,
    // In a row of levels. It is a multiple of 4.
    words: u32,
    outputs: u32,
}
var<immediate> p: Params;

const ROWS = 8u;
// The vec4s across a panel of weights.
const ACROSS = 16u;

@group(0) @binding(0) var<storage, read> levels: array<vec4u>;
// Each row's step and centre.
@group(0) @binding(1) var<storage, read> grids: array<vec2f>;
// [panels, words, ACROSS].
@group(0) @binding(2) var<storage, read> weights: array<vec4u>;
@group(0) @binding(3) var<storage, read> steps: array<f32>;
@group(0) @binding(4) var<storage, read> level_sums: array<f32>;
@group(0) @binding(5) var<storage, read> bias: array<f32>;
@group(0) @binding(6) var<storage, read_write> result: array<f32>;
#if then == "add"
@group(0) @binding(7) var<storage, read> addend: array<f32>;
#endif

// The dot products of one word of a row with the same word of four columns.
fn dots(row: u32, columns: vec4u) -> vec4i {
    return vec4i(
        dot4I8Packed(row, columns.x),
        dot4I8Packed(row, columns.y),
        dot4I8Packed(row, columns.z),
        dot4I8Packed(row, columns.w),
    );
}

#macro gathered(name, at)
vec4f({{ name }}[{{ at }}.x], {{ name }}[{{ at }}.y], {{ name }}[{{ at }}.z], {{ name }}[{{ at }}.w])
#endmacro

fn each(i: u32) {
    let down = (p.rows + ROWS - 1) / ROWS;
    let panel = i / ACROSS / down;
    let top = i / ACROSS % down * ROWS;
    let column = 4 * (panel * ACROSS + i % ACROSS);
    // Rows and columns past the edge repeat the last one, and are never stored.
#for r in range(8)
    let start{{ r }} = min(top + {{ r }}, p.rows - 1) * (p.words / 4);
    var sum{{ r }} = vec4i();
#endfor
    for (var quad = 0u; quad < p.words / 4; quad++) {
#for w in range(4)
        let columns{{ w }} = weights[(panel * p.words + 4 * quad + {{ w }}) * ACROSS + i % ACROSS];
#endfor
#for r in range(8)
        let row{{ r }} = levels[start{{ r }} + quad];
    #for w in range(4)
        sum{{ r }} += dots(row{{ r }}[{{ w }}], columns{{ w }});
    #endfor
#endfor
    }

    let columns = min(column + vec4u(0, 1, 2, 3), vec4u(p.outputs - 1));
    let own_steps = {{ gathered("steps", "columns") }};
    let own_sums = {{ gathered("level_sums", "columns") }};
    let own_bias = {{ gathered("bias", "columns") }};
#for r in range(8)
    if top + {{ r }} < p.rows {
        let grid = grids[top + {{ r }}];
        store(top + {{ r }}, column, (vec4f(sum{{ r }}) + grid.y * own_sums) * (grid.x * own_steps) + own_bias);
    }
#endfor
}

fn store(row: u32, column: u32, linear: vec4f) {
    let value = {{ "gelu(linear)" if then == "gelu" else "linear" }};
    let at = row * p.outputs + column;
#for lane in range(4)
    if column + {{ lane }} < p.outputs {
        result[at + {{ lane }}] = value[{{ lane }}]{{ " + addend[at + " ~ lane ~ "]" if then == "add" else "" }};
    }
#endfor
}
