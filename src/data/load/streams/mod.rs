//! Reads images or texts in order, a few at a time, from any format that holds them. Training and prediction share
//! these streams.

mod images;
mod text_column;
mod texts;

pub use images::ImageStream;
pub use text_column::{LABEL, TextColumns, open_table};
pub use texts::TextStream;
