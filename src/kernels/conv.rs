//! 2-D convolution and both its gradients, as implicit matrix products.

use super::gemm::{Dims, Epilogue, Gemm, Vectors, gemm_shader};
use crate::Result;
use crate::gpu::{Buffer, Shader};

pub(super) static FORWARD: Shader =
    gemm_shader!("conv/forward", a: ["inner", "none"], b: ["inner", "none"], epilogue: ["plain", "bias", "partial"]);
pub(super) static WEIGHT_GRADIENT: Shader =
    gemm_shader!("conv/weight_gradient", a: ["outer", "none"], b: ["outer", "none"], epilogue: ["plain", "partial"]);
pub(super) static INPUT_GRADIENT: Shader =
    gemm_shader!("conv/input_gradient", a: ["inner", "none"], b: ["outer", "none"], epilogue: ["plain", "partial"]);

/// A window that slides over NHWC images. Pairs are (y, x).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    pub images: usize,
    pub height: usize,
    pub width: usize,
    pub channels: usize,
    pub kernel: [usize; 2],
    pub stride: usize,
    pub padding: [usize; 2],
}

impl Window {
    pub fn out_height(&self) -> usize {
        (self.height + 2 * self.padding[0] - self.kernel[0]) / self.stride + 1
    }

    pub fn out_width(&self) -> usize {
        (self.width + 2 * self.padding[1] - self.kernel[1]) / self.stride + 1
    }

    pub fn out_pixels(&self) -> usize {
        self.images * self.out_height() * self.out_width()
    }

    pub fn input_len(&self) -> usize {
        self.images * self.height * self.width * self.channels
    }

    /// The number of inputs under the window.
    fn taps(&self) -> usize {
        self.kernel[0] * self.kernel[1] * self.channels
    }

    pub(super) fn describe<'a>(&self, launch: crate::gpu::Launch<'a>) -> crate::gpu::Launch<'a> {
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

#[derive(Clone, Copy)]
pub(crate) struct Conv {
    pub window: Window,
    pub filters: usize,
}

impl Conv {
    pub fn forward(&self, image: &Buffer, weights: &Buffer, epilogue: Epilogue) -> Result<Buffer> {
        let Self { window, filters } = self;
        let dims = Dims { batches: 1, m: window.out_pixels(), n: *filters, k: window.taps() };
        let a = (image, Vectors::Inner.if_aligned(&[window.channels]));
        let b = (weights, Vectors::Inner.if_aligned(&[dims.k]));
        self.run(&FORWARD, dims, a, b, dims.m.saturating_mul(dims.n), epilogue)
    }

    pub fn weight_gradient(&self, image: &Buffer, d_output: &Buffer) -> Result<Buffer> {
        let Self { window, filters } = self;
        let dims = Dims { batches: 1, m: *filters, n: window.taps(), k: window.out_pixels() };
        let a = (d_output, Vectors::Outer.if_aligned(&[*filters]));
        let b = (image, Vectors::Outer.if_aligned(&[window.channels]));
        self.run(&WEIGHT_GRADIENT, dims, a, b, dims.m * dims.n, Epilogue::NONE)
    }

    pub fn input_gradient(&self, weights: &Buffer, d_output: &Buffer) -> Result<Buffer> {
        let Self { window, filters } = self;
        let per_phase = |size: usize| size.div_ceil(window.stride);
        let dims = Dims {
            batches: window.stride * window.stride,
            m: window.images * per_phase(window.height) * per_phase(window.width),
            n: window.channels,
            k: per_phase(window.kernel[0]) * per_phase(window.kernel[1]) * filters,
        };
        let a = (d_output, Vectors::Inner.if_aligned(&[*filters]));
        let b = (weights, Vectors::Outer.if_aligned(&[window.channels]));
        self.run(&INPUT_GRADIENT, dims, a, b, window.input_len(), Epilogue::NONE)
    }

    fn run(
        &self,
        shader: &'static Shader,
        dims: Dims,
        a: (&Buffer, Vectors),
        b: (&Buffer, Vectors),
        len: usize,
        epilogue: Epilogue,
    ) -> Result<Buffer> {
        let gpu = a.0.gpu();
        let c = gpu.alloc(len)?;
        let flops = 2 * self.window.out_pixels() * self.window.taps() * self.filters;
        Gemm { dims, a, b, c: &c, c_aligned: true, epilogue, flops }
            .run(|| self.window.describe(gpu.launch(shader)).size("filters", self.filters))?;
        Ok(c)
    }
}
