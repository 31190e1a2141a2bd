//! Files to examples, on the host alone.
//!
//! [`load`] reads a whole file or folder for training and works out its [`Schema`]. A [`Reader`] streams another
//! against that schema. `docs/data.md` describes the formats and the column kinds.
//!
//! ```
//! use scant::data::{Labels, ReadOptions, Source, load};
//!
//! let file = Source::memory("plots.csv", "rain;yield\n0,5;2\n1,5;3,5\n2,5;\n4;6\n".as_bytes());
//! let data = load(&file, &ReadOptions { target: Some("yield".into()), ..Default::default() })?;
//! assert_eq!(data.labels, Labels::Values(vec![Some(2.0), Some(3.5), None, Some(6.0)]));
//! # Ok::<(), scant::Error>(())
//! ```

mod batches;
mod cells;
mod check;
mod dataset;
mod decoded;
mod encode;
mod exact_id;
mod examples;
mod features;
mod folder;
mod ids;
mod idx;
mod images;
mod in_memory;
mod label_files;
mod labels;
mod leaks;
mod limits;
mod load;
mod markup;
mod npy;
mod options;
mod origin;
mod prune;
mod reader;
mod roles;
mod scaling;
mod schema;
mod source;
mod sparse;
mod survey;
mod table;
mod target;
mod texts;
mod vocabulary;
mod words;

pub use batches::{Batch, BatchSize, Sampler, Share};
#[doc(hidden)]
pub use cells::escape_cell;
pub(crate) use cells::{NameIndex, list, suggest as nearest_name};
pub use check::{ColumnReport, Copies, Findings, Leak, Overlap, check};
pub use dataset::Dataset;
pub(crate) use exact_id::{EXACT_ID, exact_prefix};
pub use examples::{Examples, Images, Rows, Texts};
pub use images::{Pixels, Resolution};
pub use labels::{Labels, UNKNOWN_CLASS};
pub use load::load;
pub use options::{KeepLabels, Progress, Purpose, ReadOptions, ReaderOptions, Task};
pub use origin::{Origin, Skipped};
pub use reader::{Chunk, Reader};
pub use scaling::Scaling;
pub(crate) use scaling::mean_and_std;
pub use schema::{Column, ColumnKind, ImageSize, Input, Schema};
pub use source::Source;
pub use sparse::{Entry, SparseRows};
pub use vocabulary::{Terms, Vocabulary};
