// Max or mean pooling. Padding is no candidate for the maximum, and counts as zero in the mean. Of equal maxima
// the first gets the gradient. The backward pass gathers from the windows that cover a pixel.

#include "common/each"
#include "image/pixel"

struct Params {
    first_group: u32,
    threads: u32,
    height: u32,
    width: u32,
    channels: u32,
    out_height: u32,
    out_width: u32,
    kernel_height: u32,
    kernel_width: u32,
    stride: u32,
    pad_y: u32,
    pad_x: u32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> source: array<f32>;
@group(0) @binding(1) var<storage, read_write> result: array<f32>;
#if op == "max"
// For each output, the index of the input that it came from.
@group(0) @binding(2) var<storage, {{ "read_write" if direction == "forward" else "read" }}> winners: array<u32>;
#endif

const NONE = 0xffffffffu;

#if direction == "forward"
fn each(i: u32) {
    let at = pixel_at(i, p.out_height, p.out_width, p.channels);
    let corner = vec2u(at.y, at.x) * p.stride;
    let padding = vec2u(p.pad_y, p.pad_x);
    let start = max(corner, padding) - padding;
    let end = min(corner + vec2u(p.kernel_height, p.kernel_width) - padding, vec2u(p.height, p.width));
    var value = 0.0;
    var winner = NONE;
    for (var y = start.x; y < end.x; y++) {
        for (var x = start.y; x < end.y; x++) {
            let index = index_of(Pixel(at.image, y, x, at.channel), p.height, p.width, p.channels);
            let candidate = source[index];
#if op == "max"
            if winner == NONE || candidate > value {
                value = candidate;
                winner = index;
            }
#else
            value += candidate;
#endif
        }
    }
#if op == "max"
    result[i] = value;
    winners[i] = winner;
#else
    result[i] = value / f32(p.kernel_height * p.kernel_width);
#endif
}
#else
fn each(i: u32) {
    let at = pixel_at(i, p.height, p.width, p.channels);
    let rows = covering(at.y + p.pad_y, p.kernel_height, p.stride, p.out_height);
    let columns = covering(at.x + p.pad_x, p.kernel_width, p.stride, p.out_width);
    var sum = 0.0;
    for (var y = rows.x; y < rows.y; y++) {
        for (var x = columns.x; x < columns.y; x++) {
            let index = index_of(Pixel(at.image, y, x, at.channel), p.out_height, p.out_width, p.channels);
#if op == "max"
            sum += select(0.0, source[index], winners[index] == i);
#else
            sum += source[index] / f32(p.kernel_height * p.kernel_width);
#endif
        }
    }
    result[i] = sum;
}
#endif
