//! The catalogue of kernel cases. A case has shapes, seeded inputs, a float64 reference and a FLOP count, and
//! serves the kernel tests, `scant selftest`, `scant bench` and `cargo bench` alike, so one copied binary can check
//! and time a GPU.

mod attention;
mod case;
mod conv;
mod dense;
mod elementwise;
mod first_use;
mod gp;
mod gru;
mod image;
mod linalg;
mod matmul;
mod not_finite;
mod optim;
mod peak;
mod random;
mod rows;
mod signal;
mod text;
mod tiles;

pub(crate) use case::spelled;
pub use case::{Case, Measurement, relative_error};
pub(crate) use first_use::KernelFamily;
pub use matmul::BASELINE;
pub(crate) use peak::peaks;

use std::collections::BTreeSet;

use crate::gpu::{Precision, Variant};
use crate::{Error, Result};

/// Small cases at odd and edge sizes, for every kernel.
pub fn checks() -> Vec<Case> {
    let families = [
        elementwise::checks,
        rows::checks,
        gru::checks,
        image::checks,
        random::checks,
        optim::checks,
        peak::checks,
        matmul::checks,
        conv::checks,
        linalg::checks,
        gp::checks,
        text::checks,
        attention::checks,
        dense::checks,
        signal::checks,
        not_finite::checks,
        tiles::checks,
    ];
    families.into_iter().flat_map(|family| family()).collect()
}

/// Cases of the sizes that training meets.
pub fn benchmarks() -> Vec<Case> {
    let families = [
        matmul::benchmarks,
        conv::benchmarks,
        linalg::benchmarks,
        gp::benchmarks,
        rows::benchmarks,
        gru::benchmarks,
        text::benchmarks,
        attention::benchmarks,
        dense::benchmarks,
        signal::benchmarks,
        optim::benchmarks,
    ];
    families.into_iter().flat_map(|family| family()).collect()
}

/// Those of `cases` that [`Precision::F16`](crate::gpu::Precision::F16) applies to, with operands that it does not round.
pub fn for_f16(cases: Vec<Case>) -> Vec<Case> {
    let multiplies = |case: &Case| ["matmul", "linear", "conv"].iter().any(|family| case.name().starts_with(family));
    cases.into_iter().filter(multiplies).map(Case::fitting_f16).collect()
}

/// Every variant of every built-in shader.
pub fn shader_variants() -> Vec<Variant> {
    crate::kernels::shaders().into_iter().flat_map(|shader| shader.variants()).collect()
}

/// The cases for `precision` whose name contains `filter`.
pub(crate) fn matching(cases: Vec<Case>, filter: Option<&str>, precision: Precision) -> Result<Vec<Case>> {
    let cases = match precision {
        Precision::F32 => cases,
        Precision::F16 => for_f16(cases),
        Precision::Int8 => cases.into_iter().filter(|case| case.name().starts_with(dense::INT8)).collect(),
    };
    let filter = filter.unwrap_or_default();
    let (chosen, others): (Vec<_>, Vec<_>) = cases.into_iter().partition(|case| case.name().contains(filter));
    if chosen.is_empty() {
        let families: BTreeSet<_> = others.iter().filter_map(|case| case.name().split('/').next()).collect();
        let families = Vec::from_iter(families).join(", ");
        return Err(Error::input(format!("no case's name contains {filter:?}; try one of {families}")));
    }
    Ok(chosen)
}
