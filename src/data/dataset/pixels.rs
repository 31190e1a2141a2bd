//! The pixels of a data set's images, which may lie in memory or in a mapped file.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::data::io::Shared;

/// The bytes of images. They may be mapped from a file, and so be more than memory holds. Clones share them.
#[derive(Clone)]
pub struct Pixels(pub(in crate::data) Shared<u8>);

impl Deref for Pixels {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl From<Vec<u8>> for Pixels {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Arc::new(bytes))
    }
}

impl fmt::Debug for Pixels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pixels({} bytes)", self.len())
    }
}

impl Default for Pixels {
    fn default() -> Self {
        Vec::new().into()
    }
}
