//! What a string means, wherever it was found: a number, a date, a missing value, a name that is spelled in several
//! ways, or text with HTML in it. A new way to write a value goes here, and is tried in [`Notation::read`].

mod cell;
mod date;
pub mod duration;
mod escape;
mod lists;
pub mod markup;
mod names;
mod notation;
mod number;
mod patterns;
mod qualified;
mod quoting;
mod reading;
mod units;

pub use cell::{Cell, UNCOMPUTED, is_absent, is_any, trim};
pub use escape::{delimited, escape_cell, escape_table_cell, unescape_cell};
pub use lists::{NO_TAGS, bracketed, join_tags, split_tags, tags_in};
pub use names::{NameIndex, Spellings, are_one_name, did_you_mean, fold, have_decimal_twins, suggest};
pub use notation::Notation;
pub use number::{is_currency, is_odd_spelling, typed_number, unambiguous};
pub use patterns::name_patterns;
pub use qualified::Qualifier;
pub use quoting::{list, quote, shell_word};
pub use reading::{Convention, Reading};
pub use units::{is_same_unit, looks_like_unit, without_brackets};
