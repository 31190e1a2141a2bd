//! Convolution and its gradients.

use super::case::Values;
use super::elementwise::indices;
use super::matmul::activate;
use super::{Case, spelled};
use crate::autograd::{Activation, Sliding, Tensor};
use crate::kernels::conv::{Conv, Window};
use crate::kernels::gemm::Epilogue;

pub(super) fn checks() -> Vec<Case> {
    let mut cases = vec![
        op(conv([1, 1, 1, 1], [1, 1], 1, 1, [0, 0]), Activation::Identity),
        op(conv([2, 5, 3, 1], [3, 3], 8, 1, [1, 1]), Activation::Relu),
        op(conv([1, 1, 17, 4], [1, 5], 8, 1, [0, 2]), Activation::Relu),
        op(conv([2, 7, 6, 3], [2, 3], 5, 2, [1, 0]), Activation::Identity),
        op(conv([1, 9, 8, 4], [1, 1], 4, 2, [0, 0]), Activation::Identity),
        // Its weight gradient splits k; the next one's other two passes do.
        op(conv([3, 15, 13, 4], [3, 3], 20, 1, [1, 1]), Activation::Relu),
        op(conv([1, 3, 4, 68], [3, 3], 132, 2, [1, 1]), Activation::Relu),
        // Natively, its input gradient takes two runs of windows, and the next one's weight gradient splits k.
        training(conv([1, 11, 10, 80], [3, 3], 2, 1, [1, 1])),
        training(conv([2, 33, 32, 1], [3, 3], 2, 1, [1, 1])),
    ];
    for stride in 1..=4 {
        cases.push(op(conv([2, 10, 7, 3], [3, 3], 5, stride, [0, 0]), Activation::Identity));
        cases.push(training(conv([2, 9, 12, 4], [3, 3], 8, stride, [1, 1])));
    }
    cases.extend([[2, 7, 6, 4], [1, 8, 9, 3]].map(|images| transposed(conv(images, [3, 3], 8, 2, [1, 1]))));
    cases
}

pub(super) fn benchmarks() -> Vec<Case> {
    // A residual block's, and the three of the small encoder in a cpc step.
    [([16, 16, 16, 64], 64, 1), ([288, 14, 14, 1], 16, 1), ([288, 14, 14, 16], 32, 2), ([288, 7, 7, 32], 64, 2)]
        .map(|(images, filters, stride)| training(conv(images, [3, 3], filters, stride, [1, 1])))
        .into()
}

fn conv(images: [usize; 4], kernel: [usize; 2], filters: usize, stride: usize, padding: [usize; 2]) -> Conv {
    Conv { window: window(images, kernel, stride, padding), filters }
}

pub(super) fn window(
    [images, height, width, channels]: [usize; 4],
    kernel: [usize; 2],
    stride: usize,
    padding: [usize; 2],
) -> Window {
    Window { images, height, width, channels, kernel, stride, padding }
}

/// Calls `visit` with each output pixel, each cell of the window that lies inside the image, and the pixel there.
pub(super) fn for_each_tap(w: &Window, mut visit: impl FnMut(usize, usize, usize)) {
    for (output, [image, y, x]) in indices([w.images, w.out_height(), w.out_width()]).enumerate() {
        for (cell, [_, dy, dx]) in indices([1, w.kernel[0], w.kernel[1]]).enumerate() {
            let (y, x) =
                ((y * w.stride + dy).wrapping_sub(w.padding[0]), (x * w.stride + dx).wrapping_sub(w.padding[1]));
            if y < w.height && x < w.width {
                visit(output, cell, (image * w.height + y) * w.width + x);
            }
        }
    }
}

/// Calls `visit` with the indices of the output, the weight and the input of each multiplication.
fn for_each_product(Conv { window: w, filters }: &Conv, mut visit: impl FnMut(usize, usize, usize)) {
    for_each_tap(w, |output, cell, pixel| {
        for filter in 0..*filters {
            let weight = (filter * w.kernel[0] * w.kernel[1] + cell) * w.channels;
            (0..w.channels).for_each(|c| visit(output * filters + filter, weight + c, pixel * w.channels + c));
        }
    });
}

fn describe(family: &str, Conv { window: w, filters }: Conv) -> (String, [[usize; 4]; 2]) {
    let images = [w.images, w.height, w.width, w.channels];
    let stride = if w.stride > 1 { format!("-stride{}", w.stride) } else { String::new() };
    let name = format!("{family}/{}-{}x{filters}{stride}", spelled(&images), spelled(&w.kernel));
    (name, [images, [filters, w.kernel[0], w.kernel[1], w.channels]])
}

fn op(conv: Conv, activation: Activation) -> Case {
    let (name, [images, weights]) = describe("conv2d", conv);
    let sliding = Sliding { stride: conv.window.stride, padding: conv.window.padding };
    let reference = move |x: &[Values]| {
        let mut y = x[2].repeat(conv.window.out_pixels());
        for_each_product(&conv, |output, weight, input| y[output] += x[0][input] * x[1][weight]);
        y.into_iter().map(|value| activate(value, activation)).collect()
    };
    Case::op(
        name,
        &[&images, &weights, &[conv.filters]],
        move |x| x[0].conv2d(&x[1], &x[2], sliding, activation),
        reference,
    )
}

fn transposed(conv: Conv) -> Case {
    let (name, [_, weights]) = describe("conv2d-transposed", conv);
    let w = conv.window;
    let sliding = Sliding { stride: w.stride, padding: w.padding };
    let reference = move |x: &[Values]| {
        let mut images = vec![0.0; w.input_len()];
        for_each_product(&conv, |output, weight, input| images[input] += x[0][output] * x[1][weight]);
        images
    };
    let maps = [w.images, w.out_height(), w.out_width(), conv.filters];
    Case::op(name, &[&maps, &weights], move |x| x[0].conv2d_transposed(&x[1], sliding, [w.height, w.width]), reference)
}

/// The forward pass and both gradients.
fn training(conv: Conv) -> Case {
    let (name, [images, weights]) = describe("conv2d-train", conv);
    let outputs = [conv.window.out_pixels(), conv.filters];
    let run = move |_: &_, x: &[Tensor]| {
        let [image, filters, bias, d_output] = [0, 1, 2, 3].map(|i| x[i].buffer());
        Ok(vec![
            Tensor::from_buffer(
                conv.forward(image, filters, Epilogue { bias: Some(bias), ..Epilogue::NONE })?,
                &outputs,
            )?,
            Tensor::from_buffer(conv.input_gradient(filters, d_output)?, &images)?,
            Tensor::from_buffer(conv.weight_gradient(image, d_output)?, &weights)?,
        ])
    };
    let reference = move |x: &[Values]| {
        let mut y = x[2].repeat(outputs[0]);
        let mut d_image = vec![0.0; x[0].len()];
        let mut d_weights = vec![0.0; x[1].len()];
        for_each_product(&conv, |output, weight, input| {
            y[output] += x[0][input] * x[1][weight];
            d_image[input] += x[3][output] * x[1][weight];
            d_weights[weight] += x[3][output] * x[0][input];
        });
        vec![y, d_image, d_weights]
    };
    Case::kernel(name, &[&images, &weights, &[conv.filters], &outputs], run, reference)
        .flops(3 * 2 * outputs[0] * weights.iter().product::<usize>())
}
