//! scant learns from a few labels and much unlabeled data, on any Vulkan, Metal or DX12 GPU.
//!
//! ```
//! use scant::data::{ReadOptions, Source, load};
//! use scant::recipes::{Method, Options, train};
//!
//! // Every third row is labeled.
//! let rows = (0..90).map(|i| if i % 3 == 0 { format!("{i}.5,{}\n", i * i) } else { format!("{i}.5,\n") });
//! let file = Source::memory("squares.csv", format!("x,y\n{}", rows.collect::<String>()).into_bytes());
//! let data = load(&file, &ReadOptions { target: Some("y".into()), ..Default::default() })?;
//!
//! let gpu = scant::gpu::Gpu::new()?;
//! let mut options = Options::default();
//! (options.method, options.steps) = (Method::Ssdkl, Some(20));
//! let trained = train(&gpu, &data, &options, &mut |_| Ok(()))?;
//! let predictions = trained.model.predictor(&gpu)?.predict(&data.examples)?;
//! assert_eq!(predictions.len(), 90);
//! # Ok::<(), scant::Error>(())
//! ```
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
