//! The space in which suggestions are spread out: features that need no labels, centred and scaled.

use super::Request;
use crate::algorithms::matrix::{Matrix, centred, normalise_mean_length};
use crate::data::Dataset;
use crate::gpu::Gpu;
use crate::model::{HeadSpec, Model, Pretrained};
use crate::nn::{GpKernel, LOG_LENGTHS};
use crate::recipes::features::{ExamplePool, Featurizer, PretrainedFeatures};
use crate::train::{Checkpoints, Observer};
use crate::{Key, Result};

/// The product of many GPs' length scales would leave a single column that counts, so their powers sum to at most this.
const MOST_POWER: f32 = 1.5;

/// The features of the `labeled` examples, and of as many of the first `candidates` as can be afforded. Together they
/// have a mean of zero and a mean squared length of 1.
pub fn features(
    gpu: &Gpu,
    data: &Dataset,
    [labeled, candidates]: [&[usize]; 2],
    request: Request,
    observer: &mut Observer,
) -> Result<[Matrix; 2]> {
    let mut examples = [labeled, candidates].concat();
    let key = Key(request.seed);
    let pretrained = request.pretrained.cloned().or_else(|| request.model.and_then(Pretrained::of));
    let (featurizer, most): (Box<dyn Featurizer>, _) = match pretrained {
        Some(pretrained) => {
            let featurizer = PretrainedFeatures { pretrained: pretrained.into(), key };
            let affordable = featurizer.affordable(&data.examples, gpu.budget());
            (Box::new(featurizer), affordable.max(2 * request.count).saturating_add(labeled.len()))
        }
        None => data.examples.learnable().usual_featurizer(data, true, key)?,
    };
    examples.truncate(most.max(labeled.len() + request.count));
    let pool = ExamplePool { gpu, data, examples, checkpoints: &Checkpoints::default(), entry_prefix: "" };
    let mut values = featurizer.featurize(&pool, observer)?.values;
    if let Some(model) = request.model.filter(|_| !data.examples.need_encoder()) {
        let lengths = length_scales(model, values.nrows());
        values.iter_mut().zip(lengths.iter().cycle()).for_each(|(value, length)| *value /= length);
    }
    let values = normalise_mean_length(centred(values));
    Ok([values.columns(0, labeled.len()).into(), values.remove_columns(0, labeled.len())])
}

/// A length scale for each of a table's inputs: the product of its length scales in the model's GPs. With few labels,
/// length scales with a heavy-tailed prior are unreliable, so they enter as their square roots.
fn length_scales(model: &Model, width: usize) -> Vec<f32> {
    let mut logs = vec![0.0; width];
    let mut powers = 0.0_f32;
    for member in &model.members {
        let power = if member.architecture.head == HeadSpec::Gp(GpKernel::Smooth) { 1.0 } else { 0.5 };
        if let Some(own) = member.arrays.get(LOG_LENGTHS).filter(|own| own.values.len() == width) {
            logs.iter_mut().zip(&own.values).for_each(|(log, own)| *log += power * own);
            powers += power;
        }
    }
    logs.iter().map(|log| (log * (MOST_POWER / powers).min(1.0)).exp()).collect()
}
