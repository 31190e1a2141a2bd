// d_image[pixel, channel] = sum over the taps that read the pixel, and over filters, of d_output * weights
//
// With stride s, pixels fall into s x s phases by (y % s, x % s), and each phase is read by its own few taps.
// Every phase is one batch of the product, so no work is spent on the zeros between strides. A phase that no tap
// reads has depth 0, and gets zeros.

#include "conv/geometry"

// These are all (y, x).
fn phase(batch: u32) -> vec2u { return vec2u(batch / p.stride, batch % p.stride); }
fn padded_phase(batch: u32) -> vec2u { return phase(batch) + vec2u(p.pad_y, p.pad_x); }
fn first_tap(batch: u32) -> vec2u { return padded_phase(batch) % p.stride; }
fn tap_count(batch: u32) -> vec2u {
    return (vec2u(p.kernel_height, p.kernel_width) + p.stride - 1 - first_tap(batch)) / p.stride;
}

// A position in a grid of `rows` x `columns` cells that repeats, and how often it has repeated.
struct Cell {
    repeat: vec4u,
    y: vec4u,
    x: vec4u,
}

fn cell_at(index: vec4u, rows: u32, columns: u32) -> Cell {
    let line = index / max(columns, 1);
    let repeat = line / max(rows, 1);
    return Cell(repeat, line - repeat * rows, index - line * columns);
}

// The image, and the position among the pixels of one phase.
fn phase_pixel(pixel: vec4u) -> Cell {
    return cell_at(pixel, (p.height + p.stride - 1) / p.stride, (p.width + p.stride - 1) / p.stride);
}

// The position among the phase's taps; k runs over taps, and within each over filters.
fn phase_tap(batch: u32, k: vec4u) -> Cell {
    return cell_at(k / p.filters, tap_count(batch).x, tap_count(batch).y);
}

// The output pixel whose first tap reads this pixel; each later tap belongs to one output pixel earlier.
fn a_outer(batch: u32, pixel: vec4u) -> Places {
    let at = phase_pixel(pixel);
    let y = at.y + padded_phase(batch).x / p.stride;
    let x = at.x + padded_phase(batch).y / p.stride;
    return Places(((at.repeat * p.out_height + y) * p.out_width + x) * p.filters, y, x);
}

fn a_inner(batch: u32, k: vec4u) -> Places {
    let at = phase_tap(batch, k);
    return Places(k % p.filters - (at.y * p.out_width + at.x) * p.filters, 0 - at.y, 0 - at.x);
}

fn a_bounds() -> vec2u { return vec2u(p.out_height, p.out_width); }

fn b_outer(batch: u32, channel: vec4u) -> Places { return dense(channel); }

fn b_inner(batch: u32, k: vec4u) -> Places {
    let at = phase_tap(batch, k);
    let y = first_tap(batch).x + at.y * p.stride;
    let x = first_tap(batch).y + at.x * p.stride;
    return dense(((k % p.filters * p.kernel_height + y) * p.kernel_width + x) * p.channels);
}

fn b_bounds() -> vec2u { return vec2u(1); }

fn depth(batch: u32) -> u32 { return tap_count(batch).x * tap_count(batch).y * p.filters; }

fn c_rows(batch: u32, pixel: vec4u) -> vec4u {
    let at = phase_pixel(pixel);
    let y = at.y * p.stride + phase(batch).x;
    let x = at.x * p.stride + phase(batch).y;
    let exists = (y < vec4u(p.height)) & (x < vec4u(p.width));
    return select(vec4u(FAR), ((at.repeat * p.height + y) * p.width + x) * p.channels, exists);
}

#include "gemm/core"
