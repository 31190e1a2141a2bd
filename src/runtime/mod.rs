//! What every front end calls: the command line, and any server or binding to another language.
//!
//! A [`Runtime`] owns the devices on a thread of its own, and any thread can use it. The default device, the cache
//! folder and the warnings about a result are decided here or further down, so that all front ends behave alike. A new
//! front end goes in a folder beside `cli/`, and holds only its own parsing and output.
//!
//! ```
//! use scant::data::{Dataset, Examples};
//! use scant::runtime::Runtime;
//!
//! let rows = Examples::rows((0..40).map(|i| [f64::from(i)]))?;
//! let data = Dataset::regression(rows, (0..40).map(|i| (i % 2 == 0).then_some(f64::from(i).sqrt())))?;
//! let runtime = Runtime::open(Default::default())?;
//! let run = runtime.train(&data, &Default::default(), |_| Ok(()))?;
//! assert!(run.held_out().is_some_and(|score| score.beats_baseline()));
//! assert_eq!(runtime.predict(run.model(), &data.examples)?.len(), 40);
//! assert!(runtime.report(&run, Some(&data), None)?.contains("<svg"));
//! # Ok::<(), scant::Error>(())
//! ```

mod batching;
mod demand;
mod demo;
mod devices;
mod embedding;
mod estimating;
mod explaining;
mod exporting;
mod handle;
mod read_ahead;
mod tasks;
mod verdict;

pub(crate) use batching::Batcher;
pub(crate) use demand::Demand;
pub(crate) use demo::{Demo, DemoKind};
pub(crate) use embedding::Embedder;
pub(crate) use exporting::require_onnx_name;
pub use handle::Runtime;
pub(crate) use handle::limit_threads;
pub(crate) use read_ahead::read_ahead;
pub(crate) use verdict::{Verdict, usual_cache};
