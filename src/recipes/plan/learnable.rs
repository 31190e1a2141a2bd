//! What a kind of field supplies to be learned from.

use super::planner::Planner;
use crate::data::{Dataset, Examples, each_field};
use crate::recipes::features::Featurizer;
use crate::recipes::method::Family;
use crate::recipes::options::EncoderKind;
use crate::{Key, Result};

pub(crate) trait Learnable {
    /// Whether the methods of this family can read the field.
    fn suits(&self, family: Family) -> bool;

    /// Adds the featurizer and the learners that the planner's options lead to.
    fn plan(&self, planner: &mut Planner) -> Result<()>;

    /// The featurizer for jobs that need features before any label, and the most examples that it can take. `mirrors`
    /// says whether an example and its mirror image are the same.
    fn usual_featurizer(&self, data: &Dataset, mirrors: bool, key: Key) -> Result<(Box<dyn Featurizer>, usize)>;

    /// An encoder to name, so that `auto` trains no network.
    fn fixed_encoder(&self) -> Option<EncoderKind> {
        None
    }

    /// Whether even `auto` without a pretrained encoder is enough work for a GPU, with this number of `labels`.
    fn is_large(&self, data: &Dataset, labels: usize) -> bool;
}

/// From this many labels on, the time of a Gaussian process goes into large matrices.
pub(crate) const LARGE_GP: usize = 1000;

impl Examples {
    pub(crate) fn learnable(&self) -> &dyn Learnable {
        each_field!(self, field => field)
    }
}
