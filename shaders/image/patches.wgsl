// Cuts each image into a grid of overlapping patches, ordered [image, column, row], so that a column of the grid
// is one sequence. The backward pass gathers from the patches that cover a pixel, and so needs no atomics.

#include "common/each"
#include "image/pixel"

struct Params {
    first_group: u32,
    threads: u32,
    height: u32,
    width: u32,
    channels: u32,
    grid: u32,
    patch_height: u32,
    patch_width: u32,
    stride_y: u32,
    stride_x: u32,
}
var<immediate> p: Params;

@group(0) @binding(0) var<storage, read> source: array<f32>;
@group(0) @binding(1) var<storage, read_write> result: array<f32>;

fn each(i: u32) {
#if direction == "forward"
    let at = pixel_at(i, p.patch_height, p.patch_width, p.channels);
    let row = at.image % p.grid;
    let column = at.image / p.grid % p.grid;
    let origin = Pixel(at.image / p.grid / p.grid, row * p.stride_y + at.y, column * p.stride_x + at.x, at.channel);
    result[i] = source[index_of(origin, p.height, p.width, p.channels)];
#else
    let at = pixel_at(i, p.height, p.width, p.channels);
    let rows = covering(at.y, p.patch_height, p.stride_y, p.grid);
    let columns = covering(at.x, p.patch_width, p.stride_x, p.grid);
    var sum = 0.0;
    for (var column = columns.x; column < columns.y; column++) {
        for (var row = rows.x; row < rows.y; row++) {
            let part = (at.image * p.grid + column) * p.grid + row;
            let copy = Pixel(part, at.y - row * p.stride_y, at.x - column * p.stride_x, at.channel);
            sum += source[index_of(copy, p.patch_height, p.patch_width, p.channels)];
        }
    }
    result[i] = sum;
#endif
}
