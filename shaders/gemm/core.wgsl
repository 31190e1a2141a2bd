// The tiled core of C = scale * A B, shared by the matrix product and the three convolution passes.
//
// The including file says where elements lie. An operand has an outer index (a row of A, a column of B) and an
// inner one (k). Each index maps to a place, and an element is found at the sum of its two places. The outer
// places are computed once, so a convolution pays for no division per element. It defines:
//
//   a_outer, a_inner, b_outer, b_inner (batch, indices) -> Places
//   a_bounds, b_bounds () -> vec2u       an element whose (y, x) is not below these reads as zero
//   depth(batch) -> u32                  this batch's k
//   c_rows(batch, indices) -> vec4u      offsets of rows of C, or FAR for rows that do not exist
//   bias_offset(batch) -> u32
//
// Options a and b give the axis along which an operand is contiguous and aligned for vec4 loads: "inner",
// "outer" or "none". Option c is the width of a store.

const FAR = 0x40000000u;

// The places of four consecutive indices. Coordinates wrap, so "below zero" is simply very large.
struct Places {
    offset: vec4u,
    y: vec4u,
    x: vec4u,
}

fn dense(offset: vec4u) -> Places {
    return Places(offset, vec4u(), vec4u());
}

fn four_from(first: u32) -> vec4u {
    return first + vec4u(0, 1, 2, 3);
}

#set operands = [["a", a, "m"], ["b", b, "n"]]
#set stored = "vec4f" if c == 4 else "f32"
#for name, along, size in operands
#set loaded = "f32" if along == "none" else "vec4f"
#set lanes = 1 if along == "none" else 4
@group(0) @binding({{ loop.index0 }}) var<storage, read> {{ name }}: array<{{ loaded }}>;

// Indices past the edge repeat the last rows; their results are never stored.
fn {{ name }}_edge(batch: u32, first: u32) -> Places {
#if along == "outer"
    return {{ name }}_outer(batch, four_from(min(first, p.{{ size }} - 4)));
#else
    return {{ name }}_outer(batch, min(four_from(first), vec4u(p.{{ size }} - 1)));
#endif
}

fn {{ name }}_depth(batch: u32, first: u32, end: u32) -> Places {
    let places = {{ name }}_inner(batch, four_from(first));
    return Places(places.offset, select(vec4u(FAR), places.y, four_from(first) < vec4u(end)), places.x);
}

fn {{ name }}_load(offset: u32, y: u32, x: u32) -> {{ loaded }} {
    let inside = all(vec2u(y, x) < {{ name }}_bounds());
    return select({{ loaded }}(), {{ name }}[select(0u, offset, inside) / {{ lanes }}], inside);
}

#macro load(o, i)
{{ name }}_load(outer.offset[{{ o }}] + inner.offset[{{ i }}], outer.y[{{ o }}] + inner.y[{{ i }}], outer.x[{{ o }}] + inner.x[{{ i }}])
#endmacro

// A 4 x 4 block; its column k holds the four outer indices at depth k.
fn {{ name }}_block(outer: Places, inner: Places) -> mat4x4f {
#if along == "inner"
    return transpose(mat4x4f({{ load(0, 0) }}, {{ load(1, 0) }}, {{ load(2, 0) }}, {{ load(3, 0) }}));
#elif along == "outer"
    return mat4x4f({{ load(0, 0) }}, {{ load(0, 1) }}, {{ load(0, 2) }}, {{ load(0, 3) }});
#else
    return mat4x4f(
    #for k in range(4)
        vec4f({{ load(0, k) }}, {{ load(1, k) }}, {{ load(2, k) }}, {{ load(3, k) }}),
    #endfor
    );
#endif
}
#endfor

