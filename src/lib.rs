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
//! | Hearing notes and warnings | [`notices`] |
//! | An objective of your own | [`objectives`], [`nn`] |
//! | An op of your own | [`autograd`], [`gpu`] |

//!
//! What is documented here keeps working in later releases. Hidden items serve the binary, the Python package and the tests,
//! and may change.
//!
//! Later releases may add fields to structs of options, so start from the default and set the fields that you need.
//! That works for all of them. `..Default::default()` works only for those that are not marked `non_exhaustive`.
//!
//! ```
//! use scant::{data::ReadOptions, gpu::GpuOptions, recipes::Options};
//!
//! let mut training = Options::default();
//! training.seed = 7;
//! let mut device = GpuOptions::default();
//! device.device = Some("cpu".into());
//! let reading = ReadOptions { target: Some("yield".into()), ..Default::default() };
//! assert_eq!((training.steps, device.threads, reading.id), (None, None, None));
//! ```

#![warn(missing_docs)]

mod algorithms;
#[doc(hidden)]
pub mod answers;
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
mod labeling;
pub mod metrics;
mod migrations;
pub mod model;
pub mod nn;
pub mod notices;
pub mod objectives;
mod onnx;
mod ordering;
mod parallel;
mod profile;
pub mod recipes;
#[doc(hidden)]
pub mod report;
pub mod run;
pub mod runtime;
mod server;
mod settings;
pub mod train;

pub use error::{Error, Result};
pub use key::Key;
