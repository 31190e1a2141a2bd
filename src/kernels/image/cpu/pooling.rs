//! Max and mean pooling. Padding is no candidate for the maximum, and counts as zero in the mean.
//!
//! A winner is kept as a float: the number of its pixel among those that the window covers, line by line.

use crate::Result;
use crate::gpu::Buffer;
use crate::kernels::conv::{Place, Window};
use crate::kernels::image::Pool;
use crate::kernels::simd::{Vector, vectorised};

pub(in crate::kernels::image) fn pool(pool: &Pool, images: &Buffer, pooled: &Buffer) -> Result<()> {
    let window = pool.window;
    let shape = [images.len()];
    let variant = [pool.name(), "forward"];
    let cycles_per_pixel = 20 + window.taps() / 3;
    let call = images.gpu().call("image/pool", &shape).variant(&variant);
    let Some(winners) = &pool.winners else {
        return call.run([images], [pooled], |cpu, [images], [pooled]| {
            cpu.fill_rows(pooled, window.channels, cycles_per_pixel, |first, means| {
                vectorised!(cpu, find_means(&window, images, first, means));
            });
        });
    };
    call.run([images], [pooled, winners], |cpu, [images], [pooled, winners]| {
        let pixels = cpu.items_per_job(window.out_pixels(), cycles_per_pixel);
        let jobs = pooled.chunks_mut(pixels * window.channels).zip(winners.chunks_mut(pixels * window.channels));
        cpu.each(jobs.enumerate(), |(job, (maxima, winners))| {
            vectorised!(cpu, find_maxima(&window, images, job * pixels, maxima, winners));
        });
    })
}

/// Lists where each pixel under the window starts. There is at least one.
#[inline(always)]
fn list_pixels(window: &Window, place: Place, starts: &mut Vec<usize>) {
    let [lines, columns] = window.covered(place);
    starts.clear();
    for y in lines {
        let line = (place.image * window.height + y) * window.width;
        starts.extend(columns.clone().map(|x| (line + x) * window.channels));
    }
}

#[inline(always)]
fn find_means<V: Vector>(window: &Window, images: &[f32], first: usize, means: &mut [f32]) {
    let area = (window.kernel[0] * window.kernel[1]) as f32;
    let mut starts = Vec::new();
    for (means, place) in means.chunks_mut(window.channels).zip(window.places(first)) {
        list_pixels(window, place, &mut starts);
        for at in V::starts(means.len()) {
            let mut sum = V::zero();
            for start in &starts {
                sum = sum + V::load(&images[start + at..]);
            }
            (sum / area).store(&mut means[at..]);
        }
    }
}

/// Of equal maxima the first wins.
#[inline(always)]
fn find_maxima<V: Vector>(window: &Window, images: &[f32], first: usize, maxima: &mut [f32], winners: &mut [f32]) {
    let pixels = maxima.chunks_mut(window.channels).zip(winners.chunks_mut(window.channels));
    let mut starts = Vec::new();
    for ((maxima, winners), place) in pixels.zip(window.places(first)) {
        list_pixels(window, place, &mut starts);
        for at in V::starts(maxima.len()) {
            let mut maximum = V::load(&images[starts[0] + at..]);
            let mut winner = V::zero();
            for (number, start) in (1u32..).zip(&starts[1..]) {
                let candidate = V::load(&images[start + at..]);
                winner = maximum.if_below(candidate, V::splat(number as f32), winner);
                maximum = maximum.max(candidate);
            }
            maximum.store(&mut maxima[at..]);
            winner.store(&mut winners[at..]);
        }
    }
}

pub(in crate::kernels::image) fn unpool(pool: &Pool, d_pooled: &Buffer, d_images: &Buffer) -> Result<()> {
    let window = pool.window;
    let shape = [d_images.len()];
    let variant = [pool.name(), "backward"];
    let image_len = window.height * window.width * window.channels;
    let pooled_len = window.out_height() * window.out_width() * window.channels;
    let call = d_images.gpu().call("image/pool", &shape).variant(&variant);
    call.run([Some(d_pooled), pool.winners.as_ref()], [d_images], |cpu, [d_pooled, winners], [d_images]| {
        cpu.fill_rows(d_images, image_len, image_len, |first, d_images| {
            let own = first * pooled_len..(first + d_images.len() / image_len) * pooled_len;
            vectorised!(cpu, spread(&window, &d_pooled[own.clone()], winners.get(own), d_images));
        });
    })
}

/// Gives each gradient to its winner, or else an equal share to every pixel.
#[inline(always)]
fn spread<V: Vector>(window: &Window, d_pooled: &[f32], winners: Option<&[f32]>, d_images: &mut [f32]) {
    let channels = window.channels;
    let area = (window.kernel[0] * window.kernel[1]) as f32;
    let mut starts = Vec::new();
    d_images.fill(0.0);
    for (first, place) in (0..d_pooled.len()).step_by(channels).zip(window.places(0)) {
        list_pixels(window, place, &mut starts);
        if let Some(winners) = winners {
            for (channel, (d, &winner)) in d_pooled[first..][..channels].iter().zip(&winners[first..]).enumerate() {
                d_images[starts[winner as usize] + channel] += d;
            }
            continue;
        }
        for at in V::starts(channels) {
            let share = V::load(&d_pooled[first + at..]) / area;
            for start in &starts {
                share.add_to(&mut d_images[start + at..start + channels]);
            }
        }
    }
}
