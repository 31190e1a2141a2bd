//! scant learns from a few labels and much unlabeled data, on any Vulkan, Metal or DX12 GPU.
//!
//! ```
#![doc = include_str!("../examples/in_memory.rs")]
//! ```
//!
//! [`data::load`] reads files instead. `examples/` also shows an objective and a WGSL op of your own.
//!
//! Each module imports only from those before it in this order: [`data`], [`metrics`], [`gpu`], the private
//! `kernels`, [`autograd`], [`nn`], [`objectives`], [`model`], [`train`], [`recipes`], [`cases`], [`report`],
//! [`cli`].

#![warn(missing_docs)]

pub mod autograd;
pub mod cases;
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
pub mod recipes;
pub mod report;
pub mod train;

pub use error::{Error, Result};
pub use key::Key;
