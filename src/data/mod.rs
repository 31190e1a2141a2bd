//! Turns files, folders and values in memory into examples. Nothing here needs a device.
//!
//! [`load`] reads a whole file or folder for training and works out its [`Schema`]. A [`Reader`] streams another
//! against that schema. Both take data in memory too, from [`Source::table`], [`Source::images`] and
//! [`Source::labels`]. `docs/data.md` describes the formats and the column kinds.
//!
//! ```
//! use scant::data::{Labels, ReadOptions, Source, load};
//!
//! let file = Source::memory("plots.csv", "rain;yield\n0,5;2\n1,5;3,5\n2,5;\n4;6\n".as_bytes());
//! let data = load(&file, &ReadOptions { target: Some("yield".into()), ..Default::default() })?;
//! assert_eq!(data.labels, Labels::Values(vec![Some(2.0), Some(3.5), None, Some(6.0)]));
//! # Ok::<(), scant::Error>(())
//! ```

// The folders, in order. Each imports only from those before it.
//
// io/       where bytes come from: paths, pipes, memory, gzip and text encodings
// strings/  what a string means: a number, a date, a missing value, a name
// dataset/  the result of reading: `Dataset`, with its examples, labels and schema
// formats/  one reader for each file format; `formats/detect.rs` registers them
// columns/  the kind of each column of a table, its encoding, and which columns to leave out
// labels/   where labels come from, and whether they are classes or numbers
// space/    the rows that an experiment may have
// prepare/  from examples to a model's inputs: scaling, vocabularies, batches
// copies/   which examples are replicates or near-copies of each other
// structure/ what the labels show of the data: groups, time order, and whether codes or mirror images mean anything
// load/     `load` for training and `Reader` for prediction, which put the folders above together
// check/    `check`, which reports what looks wrong in a data set
mod check;
mod columns;
pub(crate) mod copies;
pub(crate) mod dataset;
pub(crate) mod formats;
mod io;
pub(crate) mod labels;
pub(crate) mod load;
mod prepare;
mod space;
mod strings;
mod structure;

pub use check::{ColumnReport, Copies, Findings, Leak, Overlap, check};
pub use dataset::{Dataset, Examples, ImageSize, KeepLabels, Labels, Resolution, Schema, Task};
pub use io::{Cells, Source};
pub use load::{Chunk, Progress, ReadOptions, Reader, ReaderOptions, load};
pub use prepare::BatchSize;

#[doc(hidden)]
pub use {
    dataset::{Column, ColumnKind, Images, Input, Purpose, Recordings, Rows, UNKNOWN_CLASS},
    load::{Requirements, load_for_space},
    prepare::Sampler,
    space::Space,
    strings::escape_cell,
};

pub(crate) use check::check_before_training;
pub(crate) use columns::wild_labels;
pub(crate) use copies::{Sets, copies_among};
pub(crate) use dataset::Pick;
pub(crate) use dataset::{Censored, Content, Form, NewCell, Recording, Side, WordRules, excerpt, start_of};
pub(crate) use dataset::{
    Classes, Mixed, Numbers, Tags, TextField, Texts, each_field, mean_and_spread, mean_and_std, target_of,
};
pub(crate) use formats::{TableOutline, json_fields, resampled, without_python_words};
pub(crate) use labels::failures::says_failed;
pub(crate) use labels::{EXACT_ID, FINGERPRINT, Mention, PageFile, PageRow, Placement, exact_prefix};
pub(crate) use load::{Listing, Payload, SLOW_CHUNK_LEN, files_of, for_each_target, load_listing};
pub(crate) use load::{holds_image_files, holds_images, holds_sounds, image_schema};
pub(crate) use prepare::{Batch, ColumnUse, Entry, Scaling, Share, SparseRows};
pub(crate) use prepare::{Snv, SpectrumFilter, axis_of, find_spectra};
pub(crate) use prepare::{Terms, TokenSettings, Tokens, Vocabulary, for_each_word};
pub(crate) use space::{Bounds, Formula, Region, Requirement};
pub(crate) use strings::{
    NO_TAGS, NameIndex, are_one_name, bracketed, delimited, did_you_mean, escape_table_cell, fold, is_odd_spelling,
    join_tags, list, quote, split_tags, suggest as nearest_name, tags_in, typed_number, unambiguous,
};
pub(crate) use strings::{name_patterns, shell_word};
pub(crate) use structure::{SplitKind, Structure, faces_one_way, mirroring_hurts, recolouring_hurts};
