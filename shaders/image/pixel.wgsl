// An element of an NHWC tensor.

struct Pixel {
    image: u32,
    y: u32,
    x: u32,
    channel: u32,
}

fn pixel_at(i: u32, height: u32, width: u32, channels: u32) -> Pixel {
    let cell = i / channels;
    let line = cell / width;
    return Pixel(line / height, line % height, cell - line * width, i - cell * channels);
}

fn index_of(at: Pixel, height: u32, width: u32, channels: u32) -> u32 {
    return ((at.image * height + at.y) * width + at.x) * channels + at.channel;
}

// The first and one past the last of `count` windows, `stride` apart, that cover a position.
fn covering(position: u32, size: u32, stride: u32, count: u32) -> vec2u {
    return vec2u((max(position + stride, size) - size) / stride, min(position / stride + 1, count));
}
