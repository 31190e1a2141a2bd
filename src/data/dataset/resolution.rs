//! The size that images are brought to.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::ImageSize;
use crate::data::io::limits;

/// A width and a height in pixels; written `64` or `96x64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resolution {
    /// Columns of pixels.
    pub width: usize,
    /// Rows of pixels.
    pub height: usize,
}

impl Resolution {
    pub(in crate::data) fn of(size: ImageSize) -> Self {
        Self { width: size.width, height: size.height }
    }

    pub(crate) fn with_channels(self, channels: usize) -> ImageSize {
        ImageSize { height: self.height, width: self.width, channels }
    }

    /// Refuses a size with no pixels, or with more than the limit.
    pub(in crate::data) fn check(self) -> Result<Self, String> {
        match self.width.saturating_mul(self.height) {
            1..=limits::IMAGE_PIXELS => Ok(self),
            _ => Err(format!("images cannot be {self}; give a size of 1 to {} pixels", limits::IMAGE_PIXELS)),
        }
    }

    /// Scales down, keeping the aspect ratio, to no more pixels than a square of this side has.
    pub(in crate::data) fn within(self, side: usize) -> Self {
        let most = side.clamp(1, limits::IMAGE_PIXELS.isqrt()).pow(2) as u64;
        let (width, height) = (self.width as u64, self.height as u64);
        let shrunk = |this: u64, other: u64| (most * this / other).isqrt().clamp(1, most) as usize;
        if width * height <= most { self } else { Self { width: shrunk(width, height), height: shrunk(height, width) } }
    }
}

impl fmt::Display for Resolution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

impl FromStr for Resolution {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (width, height) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
        match (width.trim().parse(), height.trim().parse()) {
            (Ok(width), Ok(height)) => Self { width, height }.check(),
            _ => Err("expected a side in pixels, like 64, or a width and a height, like 96x64".into()),
        }
    }
}
