//! Turning 8-bit pixels into standardised floats, augmenting on the way.

use crate::Result;
use crate::gpu::Buffer;
use crate::kernels::image::View;
use crate::kernels::simd::{Math, Vector, vectorised};

pub(in crate::kernels::image) fn prepare(
    [bytes, views]: [&Buffer; 2],
    [height, width, channels]: [usize; 3],
    [mean, std]: [f32; 2],
    result: &Buffer,
) -> Result<()> {
    let line_len = width * channels;
    let shape = [result.len()];
    let image_len = height * line_len;
    result.gpu().call("image/prepare", &shape).run([bytes, views], [result], |cpu, [bytes, views], [result]| {
        let bytes: &[u8] = bytemuck::cast_slice(bytes);
        let views: &[View] = bytemuck::cast_slice(views);
        cpu.fill_rows(result, image_len, 500 + 3 * image_len, |first, images| {
            for (index, image) in (first..).zip(images.chunks_mut(image_len)) {
                let view = &views[index];
                let tones = vectorised!(cpu, tones(view, mean, std));
                for (y, line) in image.chunks_mut(line_len).enumerate() {
                    let source = &bytes[index * image_len + shifted(y, view.shift[0], height) * line_len..][..line_len];
                    fill_line(view, &tones, source, channels, line);
                }
                let [lines, columns] = [0, 1].map(|axis| {
                    let corner = i64::from(view.blank_corner[axis]);
                    let side = [height, width][axis] as i64;
                    corner.clamp(0, side) as usize..(corner + i64::from(view.blank_size)).clamp(0, side) as usize
                });
                lines.for_each(|y| image[y * line_len..][columns.start * channels..columns.end * channels].fill(0.0));
            }
        });
    })
}

/// What each of the 256 bytes becomes, after gamma, brightness and standardising.
#[inline(always)]
fn tones<V: Vector>(view: &View, mean: f32, std: f32) -> [f32; 256] {
    let mut tones = std::array::from_fn(|byte| byte as f32);
    for tones in tones.chunks_mut(V::LANES) {
        let raw = V::load(tones) / 255.0;
        let toned = if view.gamma == 1.0 { raw } else { (raw.ln() * view.gamma).exp().where_positive(raw) };
        (((toned * view.brightness).at_most(1.0) - mean) * std.recip()).store(tones);
    }
    tones
}

fn fill_line(view: &View, tones: &[f32; 256], source: &[u8], channels: usize, line: &mut [f32]) {
    let tone = |(value, &byte): (&mut f32, &u8)| *value = tones[usize::from(byte)];
    if view.flip == 0 && view.shift[1] == 0 {
        return line.iter_mut().zip(source).for_each(tone);
    }
    let width = line.len() / channels;
    for (x, pixel) in line.chunks_exact_mut(channels).enumerate() {
        let x = shifted(x, view.shift[1], width);
        let x = if view.flip == 1 { width - 1 - x } else { x };
        pixel.iter_mut().zip(&source[x * channels..]).for_each(tone);
    }
}

/// A shift repeats the edge.
fn shifted(position: usize, shift: i32, side: usize) -> usize {
    position.saturating_add_signed(shift as isize).min(side - 1)
}
