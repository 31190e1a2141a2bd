//! The launchers of the shaders in `image/`.

use super::{Patches, Pool, Viewing};
use crate::Result;
use crate::gpu::{Buffer, Shader, shader};
use crate::kernels::DIRECTIONS;
use crate::kernels::conv::Window;

static PREPARE: Shader = shader!("image/prepare");
static PATCHES: Shader = shader!("image/patches", direction: DIRECTIONS);
static WINDOWS: Shader = shader!("image/windows");
static POOL: Shader = shader!("image/pool", op: ["max", "mean"], direction: DIRECTIONS);

pub(crate) static SHADERS: &[&Shader] = &[&PREPARE, &PATCHES, &WINDOWS, &POOL];

pub(super) fn prepare(
    [bytes, views]: [&Buffer; 2],
    Viewing { image: [height, width, channels], view, views_per_image }: Viewing,
    [mean, std]: [f32; 2],
    result: &Buffer,
) -> Result<()> {
    (result.gpu().launch(&PREPARE))
        .buffer("bytes", bytes)
        .buffer("views", views)
        .buffer("result", result)
        .size("height", height)
        .size("width", width)
        .size("channels", channels)
        .size("view_height", view[0])
        .size("view_width", view[1])
        .size("views_per_image", views_per_image)
        .float("mean", mean)
        .float("inverse_std", std.recip())
        .threads(result.len())
}

pub(super) fn cut_patches(patches: &Patches, images: &Buffer, result: &Buffer) -> Result<()> {
    run_patches(patches, "forward", images, result)
}

pub(super) fn add_patches(patches: &Patches, d_patches: &Buffer, d_images: &Buffer) -> Result<()> {
    run_patches(patches, "backward", d_patches, d_images)
}

fn run_patches(patches: &Patches, direction: &str, source: &Buffer, result: &Buffer) -> Result<()> {
    let Patches { images: [_, height, width, channels], grid } = *patches;
    let [(stride_y, patch_height), (stride_x, patch_width)] = [height, width].map(|side| Patches::along(side, grid));
    (source.gpu().launch(&PATCHES))
        .option("direction", direction)
        .buffer("source", source)
        .buffer("result", result)
        .size("height", height)
        .size("width", width)
        .size("channels", channels)
        .size("grid", grid)
        .size("patch_height", patch_height)
        .size("patch_width", patch_width)
        .size("stride_y", stride_y)
        .size("stride_x", stride_x)
        .threads(result.len())
}

pub(super) fn windows(images: &Buffer, window: Window, variance_floor: f32, result: &Buffer) -> Result<()> {
    (window.describe(images.gpu().launch(&WINDOWS)))
        .buffer("images", images)
        .buffer("result", result)
        .size("size", window.kernel[0])
        .float("variance_floor", variance_floor)
        .threads(window.out_pixels())
}

pub(super) fn pool(pool: &Pool, images: &Buffer, pooled: &Buffer) -> Result<()> {
    run_pool(pool, "forward", images, pooled)
}

pub(super) fn unpool(pool: &Pool, d_pooled: &Buffer, d_images: &Buffer) -> Result<()> {
    run_pool(pool, "backward", d_pooled, d_images)
}

fn run_pool(pool: &Pool, direction: &str, source: &Buffer, result: &Buffer) -> Result<()> {
    (pool.window.describe(source.gpu().launch(&POOL)))
        .option("op", pool.name())
        .option("direction", direction)
        .buffer("source", source)
        .buffer("winners", pool.winners.as_ref())
        .buffer("result", result)
        .threads(result.len())
}
