//! What each method does on each kind of data.

pub(crate) mod images;
pub(crate) mod tables;
pub(crate) mod texts;
pub(crate) mod transfer;
