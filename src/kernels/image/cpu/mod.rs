//! The native image kernels.

mod patches;
mod pooling;
mod preparation;

pub(super) use patches::{add_patches, cut_patches, windows};
pub(super) use pooling::{pool, unpool};
pub(super) use preparation::prepare;
