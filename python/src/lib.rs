//! `scant._native`: what the Python package calls. It only converts values; `python/scant` has the estimators.
//!
//! `python/scant/_native.pyi` gives the Python types of all that is here. Options and records cross as JSON.

mod answers;
mod calls;
mod data;
mod device;
mod model;
mod source;
mod wording;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    scant::notices::set_front_end(std::sync::Arc::new(wording::PythonWords));
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<answers::Answers>()?;
    module.add_class::<data::Data>()?;
    module.add_class::<device::Device>()?;
    module.add_class::<model::Model>()?;
    module.add_class::<source::Source>()
}
