//! Collects decoded images of one resolution.

use crate::Result;
use crate::data::dataset::{ImageSize, Images, Pixels};
use crate::data::formats::Picture;
use crate::data::io::Spool;

pub struct ImageStore {
    size: ImageSize,
    /// Whether the store may change from grey to RGB when it meets the first picture with colour.
    may_add_colour: bool,
    pixels: Spool<u8>,
}

impl ImageStore {
    pub fn new(size: ImageSize, may_add_colour: bool) -> Self {
        Self { size, may_add_colour: may_add_colour && size.channels == 1, pixels: Spool::new() }
    }

    pub fn extend<'a>(&mut self, pictures: impl Iterator<Item = &'a Picture> + Clone) -> Result<()> {
        if self.may_add_colour && pictures.clone().any(|picture| picture.size.channels == 3) {
            self.add_colour()?;
        }
        let mut pixels = Vec::new();
        pictures.for_each(|picture| picture.append_to(&mut pixels, self.size.channels));
        self.pixels.extend(&pixels)
    }

    /// Rewrites the grey pictures stored so far as RGB.
    fn add_colour(&mut self) -> Result<()> {
        let grey = std::mem::replace(self, Self::new(ImageSize { channels: 3, ..self.size }, false)).pixels.finish()?;
        let in_rgb = |block: &[u8]| Vec::from_iter(block.iter().flat_map(|&grey| [grey; 3]));
        grey.chunks(1 << 20).try_for_each(|block| self.pixels.extend(&in_rgb(block)))
    }

    pub fn finish(self) -> Result<Images> {
        Ok(Images { size: self.size, pixels: Pixels(self.pixels.finish()?) })
    }
}
