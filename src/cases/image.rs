//! Pooling, patches, windows, and preparing pixels.

use super::case::Values;
use super::conv::{for_each_tap, window};
use super::elementwise::indices;
use super::{Case, spelled};
use crate::autograd::{Sliding, Tensor};
use crate::kernels::image::{View, prepare};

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
    cases.push(prepared());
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

fn prepared() -> Case {
    const IMAGE: [usize; 3] = [5, 7, 3];
    const VIEWS: [View; 3] = [
        View::UNCHANGED,
        View { flip: 1, shift: [-2, 1], ..View::UNCHANGED },
        View { flip: 0, shift: [1, -3], gamma: 0.6, brightness: 1.3, blank_corner: [-1, 4], blank_size: 3 },
    ];
    let bytes = || (0..3 * 105).map(|i| (i * 37 % 256) as u8).collect::<Vec<_>>();
    let run = move |gpu: &_, _: &_| {
        Ok(vec![Tensor::from_buffer(prepare(gpu, bytes(), IMAGE, &VIEWS, [0.25, 0.5])?, &[3 * 105])?])
    };
    let reference = move |_: &_| {
        let value = |image: &[u8], view: View, [y, x, channel]: [usize; 3]| {
            let (y, x) = (y as i32, x as i32);
            let blank = |at: i32, axis: usize| (0..view.blank_size as i32).contains(&(at - view.blank_corner[axis]));
            let row = (y + view.shift[0]).clamp(0, 4);
            let column = (x + view.shift[1]).clamp(0, 6);
            let raw = image[(row * 7 + if view.flip == 1 { 6 - column } else { column }) as usize * 3 + channel];
            let toned = ((f64::from(raw) / 255.0).powf(view.gamma.into()) * f64::from(view.brightness)).min(1.0);
            if blank(y, 0) && blank(x, 1) { 0.0 } else { (toned - 0.25) / 0.5 }
        };
        vec![
            bytes()
                .chunks(105)
                .zip(VIEWS)
                .flat_map(|(image, view)| indices(IMAGE).map(move |at| value(image, view, at)))
                .collect(),
        ]
    };
    Case::kernel("prepare/3x5x7x3".into(), &[], run, reference)
}
