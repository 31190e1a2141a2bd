//! The launcher of `sparse/product.wgsl`.

use super::Sparse;
use crate::Result;
use crate::gpu::{Buffer, Shader, TileFamily, shader};
use crate::kernels::{WIDTHS, pack_width};

static PRODUCT: Shader = shader!("sparse/product", width: WIDTHS, span: ["4", "1"]);

pub(crate) static SHADERS: &[&Shader] = &[&PRODUCT];

pub(super) fn times(sparse: &Sparse, dense: &Buffer, len: usize, result: &Buffer) -> Result<()> {
    let (width, width_name) = pack_width(&[len]);
    // Loads are dear on a software driver; a GPU wants neighbouring threads to read neighbouring values.
    let is_shared = match dense.gpu().family() {
        TileFamily::Register => (len / width).is_multiple_of(4),
        TileFamily::Workgroup => false,
    };
    let (span, span_name) = if is_shared { (4, "4") } else { (1, "1") };
    (dense.gpu().launch(&PRODUCT))
        .option("width", width_name)
        .option("span", span_name)
        .buffer("starts", &sparse.starts)
        .buffer("entries", &sparse.entries)
        .buffer("dense", dense)
        .buffer("result", result)
        .size("len", len / width)
        .flops(sparse.entries.len() * len)
        .threads(result.len() / width / span)
}
