//! Guesses a source's text encoding, and decodes it to UTF-8.

use std::io::{BufRead, BufReader, Read};
use std::iter;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::fence::{InsideFence, is_fenced};
use super::{Bytes, Source, limits};
use crate::Result;

/// A source together with the encoding that was guessed for it.
#[derive(Clone)]
pub struct DecodedText {
    pub source: Source,
    encoding: &'static Encoding,
    /// Whether only the lines inside a Markdown code block count.
    pub is_fenced: bool,
}

impl DecodedText {
    pub fn new(source: &Source) -> Result<Self> {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        let mut bytes = source.open()?;
        // The detector passes over ASCII quickly, but is slow after the first non-ASCII byte. So it gets only 16 more
        // blocks, or 1 MiB, which is plenty for a guess.
        let mut blocks_left = 16;
        while blocks_left > 0 {
            let block = source.head(&mut bytes, 1 << 16)?;
            let past_ascii = detector.feed(&block, block.is_empty());
            blocks_left = if block.is_empty() { 0 } else { blocks_left - u32::from(past_ascii) };
        }
        Ok(Self { source: source.clone(), encoding: detector.guess(None, Utf8Detection::Allow), is_fenced: false })
    }

    /// The first 4 KiB of a source's text. It spares the guess, so only ASCII in it is sure to be right.
    pub fn quick_start(source: &Source) -> Result<Vec<u8>> {
        let text = Self { source: source.clone(), encoding: encoding_rs::UTF_8, is_fenced: false }.unfenced()?;
        source.head(text.open()?, 4096)
    }

    /// If the text is a Markdown code block, the text inside it.
    pub fn unfenced(self) -> Result<Self> {
        let start = self.source.head(self.open()?, 4096)?;
        Ok(Self { is_fenced: is_fenced(&String::from_utf8_lossy(&start)), ..self })
    }

    /// The text from the start, as UTF-8.
    pub fn open(&self) -> Result<Bytes> {
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(Some(self.encoding)).bom_override(true).strip_bom(true);
        let text = Box::new(BufReader::with_capacity(1 << 16, decoder.build(self.source.open()?)));
        Ok(if self.is_fenced { Box::new(BufReader::new(InsideFence::new(text))) } else { text })
    }

    /// Each line that is not blank, with its number. `item` names what a line should hold, for the error at a long
    /// line.
    pub fn lines(&self, item: &'static str) -> Result<impl Iterator<Item = Result<(u64, String)>> + use<>> {
        const LIMIT: usize = limits::ROW_BYTES;
        let source = self.source.clone();
        let mut text = self.open()?;
        let mut line = 0;
        Ok(iter::from_fn(move || {
            loop {
                line += 1;
                let mut content = String::new();
                let problem = match (&mut text).take(LIMIT as u64 + 1).read_line(&mut content) {
                    Ok(0) => return None,
                    Ok(..=LIMIT) if content.trim().is_empty() => continue,
                    Ok(..=LIMIT) => return Some(Ok((line, content))),
                    Ok(_) => format!("it is over the limit of {} MiB; write one {item} per line", LIMIT >> 20),
                    Err(cause) => cause.to_string(),
                };
                return Some(Err(source.error_in_line(line, problem)));
            }
        }))
    }
}

/// Whether decoded bytes hold too many control codes to be text. A few are tolerated.
pub fn is_binary(text: &[u8]) -> bool {
    text.iter().filter(|&&byte| byte < b'\t').count() > 2 + text.len() / 100
}
