// What the three convolution passes share. Images are [images, height, width, channels], outputs are
// [images, out_height, out_width, filters], and weights are [filters, kernel_height, kernel_width, channels].

#include "gemm/extensions"

struct Params {
#include "gemm/params"
    height: u32,
    width: u32,
    channels: u32,
    out_height: u32,
    out_width: u32,
    filters: u32,
    kernel_height: u32,
    kernel_width: u32,
    stride: u32,
    pad_y: u32,
    pad_x: u32,
}
var<immediate> p: Params;

// Where an output pixel's window starts in the image. With `tap`, this is the im2col matrix, never built.
fn window(pixel: vec4u) -> Places {
    let line = pixel / p.out_width;
    let image = line / p.out_height;
    let y = (line - image * p.out_height) * p.stride - p.pad_y;
    let x = (pixel - line * p.out_width) * p.stride - p.pad_x;
    return Places(((image * p.height + y) * p.width + x) * p.channels, y, x);
}

// Where one weight of a filter reads, from the start of the window.
fn tap(weight: vec4u) -> Places {
    let cell = weight / p.channels;
    let y = cell / p.kernel_width;
    let x = cell - y * p.kernel_width;
    return Places((y * p.width + x) * p.channels + weight - cell * p.channels, y, x);
}

fn bias_offset(batch: u32) -> u32 {
    return 0;
}
