//! Flags that kernels set on the device, so that a step needs no read-back to notice trouble.

use crate::Result;
use crate::gpu::{Buffer, Gpu};
use crate::kernels::optim::NOT_POSITIVE_DEFINITE;

/// What went wrong on the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// A loss, a gradient or a covariance was infinite or NaN.
    NotFinite,
    /// A Cholesky factorisation met a pivot that was not positive.
    NotPositiveDefinite,
}

impl Fault {
    pub(crate) fn from_flags(flags: u32) -> Option<Self> {
        match flags {
            0 => None,
            _ if flags & NOT_POSITIVE_DEFINITE != 0 => Some(Self::NotPositiveDefinite),
            _ => Some(Self::NotFinite),
        }
    }
}

/// One word of flags on the device.
#[derive(Clone, Debug)]
pub struct Faults(pub(crate) Buffer);

impl Faults {
    /// Flags with nothing set.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        gpu.zeros(1).map(Self)
    }

    /// Waits for the recorded work, and returns what it reported.
    pub fn read(&self) -> Result<Option<Fault>> {
        Ok(self.0.read::<u32>()?.first().copied().and_then(Fault::from_flags))
    }
}
