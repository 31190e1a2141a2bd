//! A model of a table as an ONNX file, which gives what `predict` does. Each file mirrors a part of prediction, and
//! each head exports itself.

mod blend;
mod classes;
mod columns;
mod exported;
mod numbers;
mod rows;
mod tags;

pub(crate) use rows::Export;
