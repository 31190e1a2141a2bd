//! Collects decoded images: in memory while they are few, and otherwise in a temporary file.

use std::env;
use std::io::{self, Read, Seek, Write};
use std::sync::Arc;

use memmap2::Mmap;
use tempfile::{SpooledData, SpooledTempFile};

use crate::data::dataset::{ImageSize, Images, Pixels};
use crate::data::formats::Picture;
use crate::data::io::limits;
use crate::{Error, Result};

/// Collects pictures of one resolution. The file is written in the ordinary way and mapped only when it is complete,
/// because writing through a map would turn a full disk into a fatal signal rather than an error.
pub struct ImageStore {
    size: ImageSize,
    /// Whether the store may change from grey to RGB when it meets the first picture with colour.
    may_add_colour: bool,
    file: SpooledTempFile,
}

impl ImageStore {
    pub fn new(size: ImageSize, may_add_colour: bool) -> Self {
        let may_add_colour = may_add_colour && size.channels == 1;
        Self { size, may_add_colour, file: SpooledTempFile::new(limits::UNMAPPED_BYTES) }
    }

    pub fn extend<'a>(&mut self, pictures: impl Iterator<Item = &'a Picture> + Clone) -> Result<()> {
        if self.may_add_colour && pictures.clone().any(|picture| picture.size.channels == 3) {
            self.add_colour().map_err(failed)?;
        }
        let mut pixels = Vec::new();
        pictures.for_each(|picture| picture.append_to(&mut pixels, self.size.channels));
        self.file.write_all(&pixels).map_err(failed)
    }

    /// Rewrites the grey pictures stored so far as RGB.
    fn add_colour(&mut self) -> io::Result<()> {
        let mut grey = std::mem::replace(self, Self::new(ImageSize { channels: 3, ..self.size }, false)).file;
        grey.rewind()?;
        let mut block = Vec::new();
        while (&mut grey).take(1 << 20).read_to_end(&mut block)? > 0 {
            self.file.write_all(&block.drain(..).flat_map(|grey| [grey; 3]).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Images> {
        let pixels = match self.file.into_inner() {
            SpooledData::InMemory(bytes) => bytes.into_inner().into(),
            // SAFETY: the file has no name and this is its only handle, so nothing can change it while it is mapped.
            SpooledData::OnDisk(file) => Pixels(Arc::new(unsafe { Mmap::map(&file) }.map_err(failed)?)),
        };
        Ok(Images { size: self.size, pixels })
    }
}

fn failed(cause: io::Error) -> Error {
    let variable = if cfg!(windows) { "TMP" } else { "TMPDIR" };
    Error::write(&env::temp_dir(), format!("{} (decoded images are kept there; {variable} moves them)", cause.kind()))
}
