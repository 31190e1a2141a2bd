//! Why a data set is read.

/// What data is read for, which decides how many labels it needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// At least two different labels.
    #[default]
    Training,
    /// The same, or none at all.
    Checking,
    /// Any number. A column that is constant in the labeled rows is kept: that is where labels are missing.
    Suggesting,
}
