//! Native convolutions. The windows of an image are the rows of a matrix, which the product reads where they lie.

use super::{Conv, Window};
use crate::Result;
use crate::gpu::{Buffer, Cpu};
use crate::kernels::gemm::cpu::{Axis, Block, FLOPS_PER_CYCLE, Finish, Left, Product, Region, Strided, multiply};
use crate::kernels::gemm::{Dims, Epilogue};
use crate::kernels::simd::{Scratch, Vector, vectorised};

/// The gradients of this many taps are computed at a time, and are still in the cache when they are added up.
const TAPS_AT_A_TIME: usize = 1 << 16;

pub(super) fn forward(
    conv: &Conv,
    image: &Buffer,
    weights: &Buffer,
    epilogue: Epilogue,
    output: &Buffer,
) -> Result<()> {
    if output.is_empty() {
        return Ok(());
    }
    let (window, image) = padded(conv.window, image)?;
    let dims = Dims { batches: 1, m: window.out_pixels(), n: conv.filters, k: window.taps() };
    let shape = dims.shape();
    let call = output.gpu().call("conv/forward", &shape).flops(conv.flops());
    call.run([Some(&image), Some(weights), epilogue.bias], [output], |cpu, [image, weights, bias], [output]| {
        let product = Product {
            left: Left { values: image, rows: window.corner_axis(), terms: window.tap_axis() },
            right: Strided::row_major(weights, dims.k).t(),
            finish: Finish::new(epilogue, bias),
            result: Region::new(output, [dims.m, dims.n], dims.n),
        };
        multiply(cpu, dims, [product]);
    })
}

/// The product gives `[taps, filters]`, since only its left operand can be windows. That is then transposed.
pub(super) fn weight_gradient(conv: &Conv, image: &Buffer, d_output: &Buffer, d_weights: &Buffer) -> Result<()> {
    let (window, image) = padded(conv.window, image)?;
    let taps = window.taps();
    let filters = conv.filters;
    let dims = Dims { batches: 1, m: taps, n: filters, k: window.out_pixels() };
    let shape = [filters, taps, dims.k];
    let call = d_weights.gpu().call("conv/weight_gradient", &shape).flops(conv.flops());
    call.run([&image, d_output], [d_weights], |cpu, [image, d_output], [d_weights]| {
        let mut scratch = Scratch::take();
        let transposed = scratch.room(taps * filters);
        let product = Product {
            left: Left { values: image, rows: window.tap_axis(), terms: window.corner_axis() },
            right: Strided::row_major(d_output, filters),
            finish: Finish::NONE,
            result: Region::new(transposed, [taps, filters], filters),
        };
        multiply(cpu, dims, [product]);
        Strided::row_major(transposed, filters).t().copy_to(cpu, taps, d_weights);
    })
}

/// A product gives the gradient of each window's taps, and those are added to the pixels that they were read from.
/// Unlike a convolution with the flipped filters, this spends nothing on strides, and is as wide as all the taps.
pub(super) fn input_gradient(conv: &Conv, weights: &Buffer, d_output: &Buffer, d_image: &Buffer) -> Result<()> {
    let Conv { window, filters } = *conv;
    let taps = window.taps();
    let image_len = window.height * window.width * window.channels;
    let windows_per_image = window.out_height() * window.out_width();
    let cycles_per_image = windows_per_image * taps.next_multiple_of(16) * (2 * filters + 8) / FLOPS_PER_CYCLE;
    let shape = [window.out_pixels(), taps, filters];
    let call = d_image.gpu().call("conv/input_gradient", &shape).flops(conv.flops());
    call.run([weights, d_output], [d_image], |cpu: &Cpu, [weights, d_output], [d_image]| {
        cpu.fill_rows(d_image, image_len, cycles_per_image, |first_image, d_images| {
            d_images.fill(0.0);
            let windows = d_images.len() / image_len * windows_per_image;
            let at_a_time = (TAPS_AT_A_TIME / taps).max(96).next_multiple_of(48);
            let mut scratch = Scratch::take();
            for first in (0..windows).step_by(at_a_time) {
                let count = at_a_time.min(windows - first);
                let d_taps = scratch.room(count * taps);
                let block = Block {
                    left: Strided::row_major(d_output, filters).into(),
                    first_row: first_image * windows_per_image + first,
                    right: Strided::row_major(weights, taps),
                    terms: 0..filters,
                    finish: Finish::NONE,
                    result: Region::new(d_taps, [count, taps], taps),
                };
                block.multiply(cpu);
                vectorised!(cpu, add_windows(&window, first, d_taps, d_images));
            }
        });
    })
}

