// output[pixel, filter] = sum over weights of image[window(pixel) + tap(weight)] * weights[filter, weight]

#include "conv/geometry"

fn a_outer(batch: u32, pixel: vec4u) -> Places { return window(pixel); }
fn a_inner(batch: u32, weight: vec4u) -> Places { return tap(weight); }
fn a_bounds() -> vec2u { return vec2u(p.height, p.width); }

fn b_outer(batch: u32, filter_index: vec4u) -> Places { return dense(filter_index * p.k); }
fn b_inner(batch: u32, weight: vec4u) -> Places { return dense(weight); }
fn b_bounds() -> vec2u { return vec2u(1); }

fn depth(batch: u32) -> u32 { return p.k; }
fn c_rows(batch: u32, pixel: vec4u) -> vec4u { return pixel * p.filters; }

#include "gemm/core"
