//! Pooling, patches, windows, and preparing pixels.

use super::case::Values;
use super::conv::{for_each_tap, window};
use super::elementwise::indices;
use super::{Case, spelled};
use crate::autograd::{Sliding, Tensor};
use crate::kernels::image::{View, Viewing, prepare};

pub(super) fn checks() -> Vec<Case> {
    let pools = [
        ([1, 1, 1, 1], 1, 1, 0),
        ([2, 7, 5, 3], 3, 2, 1),
        ([1, 9, 11, 2], 2, 3, 0),
        ([2, 5, 6, 4], 3, 1, 1),
        ([1, 10, 7, 1], 3, 4, 2),
    ];
    let mut cases: Vec<_> = pools
        .into_iter()
        .flat_map(|(images, size, stride, padding)| [true, false].map(|max| pool(images, size, stride, padding, max)))
        .collect();
    cases.extend(
        [([2, 28, 28, 1], 3, [7, 7]), ([1, 11, 9, 3], 2, [3, 3]), ([2, 9, 17, 2], 7, [1, 2])]
            .map(|(i, g, s)| patches(i, g, s)),
    );
    cases.extend([([1, 1, 1, 1], 1, 1), ([2, 9, 7, 1], 5, 1), ([3, 11, 8, 3], 6, 2)].map(|(i, k, s)| windows(i, k, s)));
    cases.extend([prepared(3, [5, 7], 1), prepared(3, [3, 4], 2), prepared(1, [2, 5], 3)]);
    cases
}

fn pool(images: [usize; 4], size: usize, stride: usize, padding: usize, max: bool) -> Case {
    let w = window(images, [size; 2], stride, [padding; 2]);
    let sliding = Sliding { stride, padding: [padding; 2] };
    let reference = move |x: &[Values]| {
        let mut y = vec![if max { f64::MIN } else { 0.0 }; w.out_pixels() * w.channels];
        for_each_tap(&w, |output, _, pixel| {
            for (y, x) in y[output * w.channels..][..w.channels].iter_mut().zip(&x[0][pixel * w.channels..]) {
                *y = if max { y.max(*x) } else { *y + x / (size * size) as f64 };
            }
        });
        y
    };
    let name = format!("{}-pool/{}-{size}-stride{stride}", if max { "max" } else { "mean" }, spelled(&images));
    Case::op(
        name,
        &[&images],
        move |x| if max { x[0].max_pool(size, sliding) } else { x[0].mean_pool(size, sliding) },
        reference,
    )
}

fn patches(images @ [count, height, width, channels]: [usize; 4], grid: usize, strides: [usize; 2]) -> Case {
    let patch = [height - (grid - 1) * strides[0], width - (grid - 1) * strides[1], channels];
    let reference = move |x: &[Values]| {
        let corner =
            |[image, column, row]: [usize; 3]| (image * height + row * strides[0]) * width + column * strides[1];
        let cut = |corner: usize| indices(patch).map(move |[y, dx, c]| x[0][(corner + y * width + dx) * channels + c]);
        indices([count, grid, grid]).map(corner).flat_map(cut).collect()
    };
    Case::op(format!("patches/{}-{grid}", spelled(&images)), &[&images], move |x| x[0].patches(grid), reference)
}

fn windows(images: [usize; 4], size: usize, stride: usize) -> Case {
    let w = window(images, [size; 2], stride, [0; 2]);
    let reference = move |x: &[Values]| {
        let mut rows = vec![Vec::new(); w.out_pixels()];
        for_each_tap(&w, |output, _, pixel| rows[output].extend(&x[0][pixel * w.channels..][..w.channels]));
        let standardised = |row: Values| {
            let mean = row.iter().sum::<f64>() / row.len() as f64;
            let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / row.len() as f64;
            (0..row.len().next_multiple_of(4))
                .map(move |i| row.get(i).map_or(0.0, |x| x - mean) / (variance + 0.25).sqrt())
        };
        vec![rows.into_iter().flat_map(standardised).collect()]
    };
    let run = move |_: &_, x: &[Tensor]| Ok(vec![x[0].standardised_windows(size, stride, 0.25)?]);
    Case::kernel(format!("windows/{}-{size}-stride{stride}", spelled(&images)), &[&images], run, reference)
}

fn prepared(channels: usize, sides: [usize; 2], views_per_image: usize) -> Case {
    const VIEWS: [View; 6] = [
        View::UNCHANGED,
        View { flip: 1, shift: [-2, 1], ..View::UNCHANGED },
        View { shift: [1, -3], gamma: 0.6, brightness: 1.3, blank_corner: [-1, 2], blank_size: 3, ..View::UNCHANGED },
        View { shift: [3, 4], tint: [0.8, 1.0, 1.2], ..View::UNCHANGED },
        View { shift: [2, 0], is_grey: 1, ..View::UNCHANGED },
        View { flip: 1, gamma: 1.3, brightness: 0.7, tint: [1.1, 0.9, 0.8], is_grey: 1, ..View::UNCHANGED },
    ];
    let viewing = Viewing { image: [5, 7, channels], view: sides, views_per_image };
    let image_len = 5 * 7 * channels;
    let bytes = move || Vec::from_iter((0..VIEWS.len() / views_per_image * image_len).map(|i| (i * 37 % 256) as u8));
    let run = move |gpu: &_, _: &_| {
        let prepared = prepare(gpu, bytes(), viewing, &VIEWS, [0.25, 0.5])?;
        Ok(vec![Tensor::from_buffer(prepared, &[VIEWS.len(), sides[0], sides[1], channels])?])
    };
    let reference = move |_: &_| {
        let bytes = bytes();
        let value = |index: usize, [y, x, channel]: [usize; 3]| {
            let view = VIEWS[index];
            let (y, x) = (y as i32, x as i32);
            let blank = |at: i32, axis: usize| (0..view.blank_size as i32).contains(&(at - view.blank_corner[axis]));
            let row = (y + view.shift[0]).clamp(0, 4);
            let column = (x + view.shift[1]).clamp(0, 6);
            let place = (row * 7 + if view.flip == 1 { 6 - column } else { column }) as usize;
            let pixel = &bytes[index / views_per_image * image_len + place * channels..][..channels];
            let tone =
                |&byte: &u8| ((f64::from(byte) / 255.0).powf(view.gamma.into()) * f64::from(view.brightness)).min(1.0);
            let level = match (channels, view.is_grey) {
                (3, 1) => pixel.iter().map(tone).sum::<f64>() / 3.0 * f64::from(view.tint[channel]),
                (3, _) => tone(&pixel[channel]) * f64::from(view.tint[channel]),
                _ => tone(&pixel[channel]),
            };
            if blank(y, 0) && blank(x, 1) { 0.0 } else { (level - 0.25) / 0.5 }
        };
        let of_view = |index| Vec::from_iter(indices([sides[0], sides[1], channels]).map(|at| value(index, at)));
        vec![(0..VIEWS.len()).flat_map(of_view).collect()]
    };
    let name = format!("prepare/5x7x{channels}-into-{views_per_image}x{}", spelled(&sides));
    Case::kernel(name, &[], run, reference)
}
