//! Cuts a JSON array into the texts of its items, so that it is read one row at a time.
//!
//! `serde_json` could stream them too, but not the `NaN` that Python writes for a missing value.

use std::io::{self, Read};

use crate::data::io::{Bytes, limits};

/// Gives the line that each item starts on, with its text or a problem. It ends after a problem.
pub struct ArrayItems {
    bytes: io::Bytes<Bytes>,
    line: u64,
    /// How many brackets are open.
    depth: usize,
    has_failed: bool,
}

impl ArrayItems {
    pub fn new(text: Bytes) -> Self {
        Self { bytes: text.bytes(), line: 1, depth: 0, has_failed: false }
    }

    /// The next item's bytes. They are empty at the end of the file.
    fn read(&mut self, first_line: &mut u64) -> Result<Vec<u8>, String> {
        let mut item = Vec::new();
        let mut is_in_string = false;
        let mut is_escaped = false;
        while let Some(byte) = self.bytes.next().transpose().map_err(|cause| cause.to_string())? {
            self.line += u64::from(byte == b'\n');
            match (byte, self.depth) {
                _ if is_in_string => {}
                (b' ' | b'\t' | b'\r' | b'\n', 0 | 1) => continue,
                (b'[', 0) | (b']' | b',', 1) => {
                    self.depth = usize::from(byte != b']');
                    if item.is_empty() {
                        continue;
                    }
                    return Ok(item);
                }
                (_, 0) => return Err("text follows the JSON array; remove it".into()),
                (b'[' | b'{', _) => self.depth += 1,
                (b']' | b'}', 2..) => self.depth -= 1,
                _ => {}
            }
            is_in_string ^= byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            if item.is_empty() {
                *first_line = self.line;
            } else if item.len() >= limits::ROW_BYTES {
                return Err(format!("this item is over the limit of {} MiB", limits::ROW_BYTES >> 20));
            }
            item.push(byte);
        }
        if self.depth == 0 { Ok(item) } else { Err("the JSON array is cut short; export it again".into()) }
    }
}

impl Iterator for ArrayItems {
    type Item = (u64, Result<String, String>);

    fn next(&mut self) -> Option<Self::Item> {
        let mut line = self.line;
        let item = (!self.has_failed).then(|| self.read(&mut line)).filter(|item| item != &Ok(Vec::new()))?;
        self.has_failed = item.is_err();
        Some((line, item.map(|bytes| String::from_utf8_lossy(&bytes).into())))
    }
}
