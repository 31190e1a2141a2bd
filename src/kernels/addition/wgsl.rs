//! The launcher of `addition/add_up.wgsl`.

use super::{MAX_TERMS, Placed};
use crate::Result;
use crate::gpu::{Buffer, Shader, shader};
use crate::kernels::{WIDTHS, pack_width};

const COUNTS: [&str; MAX_TERMS] = ["1", "2", "3", "4"];
const NAMES: [[&str; 6]; MAX_TERMS] = [
    ["source0", "scale0", "row0", "start0", "run0", "period0"],
    ["source1", "scale1", "row1", "start1", "run1", "period1"],
    ["source2", "scale2", "row2", "start2", "run2", "period2"],
    ["source3", "scale3", "row3", "start3", "run3", "period3"],
];

static ADD_UP: Shader = shader!("addition/add_up", terms: COUNTS, width: WIDTHS);

pub(crate) static SHADERS: &[&Shader] = &[&ADD_UP];

pub(super) fn add_up(terms: &[Placed], result: &Buffer) -> Result<()> {
    let sizes = Vec::from_iter(terms.iter().flat_map(|term| [term.row, term.start, term.run, term.period]));
    let (width, width_name) = pack_width(&sizes);
    let mut launch = result.gpu().launch(&ADD_UP).option("terms", COUNTS[terms.len() - 1]).option("width", width_name);
    for (term, [source, scale, row, start, run, period]) in terms.iter().zip(NAMES) {
        launch = launch
            .buffer(source, &term.source)
            .float(scale, term.scale)
            .size(row, term.row / width)
            .size(start, term.start / width)
            .size(run, term.run / width)
            .size(period, term.period / width);
    }
    launch.buffer("result", result).threads(result.len() / width)
}
