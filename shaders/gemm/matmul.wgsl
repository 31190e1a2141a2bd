// Batched matrix product. Strides express transposes, sub-matrices, and an operand shared by all batches.

#include "gemm/extensions"

struct Params {
#include "gemm/params"
    a_offset: u32,
    a_batch_stride: u32,
    a_outer_stride: u32,
    a_inner_stride: u32,
    b_offset: u32,
    b_batch_stride: u32,
    b_outer_stride: u32,
    b_inner_stride: u32,
    c_offset: u32,
    c_batch_stride: u32,
    c_row_stride: u32,
    bias_batch_stride: u32,
}
var<immediate> p: Params;

#for name in ["a", "b"]
fn {{ name }}_outer(batch: u32, i: vec4u) -> Places {
    return dense(p.{{ name }}_offset + batch * p.{{ name }}_batch_stride + i * p.{{ name }}_outer_stride);
}

fn {{ name }}_inner(batch: u32, k: vec4u) -> Places {
    return dense(k * p.{{ name }}_inner_stride);
}

fn {{ name }}_bounds() -> vec2u {
    return vec2u(1);
}
#endfor

fn depth(batch: u32) -> u32 {
    return p.k;
}

fn c_rows(batch: u32, i: vec4u) -> vec4u {
    return p.c_offset + batch * p.c_batch_stride + i * p.c_row_stride;
}

fn bias_offset(batch: u32) -> u32 {
    return batch * p.bias_batch_stride;
}

#include "gemm/core"
