//! Preparing pixels, cutting patches and windows, and pooling.

mod cpu;
pub(super) mod wgsl;

use bytemuck::{Pod, Zeroable};

use super::conv::Window;
use super::{MAX_LOOP, on_backend, within_limit};
use crate::Result;
use crate::gpu::{Buffer, Gpu};

/// How one image, or one patch of it, is augmented. `View` in `image/prepare.wgsl` has the same layout.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct View {
    pub flip: u32,
    /// Where the view's top left pixel lies in the image, after any flip. Beyond the image, its edge is repeated.
    pub shift: [i32; 2],
    pub gamma: f32,
    pub brightness: f32,
    pub blank_corner: [i32; 2],
    pub blank_size: u32,
    /// A factor for red, green and blue. Like `is_grey`, it applies only to images with three channels.
    pub tint: [f32; 3],
    /// If 1, every channel becomes the mean of the three.
    pub is_grey: u32,
}

impl View {
    pub const UNCHANGED: Self = Self {
        flip: 0,
        shift: [0; 2],
        gamma: 1.0,
        brightness: 1.0,
        blank_corner: [0; 2],
        blank_size: 0,
        tint: [1.0; 3],
        is_grey: 0,
    };
}

/// The shapes of some images and of their views.
#[derive(Clone, Copy)]
pub(crate) struct Viewing {
    /// The height, the width and the channels of an image.
    pub image: [usize; 3],
    /// The height and the width of a view.
    pub view: [usize; 2],
    pub views_per_image: usize,
}

/// Uploads images as bytes, and returns `(pixel / 255 - mean) / std` for each of their views.
pub(crate) fn prepare(
    gpu: &Gpu,
    mut bytes: Vec<u8>,
    viewing: Viewing,
    views: &[View],
    mean_and_std: [f32; 2],
) -> Result<Buffer> {
    let Viewing { image, view, views_per_image } = viewing;
    // The shader runs without bounds checks.
    assert_eq!(bytes.len() * views_per_image, views.len() * image.iter().product::<usize>());
    let result = gpu.alloc(views.len() * view[0] * view[1] * image[2])?;
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    on_backend!(gpu, prepare([&gpu.upload(&bytes)?, &gpu.upload(views)?], viewing, mean_and_std, &result))?;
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
        let patches = images.gpu().alloc(self.shape().iter().product())?;
        on_backend!(images.gpu(), cut_patches(self, images, &patches))?;
        Ok(patches)
    }

    pub fn backward(&self, d_patches: &Buffer) -> Result<Buffer> {
        let d_images = d_patches.gpu().alloc(self.images.iter().product())?;
        on_backend!(d_images.gpu(), add_patches(self, d_patches, &d_images))?;
        Ok(d_images)
    }
}

/// Each place of a square window without padding, standardised, as a row whose length is a multiple of four.
pub(crate) fn windows(images: &Buffer, window: Window, variance_floor: f32) -> Result<Buffer> {
    let len = window.kernel[0] * window.kernel[1] * window.channels;
    within_limit("a window, in values,", len, MAX_LOOP)?;
    let result = images.gpu().alloc(window.out_pixels().saturating_mul(len.next_multiple_of(4)))?;
    on_backend!(images.gpu(), windows(images, window, variance_floor, &result))?;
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
        let pooled = images.gpu().alloc(len)?;
        on_backend!(images.gpu(), pool(&pool, images, &pooled))?;
        Ok((pool, pooled))
    }

    pub fn backward(&self, d_pooled: &Buffer) -> Result<Buffer> {
        let d_images = d_pooled.gpu().alloc(self.window.input_len())?;
        on_backend!(d_images.gpu(), unpool(self, d_pooled, &d_images))?;
        Ok(d_images)
    }

    fn name(&self) -> &'static str {
        if self.winners.is_some() { "max" } else { "mean" }
    }
}
