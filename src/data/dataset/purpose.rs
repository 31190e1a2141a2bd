//! Why a data set is read.

/// What data is read for, which decides how many labels it needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// Training needs at least two different labels.
    #[default]
    Training,
    /// Checking needs at least two different labels, or none at all.
    Checking,
    /// Suggesting works with any number of labels. It keeps a column that is constant in the labeled rows, because the
    /// rows where that column differs are the ones worth labeling.
    Suggesting,
}
