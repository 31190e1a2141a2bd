//! What is known of an image before its pixels are decoded.

use image::metadata::Orientation;

use crate::data::dataset::Resolution;
use crate::data::formats::Flaw;
use crate::data::io::limits;

#[derive(Clone, Copy)]
pub struct Header {
    /// The size before the image is turned upright.
    pub resolution: Resolution,
    pub orientation: Orientation,
    pub decoded_bytes: u64,
    /// Whether its values are anything other than bytes from 0 to 255.
    pub is_deep: bool,
}

impl Header {
    /// Swaps the width and the height if the image is stored on its side.
    pub fn turn(&self, Resolution { width, height }: Resolution) -> Resolution {
        use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
        let is_sideways = matches!(self.orientation, Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH);
        if is_sideways { Resolution { width: height, height: width } } else { Resolution { width, height } }
    }

    /// The most memory that decoding a file of `len` bytes takes. At worst a decoder holds two copies of the file, its
    /// output, and twice its output again for the coefficients of a progressive JPEG.
    pub fn memory(&self, len: u64) -> u64 {
        2 * len + 3 * self.decoded_bytes
    }
}

/// Refuses a size with no pixels, or with more than the limits allow.
pub fn checked_resolution((width, height): (u32, u32)) -> Result<Resolution, Flaw> {
    if width == 0 || height == 0 {
        Err(Flaw::Damaged)
    } else if width.max(height) > limits::FILE_SIDE || u64::from(width) * u64::from(height) > limits::FILE_PIXELS {
        Err(Flaw::TooManyPixels)
    } else {
        Ok(Resolution { width: width as usize, height: height as usize })
    }
}
