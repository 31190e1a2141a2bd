//! What a string means, wherever it was found: a number, a date, a missing value, a name that is spelled in several
//! ways, or text with HTML in it. A new way to write a value goes here, and is tried in [`Cell::read`].

mod cell;
mod date;
pub mod markup;
mod names;
mod number;

pub use cell::{Cell, Convention, Reading, escape_cell, is_absent, is_any, quote, unescape_cell};
pub use names::{NameIndex, Spellings, fold, list, suggest};
pub use number::{is_currency, unambiguous};
