//! Images of one size, in memory.

use super::field::{Content, Field, gather, hash};
use super::{ImageSize, Input, Pixels, Resolution};
use crate::{Error, Result};

/// Images of one size.
#[derive(Clone, Debug, Default)]
pub struct Images {
    /// The shape of each image.
    pub size: ImageSize,
    /// All pixels, in NHWC order.
    pub pixels: Pixels,
}

impl Images {
    /// How many images of this size `pixels` holds. An impossible size or a partial image is refused.
    pub(in crate::data) fn count_in(pixels: &[u8], size: ImageSize) -> Result<usize> {
        Resolution::of(size).check().map_err(Error::Input)?;
        if !(1..=4).contains(&size.channels) || !pixels.len().is_multiple_of(size.bytes()) {
            return Err(Error::input(format!("{} bytes are no images of {size}, with 1 to 4 channels", pixels.len())));
        }
        Ok(pixels.len() / size.bytes())
    }

    /// The number of images.
    pub fn len(&self) -> usize {
        self.pixels.len().checked_div(self.size.bytes()).unwrap_or(0)
    }

    /// Whether there are no images.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The fingerprint that image `i` would have in RGB, if it is grey.
    pub(crate) fn fingerprint_in_rgb(&self, i: usize) -> u64 {
        let copies = if self.size.channels == 1 { 3 } else { 1 };
        hash(self.image(i).iter().flat_map(|&value| std::iter::repeat_n(value, copies)))
    }

    /// The pixels of image `i`.
    pub fn image(&self, i: usize) -> &[u8] {
        &self.pixels[i * self.size.bytes()..][..self.size.bytes()]
    }
}

impl Field for Images {
    fn kind(&self) -> &'static str {
        "images"
    }

    fn describe(&self) -> String {
        format!("images of {}", self.size)
    }

    fn count(&self) -> usize {
        self.len()
    }

    fn input(&self) -> Input {
        Input::Images(self.size)
    }

    fn blanks(&self, input: &Input, count: usize) -> Option<Self> {
        let &Input::Images(size) = input else { return None };
        Some(Self { size, pixels: Vec::from_iter((0..count).flat_map(|_| vec![0; size.bytes()])).into() })
    }

    fn select(&self, examples: &[usize]) -> Self {
        Self { size: self.size, pixels: gather(&self.pixels, self.size.bytes(), examples).into() }
    }

    fn joined(&self, parts: &[&Self]) -> Option<Self> {
        let pixels = Vec::from_iter(parts.iter().map(|part| &*part.pixels)).concat().into();
        parts.iter().all(|part| part.size == self.size).then_some(Self { size: self.size, pixels })
    }

    fn fingerprint(&self, i: usize) -> u64 {
        hash(self.image(i).iter().copied())
    }

    fn content<'a>(&'a self, _: &'a Input, i: usize) -> Content<'a> {
        Content::Picture(self.size, self.image(i).into())
    }
}
