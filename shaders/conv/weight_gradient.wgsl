// d_weights[filter, weight] = sum over pixels of d_output[pixel, filter] * image[window(pixel) + tap(weight)]

#include "conv/geometry"

fn a_outer(batch: u32, filter_index: vec4u) -> Places { return dense(filter_index); }
fn a_inner(batch: u32, pixel: vec4u) -> Places { return dense(pixel * p.filters); }
fn a_bounds() -> vec2u { return vec2u(1); }

fn b_outer(batch: u32, weight: vec4u) -> Places { return tap(weight); }
fn b_inner(batch: u32, pixel: vec4u) -> Places { return window(pixel); }
fn b_bounds() -> vec2u { return vec2u(p.height, p.width); }

fn depth(batch: u32) -> u32 { return p.k; }
fn c_rows(batch: u32, filter_index: vec4u) -> vec4u { return filter_index * p.n; }

#include "gemm/core"
