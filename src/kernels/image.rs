//! Preparing pixels, cutting patches and windows, and pooling.

use bytemuck::{Pod, Zeroable};

use super::conv::Window;
use super::{DIRECTIONS, MAX_LOOP, within_limit};
use crate::Result;
use crate::gpu::{Buffer, Gpu, Shader, shader};

pub(super) static PREPARE: Shader = shader!("image/prepare");
pub(super) static PATCHES: Shader = shader!("image/patches", direction: DIRECTIONS);
pub(super) static WINDOWS: Shader = shader!("image/windows");
pub(super) static POOL: Shader = shader!("image/pool", op: ["max", "mean"], direction: DIRECTIONS);

/// How one image is augmented. `View` in `image/prepare.wgsl` has the same layout.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct View {
    pub flip: u32,
    pub shift: [i32; 2],
    pub gamma: f32,
    pub brightness: f32,
    pub blank_corner: [i32; 2],
    pub blank_size: u32,
}

impl View {
    pub const UNCHANGED: Self =
        Self { flip: 0, shift: [0; 2], gamma: 1.0, brightness: 1.0, blank_corner: [0; 2], blank_size: 0 };
}

/// Uploads one image of `[height, width, channels]` bytes for each view, and returns `(pixel / 255 - mean) / std`.
pub(crate) fn prepare(
    gpu: &Gpu,
    mut bytes: Vec<u8>,
    [height, width, channels]: [usize; 3],
    views: &[View],
    [mean, std]: [f32; 2],
) -> Result<Buffer> {
    assert_eq!(bytes.len(), views.len() * height * width * channels);
    let result = gpu.alloc(bytes.len())?;
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    gpu.launch(&PREPARE)
        .buffer("bytes", &gpu.upload(&bytes)?)
        .buffer("views", &gpu.upload(views)?)
        .buffer("result", &result)
        .size("height", height)
        .size("width", width)
        .size("channels", channels)
        .float("mean", mean)
        .float("inverse_std", std.recip())
        .threads(result.len())?;
    Ok(result)
}

/// A `grid` x `grid` of half-overlapping patches over NHWC images whose sides are longer than `grid`.
#[derive(Clone, Copy)]
pub(crate) struct Patches {
    pub images: [usize; 4],
    pub grid: usize,
}

impl Patches {
    /// The stride and the size of patches along one side. Pixels left over widen the patches, so none is lost.
    pub fn along(side: usize, grid: usize) -> (usize, usize) {
        let stride = (side / (grid + 1)).max(1);
        (stride, side - (grid - 1) * stride)
    }

    pub fn shape(&self) -> [usize; 4] {
        let [images, height, width, channels] = self.images;
        [images * self.grid * self.grid, Self::along(height, self.grid).1, Self::along(width, self.grid).1, channels]
    }

    pub fn forward(&self, images: &Buffer) -> Result<Buffer> {
        within_limit("a grid of patches", self.grid * self.grid, MAX_LOOP)?;
        self.run("forward", images, self.shape())
    }

    pub fn backward(&self, d_patches: &Buffer) -> Result<Buffer> {
        self.run("backward", d_patches, self.images)
    }

    fn run(&self, direction: &str, source: &Buffer, result_shape: [usize; 4]) -> Result<Buffer> {
        let [_, height, width, channels] = self.images;
        let [(stride_y, patch_height), (stride_x, patch_width)] = [height, width].map(|n| Self::along(n, self.grid));
        let result = source.gpu().alloc(result_shape.iter().product())?;
        (source.gpu().launch(&PATCHES))
            .option("direction", direction)
            .buffer("source", source)
            .buffer("result", &result)
            .size("height", height)
            .size("width", width)
            .size("channels", channels)
            .size("grid", self.grid)
            .size("patch_height", patch_height)
            .size("patch_width", patch_width)
            .size("stride_y", stride_y)
            .size("stride_x", stride_x)
            .threads(result.len())?;
        Ok(result)
    }
}

/// Each place of a square window without padding, standardised, as a row whose length is a multiple of four.
pub(crate) fn windows(images: &Buffer, window: Window, variance_floor: f32) -> Result<Buffer> {
    let len = window.kernel[0] * window.kernel[1] * window.channels;
    within_limit("a window, in values,", len, MAX_LOOP)?;
    let result = images.gpu().alloc(window.out_pixels().saturating_mul(len.next_multiple_of(4)))?;
    (window.describe(images.gpu().launch(&WINDOWS)))
        .buffer("images", images)
        .buffer("result", &result)
        .size("size", window.kernel[0])
        .float("variance_floor", variance_floor)
        .threads(window.out_pixels())?;
    Ok(result)
}

/// A pooling that has run forward, with what its gradient needs.
pub(crate) struct Pool {
    window: Window,
    /// Where each maximum came from; none for a mean.
    winners: Option<Buffer>,
}

impl Pool {
    /// Also returns the pooled images.
    pub fn forward(images: &Buffer, window: Window, max: bool) -> Result<(Self, Buffer)> {
        within_limit("a pooling window, in pixels,", window.kernel[0] * window.kernel[1], MAX_LOOP)?;
        let len = window.out_pixels() * window.channels;
        let pool = Self { window, winners: max.then(|| images.gpu().alloc(len)).transpose()? };
        let pooled = pool.run("forward", images, len)?;
        Ok((pool, pooled))
    }

    pub fn backward(&self, d_pooled: &Buffer) -> Result<Buffer> {
        self.run("backward", d_pooled, self.window.input_len())
    }

    fn run(&self, direction: &str, source: &Buffer, len: usize) -> Result<Buffer> {
        let result = source.gpu().alloc(len)?;
        (self.window.describe(source.gpu().launch(&POOL)))
            .option("op", if self.winners.is_some() { "max" } else { "mean" })
            .option("direction", direction)
            .buffer("source", source)
            .buffer("winners", self.winners.as_ref())
            .buffer("result", &result)
            .threads(len)?;
        Ok(result)
    }
}
