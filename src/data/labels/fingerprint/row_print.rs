//! The fingerprint of a row, and its text.

use std::fmt;

use super::digits::{Digits, push_digits};

const LETTER: char = 'r';
const FLAG_DIGITS: u32 = 2;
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
    /// The coarse hashes of the cells of the most varied columns. They find the row after its columns have changed.
    pub keys: Vec<Tagged>,
    /// Where the name is a counter: a hash of the name and the content of the table's last row. While that row has
    /// both, the rows have not been renumbered.
    pub anchor: Option<u64>,
    /// Whether no other row had this content.
    pub is_unique: bool,
    /// Whether only the row's copies had these keys.
    pub has_telling_keys: bool,
    /// Whether the keys would still identify the row without any one of them. In a factorial experiment they would not.
    pub has_spare_key: bool,
    /// Whether a cell of the row may be rounded by another program.
    pub is_fragile: bool,
    /// Whether the user chose the name's column with the setting `id`.
    pub has_id: bool,
}

impl RowPrint {
    pub fn parse(text: &str) -> Option<Self> {
        let mut digits = Digits::after(LETTER, text)?;
        let flags = digits.take(FLAG_DIGITS)?;
        let [has_name, has_anchor, is_unique, has_telling_keys, has_spare_key, is_fragile, has_id] =
            std::array::from_fn(|bit| flags >> bit & 1 == 1);
        let key_count = digits.take(1).filter(|&count| count <= MOST_KEYS as u64)?;
        let columns = digits.take(COLUMNS_DIGITS)?;
        let content = digits.take(CONTENT_DIGITS)?;
        let anchor = if has_anchor { Some(digits.take(CELL_DIGITS)?) } else { None };
        let mut tagged = || Some(Tagged { tag: digits.take(TAG_DIGITS)?, cell: digits.take(CELL_DIGITS)? });
        let name = if has_name { Some(tagged()?) } else { None };
        let keys = (0..key_count).map(|_| tagged()).collect::<Option<_>>()?;
        digits.is_empty().then_some(Self {
            columns,
            content,
            anchor,
            has_spare_key,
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
        let Self { name, anchor, is_unique, has_telling_keys, has_spare_key, is_fragile, has_id, .. } = *self;
        let flags = [name.is_some(), anchor.is_some(), is_unique, has_telling_keys, has_spare_key, is_fragile, has_id];
        let mut text = String::from(LETTER);
        push_digits(&mut text, flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u64::from(flag)), FLAG_DIGITS);
        push_digits(&mut text, self.keys.len() as u64, 1);
        push_digits(&mut text, self.columns, COLUMNS_DIGITS);
        push_digits(&mut text, self.content, CONTENT_DIGITS);
        anchor.into_iter().for_each(|anchor| push_digits(&mut text, anchor, CELL_DIGITS));
        for Tagged { tag, cell } in self.name.iter().chain(&self.keys) {
            push_digits(&mut text, *tag, TAG_DIGITS);
            push_digits(&mut text, *cell, CELL_DIGITS);
        }
        f.write_str(&text)
    }
}
