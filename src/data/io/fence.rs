//! Text in a Markdown code block, as chat programs and wikis give a table.

use std::io::{self, BufRead, Cursor, Read};

use super::Bytes;

const FENCE: &str = "```";
/// How many lines of introduction may stand above the block.
const MOST_INTRODUCTION: usize = 3;
/// A long line is passed on in pieces of this size.
const PIECE: u64 = 1 << 16;

/// Whether a file with this `start` is a code block. A table's cells may hold code blocks too, so only lines that read
/// as sentences or headings may come first.
pub fn is_fenced(start: &str) -> bool {
    let is_prose = |line: &&str| !line.contains('"') && (line.ends_with([':', '.', '!']) || line.starts_with('#'));
    let lines = start.lines().map(str::trim).filter(|line| !line.is_empty());
    let first_other = lines.take(MOST_INTRODUCTION + 1).find(|line| !is_prose(line));
    first_other.and_then(|line| line.strip_prefix(FENCE)).is_some_and(|tag| tag.chars().all(char::is_alphanumeric))
}

/// A reader that empties the lines outside the block, so that the lines inside keep their numbers.
pub struct InsideFence {
    text: Bytes,
    piece: Cursor<Vec<u8>>,
    fences: usize,
}

impl InsideFence {
    pub fn new(text: Bytes) -> Self {
        Self { text, piece: Cursor::default(), fences: 0 }
    }
}

impl Read for InsideFence {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        while self.piece.fill_buf()?.is_empty() {
            let mut piece = Vec::new();
            if (&mut self.text).take(PIECE).read_until(b'\n', &mut piece)? == 0 {
                break;
            }
            let is_fence = piece.trim_ascii_start().starts_with(FENCE.as_bytes());
            self.fences += usize::from(is_fence);
            if self.fences > 2 {
                return Err(io::Error::other("there are several Markdown code blocks; keep only the table's"));
            } else if is_fence || self.fences != 1 {
                piece.retain(|&byte| byte == b'\n');
            }
            self.piece = Cursor::new(piece);
        }
        self.piece.read(output)
    }
}
