//! From examples to what a model consumes: scaled columns, vocabularies, sparse rows and batches. Nothing here reads
//! a file.

mod batches;
mod calendar;
mod export;
mod scaling;
mod sparse;
mod spectra;
mod spellings;
mod tokens;
mod vocabulary;
mod words;

pub use batches::{Batch, BatchSize, Sampler, Share};
pub(crate) use scaling::ColumnUse;
pub use scaling::Scaling;
pub use sparse::{Entry, SparseRows};
pub(super) use spectra::FEWEST_POINTS;
pub(crate) use spectra::{Snv, SpectrumFilter, axis_of, find_spectra};
pub use tokens::{TokenSettings, Tokens};
pub use vocabulary::{Terms, Vocabulary};
pub use words::for_each_word;
