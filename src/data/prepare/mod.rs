//! From examples to what a model consumes: scaled columns, vocabularies, sparse rows and batches. Nothing here reads
//! a file.

mod batches;
mod scaling;
mod sparse;
mod vocabulary;
mod words;

pub use batches::{Batch, BatchSize, Sampler, Share};
pub use scaling::Scaling;
pub use sparse::{Entry, SparseRows};
pub use vocabulary::{Terms, Vocabulary};
pub use words::for_each_word;
