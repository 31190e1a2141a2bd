//! Cutting images into patches and into windows.

use crate::Result;
use crate::gpu::Buffer;
use crate::kernels::conv::Window;
use crate::kernels::image::Patches;
use crate::kernels::simd::{Math, Vector, vectorised};

/// Where each line of each patch starts in one image, in the order of the patches: by column, then by row.
fn line_starts(patches: &Patches) -> Vec<usize> {
    let Patches { images: [_, height, width, channels], grid } = *patches;
    let [(stride_y, patch_height), (stride_x, _)] = [height, width].map(|side| Patches::along(side, grid));
    let lines = |patch: usize| {
        let (top, left) = (patch % grid * stride_y, patch / grid * stride_x);
        (top..top + patch_height).map(move |y| (y * width + left) * channels)
    };
    (0..grid * grid).flat_map(lines).collect()
}

pub(in crate::kernels::image) fn cut_patches(patches: &Patches, images: &Buffer, result: &Buffer) -> Result<()> {
    let starts = line_starts(patches);
    let line_len: usize = patches.shape()[2..].iter().product();
    let image_len: usize = patches.images[1..].iter().product();
    let patches_len = starts.len() * line_len;
    let shape = [result.len()];
    images.gpu().call("image/patches", &shape).variant(&["forward"]).run(
        [images],
        [result],
        |cpu, [images], [result]| {
            cpu.fill_rows(result, patches_len, patches_len, |first, part| {
                for (image, patches) in images[first * image_len..].chunks(image_len).zip(part.chunks_mut(patches_len))
                {
                    for (&start, line) in starts.iter().zip(patches.chunks_mut(line_len)) {
                        line.copy_from_slice(&image[start..][..line_len]);
                    }
                }
            });
        },
    )
}

pub(in crate::kernels::image) fn add_patches(patches: &Patches, d_patches: &Buffer, d_images: &Buffer) -> Result<()> {
    let starts = line_starts(patches);
    let line_len: usize = patches.shape()[2..].iter().product();
    let image_len: usize = patches.images[1..].iter().product();
    let patches_len = starts.len() * line_len;
    let shape = [d_patches.len()];
    let call = d_images.gpu().call("image/patches", &shape).variant(&["backward"]);
    call.run([d_patches], [d_images], |cpu, [d_patches], [d_images]| {
        cpu.fill_rows(d_images, image_len, patches_len, |first, part| {
            part.fill(0.0);
            for (image, patches) in part.chunks_mut(image_len).zip(d_patches[first * patches_len..].chunks(patches_len))
            {
                for (&start, line) in starts.iter().zip(patches.chunks(line_len)) {
                    image[start..].iter_mut().zip(line).for_each(|(sum, value)| *sum += value);
                }
            }
        });
    })
}

pub(in crate::kernels::image) fn windows(
    images: &Buffer,
    window: Window,
    variance_floor: f32,
    result: &Buffer,
) -> Result<()> {
    let row_len = window.taps().next_multiple_of(4);
    let shape = [result.len()];
    images.gpu().call("image/windows", &shape).run([images], [result], |cpu, [images], [result]| {
        cpu.fill_rows(result, row_len, 60 + row_len, |first, rows| {
            vectorised!(cpu, standardise_windows(images, &window, variance_floor, first, rows));
        });
    })
}

/// The floor under the variance keeps the noise of a flat window small.
#[inline(always)]
fn standardise_windows<V: Vector>(
    images: &[f32],
    window: &Window,
    variance_floor: f32,
    first: usize,
    rows: &mut [f32],
) {
    let Window { height, width, channels, kernel, stride, .. } = *window;
    let taps = window.taps();
    let line_len = kernel[1] * channels;
    let per_tap = (taps as f32).recip();
    for (row, place) in rows.chunks_exact_mut(taps.next_multiple_of(4)).zip(window.places(first)) {
        let corner = ((place.image * height + place.y * stride) * width + place.x * stride) * channels;
        let line = |y: usize| &images[corner + y * width * channels..][..line_len];
        // One pass is enough: measured from a value of the window, the mean is too small to cancel the variance.
        let origin = images[corner];
        let mut sum = V::zero();
        let mut squares = V::zero();
        for y in 0..kernel[0] {
            for values in line(y).chunks(V::LANES) {
                let gap = V::load_or(values, origin) - origin;
                sum = sum + gap;
                squares = gap.mul_add(gap, squares);
            }
        }
        let mean = sum.sum() * per_tap;
        let scale = ((squares.sum() * per_tap - mean * mean).max(0.0) + variance_floor).sqrt().recip();
        for y in 0..kernel[0] {
            let target = &mut row[y * line_len..][..line_len];
            for (values, target) in line(y).chunks(V::LANES).zip(target.chunks_mut(V::LANES)) {
                ((V::load(values) - origin - mean) * scale).store(target);
            }
        }
        V::zero().store(&mut row[taps..]);
    }
}
