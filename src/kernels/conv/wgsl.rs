//! The launchers of the shaders in `conv/`.

use super::{Conv, Window};
use crate::Result;
use crate::gpu::{Buffer, Launch, Shader};
use crate::kernels::gemm::wgsl::{Gemm, Vectors, gemm_shader};
use crate::kernels::gemm::{Dims, Epilogue};

static FORWARD: Shader =
    gemm_shader!("conv/forward", a: ["inner", "none"], b: ["inner", "none"], epilogue: ["plain", "bias", "partial"]);
static WEIGHT_GRADIENT: Shader =
    gemm_shader!("conv/weight_gradient", a: ["outer", "none"], b: ["outer", "none"], epilogue: ["plain", "partial"]);
static INPUT_GRADIENT: Shader =
    gemm_shader!("conv/input_gradient", a: ["inner", "none"], b: ["outer", "none"], epilogue: ["plain", "partial"]);

pub(crate) static SHADERS: &[&Shader] = &[&FORWARD, &WEIGHT_GRADIENT, &INPUT_GRADIENT];

impl Window {
    pub(crate) fn describe<'a>(&self, launch: Launch<'a>) -> Launch<'a> {
        launch
            .size("height", self.height)
            .size("width", self.width)
            .size("channels", self.channels)
            .size("out_height", self.out_height())
            .size("out_width", self.out_width())
            .size("kernel_height", self.kernel[0])
            .size("kernel_width", self.kernel[1])
            .size("stride", self.stride)
            .size("pad_y", self.padding[0])
            .size("pad_x", self.padding[1])
    }
}

pub(super) fn forward(
    conv: &Conv,
    image: &Buffer,
    weights: &Buffer,
    epilogue: Epilogue,
    output: &Buffer,
) -> Result<()> {
    let Conv { window, filters } = *conv;
    let dims = Dims { batches: 1, m: window.out_pixels(), n: filters, k: window.taps() };
    let a = (image, Vectors::Inner.if_aligned(&[window.channels]));
    let b = (weights, Vectors::Inner.if_aligned(&[dims.k]));
    run(conv, &FORWARD, dims, [a, b], output, epilogue)
}

pub(super) fn weight_gradient(conv: &Conv, image: &Buffer, d_output: &Buffer, d_weights: &Buffer) -> Result<()> {
    let Conv { window, filters } = *conv;
    let dims = Dims { batches: 1, m: filters, n: window.taps(), k: window.out_pixels() };
    let a = (d_output, Vectors::Outer.if_aligned(&[filters]));
    let b = (image, Vectors::Outer.if_aligned(&[window.channels]));
    run(conv, &WEIGHT_GRADIENT, dims, [a, b], d_weights, Epilogue::NONE)
}

pub(super) fn input_gradient(conv: &Conv, weights: &Buffer, d_output: &Buffer, d_image: &Buffer) -> Result<()> {
    let Conv { window, filters } = *conv;
    let per_phase = |size: usize| size.div_ceil(window.stride);
    let dims = Dims {
        batches: window.stride * window.stride,
        m: window.images * per_phase(window.height) * per_phase(window.width),
        n: window.channels,
        k: per_phase(window.kernel[0]) * per_phase(window.kernel[1]) * filters,
    };
    let a = (d_output, Vectors::Inner.if_aligned(&[filters]));
    let b = (weights, Vectors::Outer.if_aligned(&[window.channels]));
    run(conv, &INPUT_GRADIENT, dims, [a, b], d_image, Epilogue::NONE)
}

fn run(
    conv: &Conv,
    shader: &'static Shader,
    dims: Dims,
    [a, b]: [(&Buffer, Vectors); 2],
    c: &Buffer,
    epilogue: Epilogue,
) -> Result<()> {
    Gemm { dims, a, b, c, c_aligned: true, epilogue, flops: conv.flops() }
        .run(|| conv.window.describe(c.gpu().launch(shader)).size("filters", conv.filters))
}
