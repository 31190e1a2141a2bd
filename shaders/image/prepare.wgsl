// Turns 8-bit pixels into standardised floats, augmenting on the way: a flip, a shift that repeats the edge,
// gamma, brightness, a change of colour and a blanked square. An image may have several views, which are then its
// patches. Pixels cross the bus as bytes, a quarter of the traffic.

#include "common/each"
#include "image/pixel"

struct Params {
    first_group: u32,
    threads: u32,
    height: u32,
    width: u32,
    channels: u32,
    view_height: u32,
    view_width: u32,
    views_per_image: u32,
    mean: f32,
    inverse_std: f32,
}
var<immediate> p: Params;

// Drawn for each view on the host, which costs a few words instead of a generator per pixel.
struct View {
    flip: u32,
    shift_y: i32,
    shift_x: i32,
    gamma: f32,
    brightness: f32,
    blank_y: i32,
    blank_x: i32,
    blank_size: u32,
    red: f32,
    green: f32,
    blue: f32,
    is_grey: u32,
}

@group(0) @binding(0) var<storage, read> bytes: array<u32>;
@group(0) @binding(1) var<storage, read> views: array<View>;
@group(0) @binding(2) var<storage, read_write> result: array<f32>;

// The byte at `index`, from 0 to 1, after gamma and brightness.
fn toned(index: u32, view: View) -> f32 {
    let raw = f32((bytes[index / 4] >> (index % 4 * 8)) & 255) / 255.0;
    let curved = select(pow(max(raw, 1e-30), view.gamma), raw, view.gamma == 1.0 || raw == 0.0);
    return min(curved * view.brightness, 1.0);
}

fn each(i: u32) {
    let at = pixel_at(i, p.view_height, p.view_width, p.channels);
    let view = views[at.image];
    let position = vec2i(vec2u(at.y, at.x));
    let last = vec2i(vec2u(p.height, p.width)) - 1;
    let shifted = vec2u(clamp(position + vec2i(view.shift_y, view.shift_x), vec2i(), last));
    let x = select(shifted.y, p.width - 1 - shifted.y, view.flip == 1);
    let first = index_of(Pixel(at.image / p.views_per_image, shifted.x, x, 0), p.height, p.width, p.channels);

    var level = toned(first + at.channel, view);
    if p.channels == 3 {
        if view.is_grey == 1 {
            level = (toned(first, view) + toned(first + 1, view) + toned(first + 2, view)) / 3.0;
        }
        level *= select(select(view.blue, view.green, at.channel == 1), view.red, at.channel == 0);
    }
    let blanked = all(vec2u(position - vec2i(view.blank_y, view.blank_x)) < vec2u(view.blank_size));
    result[i] = select((level - p.mean) * p.inverse_std, 0.0, blanked);
}
