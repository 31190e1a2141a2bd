// Copies each square window of an image into a row of its own, with mean 0 and a variance of up to 1. The floor
// under the variance keeps the noise of a flat window small. Rows are padded with zeros to whole vec4s.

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
    size: u32,
    stride: u32,
    variance_floor: f32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> images: array<f32>;
@group(0) @binding(1) var<storage, read_write> result: array<vec4f>;

// Values `first` to `first + 3` of the window that starts at `corner`. Those past its end repeat the last one.
fn four(corner: u32, first: u32, len: u32) -> vec4f {
    let line = p.size * p.channels;
    let tap = min(first + vec4u(0, 1, 2, 3), vec4u(len - 1));
    let at = corner + tap + tap / line * (p.width * p.channels - line);
    return vec4f(images[at.x], images[at.y], images[at.z], images[at.w]);
}

fn is_real(first: u32, len: u32) -> vec4f {
    return vec4f(first + vec4u(0, 1, 2, 3) < vec4u(len));
}

fn each(i: u32) {
    let at = pixel_at(i, p.out_height, p.out_width, 1);
    let corner = index_of(Pixel(at.image, at.y * p.stride, at.x * p.stride, 0), p.height, p.width, p.channels);
    let len = p.size * p.size * p.channels;
    // One pass is enough: measured from a value of the window, the mean is too small to cancel the variance.
    let origin = images[corner];
    var moments = vec2f();
    for (var first = 0u; first < len; first += 4) {
        let x = (four(corner, first, len) - origin) * is_real(first, len);
        moments += vec2f(dot(x, vec4f(1)), dot(x, x));
    }
    moments /= f32(len);
    let scale = inverseSqrt(max(moments.y - moments.x * moments.x, 0.0) + p.variance_floor);
    for (var first = 0u; first < len; first += 4) {
        let centred = four(corner, first, len) - origin - moments.x;
        result[i * ((len + 3) / 4) + first / 4] = centred * scale * is_real(first, len);
    }
}
