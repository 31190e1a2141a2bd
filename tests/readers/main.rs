//! The file readers, through `scant::data`.

mod arrays;
mod columns;
mod formats;
mod labels;
mod properties;
mod spellings;
mod streaming;
mod support;
