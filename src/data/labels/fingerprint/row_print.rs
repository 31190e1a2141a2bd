//! The fingerprint of a row, and its text.

use std::fmt;

use super::digits::{Digits, push_digits};

const LETTER: char = 'r';
pub const COLUMNS_DIGITS: u32 = 8;
pub const CONTENT_DIGITS: u32 = 10;
pub const TAG_DIGITS: u32 = 2;
pub const CELL_DIGITS: u32 = 6;
pub const MOST_KEYS: usize = 5;

/// One cell of a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tagged {
    /// The end of the hash of its column's name.
    pub tag: u64,
    pub cell: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RowPrint {
    /// The XOR of the hashes of the names of the columns that went into `content`.
    pub columns: u64,
    /// A hash of the row's cells in those columns. Their order does not count.
    pub content: u64,
    /// The cell that named the row, such as its id or a counter. It is no part of the content, as rows get renumbered.
    pub name: Option<Tagged>,
    /// The coarse hashes of the most telling cells. They find the row after its columns have changed.
    pub keys: Vec<Tagged>,
    /// Whether no other row had this content.
    pub is_unique: bool,
    /// Whether only its copies had these keys.
    pub has_telling_keys: bool,
    /// Whether a cell of it may be rounded by another program.
    pub is_fragile: bool,
    /// Whether the user gave the name's column to `--id`.
    pub has_id: bool,
}

impl RowPrint {
    pub fn parse(text: &str) -> Option<Self> {
        let mut digits = Digits::after(LETTER, text)?;
        let flags = digits.take(1)?;
        let [has_name, is_unique, has_telling_keys, is_fragile, has_id] =
            std::array::from_fn(|bit| flags >> bit & 1 == 1);
        let key_count = digits.take(1).filter(|&count| count <= MOST_KEYS as u64)?;
        let columns = digits.take(COLUMNS_DIGITS)?;
        let content = digits.take(CONTENT_DIGITS)?;
        let mut tagged = || Some(Tagged { tag: digits.take(TAG_DIGITS)?, cell: digits.take(CELL_DIGITS)? });
        let name = if has_name { Some(tagged()?) } else { None };
        let keys = (0..key_count).map(|_| tagged()).collect::<Option<_>>()?;
        digits.is_empty().then_some(Self {
            columns,
            content,
            name,
            keys,
            is_unique,
            has_telling_keys,
            is_fragile,
            has_id,
        })
    }

    /// What the fingerprints from one reading of a table have in common.
    pub fn layout(&self) -> (u64, Option<u64>, Vec<u64>) {
        (self.columns, self.name.map(|name| name.tag), self.keys.iter().map(|key| key.tag).collect())
    }
}

impl fmt::Display for RowPrint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flags = [self.name.is_some(), self.is_unique, self.has_telling_keys, self.is_fragile, self.has_id];
        let mut text = String::from(LETTER);
        push_digits(&mut text, flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u64::from(flag)), 1);
        push_digits(&mut text, self.keys.len() as u64, 1);
        push_digits(&mut text, self.columns, COLUMNS_DIGITS);
        push_digits(&mut text, self.content, CONTENT_DIGITS);
        for Tagged { tag, cell } in self.name.iter().chain(&self.keys) {
            push_digits(&mut text, *tag, TAG_DIGITS);
            push_digits(&mut text, *cell, CELL_DIGITS);
        }
        f.write_str(&text)
    }
}
