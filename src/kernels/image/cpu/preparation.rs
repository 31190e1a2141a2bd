//! Turning 8-bit pixels into standardised floats, augmenting on the way.

use crate::Result;
use crate::gpu::Buffer;
use crate::kernels::image::{View, Viewing};
use crate::kernels::simd::{Math, Vector, vectorised};

pub(in crate::kernels::image) fn prepare(
    [bytes, views]: [&Buffer; 2],
    Viewing { image: [height, width, channels], view: sides, views_per_image }: Viewing,
    [mean, std]: [f32; 2],
    result: &Buffer,
) -> Result<()> {
    let source_line_len = width * channels;
    let line_len = sides[1] * channels;
    let view_len = sides[0] * line_len;
    let shape = [result.len()];
    result.gpu().call("image/prepare", &shape).run([bytes, views], [result], |cpu, [bytes, views], [result]| {
        let bytes: &[u8] = bytemuck::cast_slice(bytes);
        let views: &[View] = bytemuck::cast_slice(views);
        cpu.fill_rows(result, view_len, 500 + 3 * view_len, |first, outputs| {
            for (index, output) in (first..).zip(outputs.chunks_mut(view_len)) {
                let view = &views[index];
                let image = &bytes[index / views_per_image * height * source_line_len..];
                let tones = vectorised!(cpu, tones(view, mean, std));
                for (y, line) in output.chunks_mut(line_len).enumerate() {
                    let source = &image[shifted(y, view.shift[0], height) * source_line_len..][..source_line_len];
                    fill_line(view, &tones, source, channels, line);
                }
                if channels == 3 && (view.is_grey == 1 || view.tint != View::UNCHANGED.tint) {
                    recolour(view, -mean / std, output);
                }
                let [lines, columns] = [0, 1].map(|axis| {
                    let corner = i64::from(view.blank_corner[axis]);
                    let side = sides[axis] as i64;
                    corner.clamp(0, side) as usize..(corner + i64::from(view.blank_size)).clamp(0, side) as usize
                });
                lines.for_each(|y| output[y * line_len..][columns.start * channels..columns.end * channels].fill(0.0));
            }
        });
    })
}

/// Changes the colours of RGB pixels that are already standardised. `black` is what a byte of 0 has become.
fn recolour(view: &View, black: f32, pixels: &mut [f32]) {
    for pixel in pixels.as_chunks_mut::<3>().0 {
        let levels = if view.is_grey == 1 { [pixel.iter().sum::<f32>() / 3.0; 3] } else { *pixel };
        *pixel = std::array::from_fn(|channel| black + (levels[channel] - black) * view.tint[channel]);
    }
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
    let width = source.len() / channels;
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
