//! The features of a network with random weights. The method `gp` reads them when `encoder` names a network.

use super::encoded::{Encoded, FeaturePurpose};
use super::{ExamplePool, FeatureSet, Featurizer};
use crate::model::Frozen;
use crate::nn::{Builder, NetworkSpec};
use crate::train::Observer;
use crate::{Key, Result};

pub struct UntrainedNetwork {
    pub network: NetworkSpec,
    pub key: Key,
}

impl Featurizer for UntrainedNetwork {
    fn featurize(&self, pool: &ExamplePool, observer: &mut Observer) -> Result<FeatureSet> {
        pool.encoded(|| {
            let mut builder = Builder::random(1, self.key.named("weights"));
            self.network.build(pool.gpu, &mut builder)?;
            let base = Frozen { network: self.network.clone(), arrays: builder.build(pool.gpu)?.download()? };
            let raw = pool.extract_all(&base, observer)?;
            Ok(Encoded::centred(base, &raw, FeaturePurpose::of(pool.data)))
        })
    }
}