// Adds one k's outer product to a 4 x 4 block of C, whose matrix columns are rows of C.
// Every f32 tile adds its terms in order of k through this function. So all give the same bits, provided that the
// driver fuses fma() in all of them or in none. WGSL does not promise that, so src/cases/tiles.rs checks it.
fn add_outer(sum: mat4x4f, a: vec4f, b: vec4f) -> mat4x4f {
    return mat4x4f(
        fma(vec4f(a.x), b, sum[0]),
        fma(vec4f(a.y), b, sum[1]),
        fma(vec4f(a.z), b, sum[2]),
        fma(vec4f(a.w), b, sum[3]),
    );
}

@group(0) @binding(2) var<storage, read_write> c: array<{{ stored }}>;
#if epilogue == "bias"
@group(0) @binding(3) var<storage, read> bias: array<{{ stored }}>;
#endif

// What is added to the four columns from `column` on.
fn column_bias(batch: u32, column: u32) -> vec4f {
#if epilogue != "bias"
    return vec4f();
#elif c == 4
    return bias[(bias_offset(batch) + min(column, p.n - 4)) / 4];
#else
    let at = bias_offset(batch) + min(four_from(column), vec4u(p.n - 1));
    return vec4f(bias[at.x], bias[at.y], bias[at.z], bias[at.w]);
#endif
}

// Where four rows of results go. When k is split, C is scratch of shape [splits, batches, m, n].
fn row_offsets(batch: u32, split: u32, first: u32) -> vec4u {
    let rows = four_from(first);
#if epilogue == "partial"
    let offsets = ((split * p.batches + batch) * p.m + rows) * p.n;
#else
    let offsets = c_rows(batch, rows);
#endif
    return select(vec4u(FAR), offsets, rows < vec4u(p.m));
}

fn store(row_offset: u32, column: u32, sum: vec4f, shift: vec4f) {
#if epilogue == "partial"
    let value = sum;
#else
    let linear = p.scale * sum + shift;
    // ReLU must let NaN through, so that a diverging run is noticed. Fast math would turn a comparison of floats into
    // max(), which does not. The bits of the negative numbers run from those of -0 to those of -infinity.
    let is_negative = bitcast<vec4u>(linear) - 0x80000000u <= vec4u(0x7f800000u);
    let value = select(linear, vec4f(), is_negative & vec4(p.relu == 1));
#endif
#for lane in range(4 // c)
    if row_offset != FAR && column + {{ lane }} < p.n {
        c[(row_offset + column + {{ lane }}) / {{ c }}] {{ "+=" if epilogue == "accumulate" else "=" }} value{{ "" if c == 4 else "[" ~ lane ~ "]" }};
    }
#endfor
}

// One tile of one run of one product.
struct Job {
    batch: u32,
    split: u32,
    row: u32,
    column: u32,
    k_start: u32,
    k_end: u32,
}

// Neighbouring jobs share their rows of A.
fn job_at(index: u32, tile_rows: u32, tile_columns: u32) -> Job {
    let across = (p.n + tile_columns - 1) / tile_columns;
    let down = (p.m + tile_rows - 1) / tile_rows;
    let run = index / (across * down);
    let batch = run / p.splits;
    let k_start = run % p.splits * p.split_depth;
    let k_end = min(k_start + p.split_depth, depth(batch));
    return Job(batch, run % p.splits, index / across % down * tile_rows, index % across * tile_columns, k_start, k_end);
}

// A tile has one of these names, or "finish":
//
//   register/ROWSxCOLUMNS                   a thread's own
//   register/ROWSxCOLUMNS/DOWNxACROSS       the same, in a subgroup's grid of threads
//   workgroup/ROWSxCOLUMNS/ROWSxCOLUMNS     a workgroup's, then a thread's share of it
//   cooperative/SIDE/THREADS                64 x 64, from f16 fragments of that side
#set shape = tile | split("/")
#if shape[0] == "register"
#include "gemm/register_tiles"
#elif shape[0] == "workgroup"
#include "gemm/workgroup_tiles"
#elif shape[0] == "cooperative"
#include "gemm/cooperative_tiles"
#else
#include "gemm/finish"
#endif
