//! The file readers, through `scant::data`.

mod arrays;
mod columns;
mod deep_images;
mod exports;
mod folders;
mod formats;
mod images;
mod label_exports;
mod labels;
mod layouts;
mod measurements;
mod memory;
mod pictures;
mod properties;
mod spellings;
mod streaming;
mod support;
mod texts;
mod unreadable;
