//! A source's bytes as text.

use std::io::BufReader;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Bytes, Source};
use crate::Result;

/// A source read as text.
#[derive(Clone)]
pub struct Text {
    pub source: Source,
    encoding: &'static Encoding,
}

impl Text {
    pub fn new(source: &Source) -> Result<Self> {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        let mut bytes = source.open()?;
        // The detector skips ASCII quickly but is slow from the first other byte on; 1 MiB of that is plenty.
        let mut blocks_left = 16;
        while blocks_left > 0 {
            let block = source.head(&mut bytes, 1 << 16)?;
            let past_ascii = detector.feed(&block, block.is_empty());
            blocks_left = if block.is_empty() { 0 } else { blocks_left - u32::from(past_ascii) };
        }
        Ok(Self { source: source.clone(), encoding: detector.guess(None, Utf8Detection::Allow) })
    }

    /// The text from the start, as UTF-8.
    pub fn open(&self) -> Result<Bytes> {
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(Some(self.encoding)).bom_override(true).strip_bom(true);
        Ok(Box::new(BufReader::with_capacity(1 << 16, decoder.build(self.source.open()?))))
    }
}

/// Whether decoded bytes have more control codes than any text.
pub fn is_binary(text: &[u8]) -> bool {
    text.iter().filter(|&&byte| byte < b'\t').count() > 2 + text.len() / 100
}
