//! The features that contrastive predictive coding learns from images or texts, without their labels.

use super::encoded::{COMPONENT_EXAMPLES, Encoded};
use super::{ExamplePool, FeatureSet, Featurizer};
use crate::data::Sampler;
use crate::model::Frozen;
use crate::nn::{Builder, NetworkSpec};
use crate::objectives::{ContextSettings, PredictiveCoding, SelfSupervised};
use crate::recipes::warm_start::encoder_weights;
use crate::train::{Observer, Plan, Trainer};
use crate::{Key, Result};

/// Components are scaled by their variance to this power: -0.5 would whiten them fully.
const COMPONENT_POWER: f64 = -0.25;

pub struct ContrastiveFeatures {
    pub network: NetworkSpec,
    pub context: ContextSettings,
    /// Whether a grid of patches is read in four directions.
    pub in_all_directions: bool,
    /// The examples in a step.
    pub batch: usize,
    pub plan: Plan,
    pub key: Key,
}

impl ContrastiveFeatures {
    /// The encoder, trained on all of the data's examples.
    fn train(&self, pool: &ExamplePool, observer: &mut Observer) -> Result<Frozen> {
        let ExamplePool { gpu, data, .. } = *pool;
        let mut builder = Builder::random(1, self.key.named("weights"));
        let network = self.network.build(gpu, &mut builder)?;
        let coding = PredictiveCoding::new(&mut builder, network.encoder.shape(), self.context)?;
        let coding = if self.in_all_directions { coding.in_all_directions(&mut builder)? } else { coding };
        let objective = Box::new(SelfSupervised { coding, batch: self.batch });
        let sampler = Sampler::new(Vec::new(), (0..data.examples.len()).collect(), self.key.named("batches"));
        let trainer = Trainer::new(network, objective, builder.build(gpu)?, &data.examples, sampler, self.plan.clone());
        let mut trainer = trainer?.with_checkpoints(&pool.own_checkpoints())?;
        trainer.run(observer)?;
        Ok(Frozen { network: self.network.clone(), arrays: encoder_weights(&trainer.download()?) })
    }
}

impl Featurizer for ContrastiveFeatures {
    fn featurize(&self, pool: &ExamplePool, observer: &mut Observer) -> Result<FeatureSet> {
        pool.encoded(|| {
            let base = self.train(pool, observer)?;
            Encoded::principal_of_sample(pool, base, COMPONENT_EXAMPLES, COMPONENT_POWER, self.key, None, observer)
        })
    }
}
