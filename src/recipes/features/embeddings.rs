//! The features of a wide table, such as the embeddings that some other program gave: its principal components.

use super::encoded::Encoded;
use super::{Columns, ExamplePool, FeatureSet, Featurizer};
use crate::train::Observer;
use crate::{Key, Result};

pub struct Embeddings {
    pub columns: Columns,
    pub key: Key,
}

impl Featurizer for Embeddings {
    fn featurize(&self, pool: &ExamplePool, observer: &mut Observer) -> Result<FeatureSet> {
        pool.encoded(|| {
            let scaled = self.columns.featurize(pool, observer)?;
            Encoded::principal(pool, scaled.encoder()?.clone(), &scaled.values, 0.0, 0, self.key, None)
        })
    }
}
