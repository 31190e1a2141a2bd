//! scant learns from a few labels and much unlabeled data, on any Vulkan, Metal or DX12 GPU, or on the CPU.
//!
//! ```
#![doc = include_str!("../examples/in_memory.rs")]
//! ```
//!
//! [`data::load`] reads files instead. `examples/` also shows an objective and a WGSL op of your own.
//!
//! | For | See |
//! |---|---|
//! | Reading, training and predicting | [`data`], [`recipes`], [`model`], [`metrics`], [`gpu::Gpu`] |
//! | A program that serves users: any thread, run folders and reports | [`runtime`], [`run`] |
//! | An objective, a network or a training stage of your own | [`objectives`], [`nn`], [`train`] |
//! | An op of your own | [`autograd`], [`gpu`] |
//! | Profiles and learning curves | [`report`] |
//!
//! What is documented here keeps working in later releases. Those may add fields to structs of options, so fill them
//! with `..Default::default()`. Hidden items serve the binary and the tests, and may change.

#![warn(missing_docs)]

mod algorithms;
pub mod autograd;
#[doc(hidden)]
pub mod cases;
#[doc(hidden)]
pub mod cli;
pub mod data;
mod error;
mod files;
pub mod gpu;
mod kernels;
mod key;
pub mod metrics;
pub mod model;
pub mod nn;
pub mod objectives;
mod profile;
pub mod recipes;
pub mod report;
pub mod run;
pub mod runtime;
pub mod train;

pub use error::{Error, Result};
pub use key::Key;