/// Adds the rows of `d_taps`, which belong to the windows from `first` on, to the pixels under those windows.
#[inline(always)]
fn add_windows<V: Vector>(window: &Window, first: usize, d_taps: &[f32], d_images: &mut [f32]) {
    let Window { height, width, channels, kernel, padding, .. } = *window;
    for (d_taps, place) in d_taps.chunks_exact(window.taps()).zip(window.places(first)) {
        let [lines, columns] = window.covered(place);
        let run = columns.len() * channels;
        let skipped_columns = columns.start + padding[1] - place.x * window.stride;
        for y in lines {
            let line = y + padding[0] - place.y * window.stride;
            let source = &d_taps[(line * kernel[1] + skipped_columns) * channels..][..run];
            let target = &mut d_images[((place.image * height + y) * width + columns.start) * channels..][..run];
            if channels < V::LANES {
                // The next window's vector would overlap this one's, and wait for it to reach the cache.
                for at in 0..run {
                    target[at] += source[at];
                }
            } else {
                for at in V::starts(run) {
                    V::load(&source[at..]).add_to(&mut target[at..]);
                }
            }
        }
    }
}

/// The images with their padding written out as zeros, and the same window over those.
fn padded(window: Window, images: &Buffer) -> Result<(Window, Buffer)> {
    let Window { height, width, channels, padding, .. } = window;
    if padding == [0, 0] {
        return Ok((window, images.clone()));
    }
    let larger = Window { height: height + 2 * padding[0], width: width + 2 * padding[1], padding: [0, 0], ..window };
    let result = images.gpu().alloc_padded(larger.input_len())?;
    images.gpu().call("conv/pad", &[result.len()]).run([images], [&result], |cpu, [images], [result]| {
        let image_len = larger.height * larger.width * channels;
        cpu.fill_rows(result, image_len, image_len / 4 + 16 * height, |first, part| {
            vectorised!(cpu, pad(&window, &images[first * height * width * channels..], part));
        });
    })?;
    Ok((larger, result))
}

/// Writes each element of `padded` once, in order.
#[inline(always)]
fn pad<V: Vector>(window: &Window, images: &[f32], padded: &mut [f32]) {
    let Window { height, width, channels, padding, .. } = *window;
    let line_len = width * channels;
    let margin = padding[1] * channels;
    let mut lines = images.chunks(line_len);
    for (target, y) in padded.chunks_mut(line_len + 2 * margin).zip((0..height + 2 * padding[0]).cycle()) {
        let is_inside = (padding[0]..padding[0] + height).contains(&y);
        let line = if is_inside { lines.next().unwrap_or_default() } else { &[] };
        let (left, rest) = target.split_at_mut(margin);
        for zeros in left.chunks_mut(V::LANES) {
            V::zero().store(zeros);
        }
        for at in V::starts(rest.len()) {
            let values = if at < line.len() { V::load(&line[at..]) } else { V::zero() };
            values.store(&mut rest[at..]);
        }
    }
}

/// For a window without padding.
impl Window {
    /// Where the top left corner of each of its places is.
    fn corner_axis(&self) -> Axis {
        let line_len = self.width * self.channels;
        let strides = [self.stride * self.channels, self.stride * line_len, self.height * line_len];
        Axis { runs: [self.out_width(), self.out_height()], strides }
    }

    /// Where each of its taps is, from that corner.
    fn tap_axis(&self) -> Axis {
        Axis { runs: [self.kernel[1] * self.channels, self.kernel[0]], strides: [1, self.width * self.channels, 0] }
    }
}
