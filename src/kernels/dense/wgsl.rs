//! The launchers of the shaders in `dense/`.

use super::int8::{PANEL, words_in_row};
use super::{Dense, Int8Weights, LEVELS_IN_RANGE, Then};
use crate::Result;
use crate::gpu::{Buffer, Shader, shader};
use crate::kernels::elementwise::Unary;
use crate::kernels::gemm::Epilogue;
use crate::kernels::matmul::{Matrix, matmul};
use crate::kernels::reduce::wgsl::{LANES, Rows};

static QUANTISE: Shader = shader!("dense/quantise", lanes: LANES);
static PRODUCT: Shader = shader!("dense/int8_product", then: ["plain", "gelu", "add"]);

pub(crate) static SHADERS: &[&Shader] = &[&QUANTISE, &PRODUCT];

/// The rows and the columns of the result that one thread of the product computes.
const OWN_ROWS: usize = 8;
const OWN_COLUMNS: usize = 4;

/// GELU is a launch of its own. Inside the unrolled tiles, it would lengthen the compilation of every product.
pub(super) fn forward(dense: Dense, x: &Buffer, weights: &Buffer) -> Result<Buffer> {
    let Dense { rows, inputs, outputs, bias, then } = dense;
    let epilogue = Epilogue { bias: Some(bias), ..Epilogue::NONE };
    let result =
        matmul(dense.dims(), Matrix::new(x, rows, inputs), Matrix::new(weights, outputs, inputs).t(), epilogue)?;
    if let Then::Gelu = then { Unary::Gelu.forward(&result) } else { Ok(result) }
}

pub(super) fn forward_int8(dense: Dense, x: &Buffer, weights: &Int8Weights, result: &Buffer) -> Result<()> {
    let Dense { rows, inputs, outputs, bias, then } = dense;
    let gpu = x.gpu();
    let words = words_in_row(inputs);
    let levels = gpu.alloc(rows * words)?;
    let grids = gpu.alloc(2 * rows)?;
    let quantise = (gpu.launch(&QUANTISE))
        .buffer("x", x)
        .buffer("levels", &levels)
        .buffer("grids", &grids)
        .size("inputs", inputs)
        .float("levels_in_range", LEVELS_IN_RANGE)
        .shape(&[rows, inputs]);
    Rows::new(gpu, rows, words).run(quantise)?;

    (gpu.launch(&PRODUCT))
        .option("then", then.name())
        .buffer("levels", &levels)
        .buffer("grids", &grids)
        .buffer("weights", &weights.words)
        .buffer("steps", &weights.steps)
        .buffer("level_sums", &weights.level_sums)
        .buffer("bias", bias)
        .buffer("addend", then.addend())
        .buffer("result", result)
        .size("rows", rows)
        .size("words", words)
        .size("outputs", outputs)
        .shape(&dense.dims().shape())
        .flops(dense.dims().flops())
        .threads(rows.div_ceil(OWN_ROWS) * outputs.next_multiple_of(PANEL) / OWN_COLUMNS)
}
