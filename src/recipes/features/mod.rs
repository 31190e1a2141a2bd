//! Features that need no labels.

pub(crate) mod dictionary;
pub(crate) mod pretrained;
pub(crate) mod projection;
