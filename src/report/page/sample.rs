//! Some examples of the training data with their predictions, which several parts of the report share.

use rand::seq::IndexedRandom;

use crate::data::{Content, Dataset};
use crate::model::{Predictions, Predictor, Pretrained};
use crate::{Key, Result};

/// The limit on labeled examples, and separately on unlabeled examples. It is higher for texts without a pretrained
/// encoder, which are quick to predict.
const MOST: usize = 600;
const MOST_PLAIN_TEXTS: usize = 3000;

pub(super) struct Sample {
    /// The unlabeled examples come first. Both kinds are in random order.
    pub data: Dataset,
    pub predictions: Predictions,
}

/// Up to `count` of `all`, in random order.
pub(super) fn some_of(all: &[usize], count: usize) -> Vec<usize> {
    all.sample(&mut Key(0).rng(), count).copied().collect()
}

impl Sample {
    pub fn new(predictor: &Predictor, data: &Dataset) -> Result<Self> {
        let is_quick = matches!(data.content(0), Content::Text(_)) && Pretrained::of(predictor.model).is_none();
        let most = if is_quick { MOST_PLAIN_TEXTS } else { MOST };
        let data = data.select(&[data.unlabeled(), data.labeled()].map(|all| some_of(&all, most)).concat());
        Ok(Self { predictions: predictor.predict(&data.examples)?, data })
    }
}
