//! Writing ONNX files. A [`Graph`] collects the operations that are applied to its [`Value`]s, so a formula for export
//! reads like the formula that it mirrors. Each layer above has an `export.rs` with its own formulas.

mod graph;
mod messages;
mod value;

pub(crate) use graph::Graph;
pub(crate) use messages::{Attribute, Element, PRODUCER_MARK};
pub(crate) use value::Value;
