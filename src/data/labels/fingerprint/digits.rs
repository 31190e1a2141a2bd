//! Hashes, written as digits in base 32.

const BITS_PER_DIGIT: u32 = 5;

pub fn hash(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes)
}

/// A hash of two hashes, which depends on their order.
pub fn combine(first: u64, second: u64) -> u64 {
    hash([first.to_le_bytes(), second.to_le_bytes()].as_flattened())
}

/// As much of a value as fits into this number of `digits`.
pub fn shorten(value: u64, digits: u32) -> u64 {
    value & ((1 << (BITS_PER_DIGIT * digits)) - 1)
}

pub fn push_digits(text: &mut String, value: u64, digits: u32) {
    let digit = |place: u32| char::from_digit(shorten(value >> (BITS_PER_DIGIT * place), 1) as u32, 32);
    text.extend((0..digits).rev().filter_map(digit));
}

/// The digits that are still to be read.
pub struct Digits<'a>(&'a str);

impl<'a> Digits<'a> {
    /// The digits of a `text` that starts with this `letter`.
    pub fn after(letter: char, text: &'a str) -> Option<Self> {
        text.strip_prefix(|first: char| first.eq_ignore_ascii_case(&letter)).map(Self)
    }

    /// The value of a text that has exactly this number of `digits`.
    pub fn whole(text: &'a str, digits: u32) -> Option<u64> {
        let mut rest = Self(text);
        rest.take(digits).filter(|_| rest.is_empty())
    }

    pub fn take(&mut self, digits: u32) -> Option<u64> {
        let (first, rest) = self.0.split_at_checked(digits as usize)?;
        self.0 = rest;
        u64::from_str_radix(first, 32).ok()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
