//! The methods of tables on images and texts. A frozen encoder turns those into a table, once; a network that is
//! trained takes the place of the table's own.

use crate::Result;
use crate::data::Dataset;
use crate::gpu::Gpu;
use crate::model::{Frozen, as_rows};
use crate::nn::Preprocessing;
use crate::recipes::classifier::Classifier;
use crate::recipes::cross_fit::{CrossFit, Reading};
use crate::recipes::encoded::Encoded;
use crate::recipes::options::warn_unused;
use crate::recipes::pool::pooled;
use crate::recipes::{Method, Options, Trained, earlier, tables};
use crate::train::Observer;

/// A frozen encoder sees this many unlabeled examples at most.
const MOST_UNLABELED: usize = 20_000;

/// Networks train the encoder of `trainable` if there is one. All else reads what `encode` gives for some examples.
pub(crate) fn train(
    gpu: &Gpu,
    data: &Dataset,
    options: &Options,
    trainable: Option<Classifier>,
    encode: impl FnOnce(&[usize], &mut Observer) -> Result<Encoded>,
    observer: &mut Observer,
) -> Result<Trained> {
    let problem = tables::too_many_labels(gpu, options.method, data.labeled().len());
    problem.iter().try_for_each(|problem| tables::refuse_gp(data, options.method, problem))?;
    let flags = [
        ("--time", options.time.is_some()),
        ("--augment", options.augment.is_some() && trainable.is_none()),
        (
            "--precision",
            options.precision != Default::default() && (trainable.is_none() || options.method != Method::Nn),
        ),
    ];
    warn_unused(&format!("{} here", options.method), &flags);
    let learned = trainable.map(|Classifier { mut network, start, lr, .. }| {
        // Weights that are taken over depend on it.
        if let Some(earlier) = earlier::encoder(options, |encoder| *encoder.base() == network.encoder) {
            network.preprocessing = earlier.network.preprocessing;
        }
        let (examples, labeled, unlabeled) = (&data.examples, data.labeled(), data.unlabeled());
        let (preprocessing, base) = (network.preprocessing.clone(), Some((Frozen { network, arrays: start }, lr)));
        CrossFit::new(gpu, data, options, Reading { examples, labeled, unlabeled, preprocessing, base })
    });
    if let Some(learned) = learned.as_ref().filter(|_| options.method != Method::Auto) {
        return tables::cross_fit(learned, learned, observer);
    }

    let (pool, labels) = (pooled(data, MOST_UNLABELED, options), data.labeled().len());
    let Encoded { frozen, features } = options.checkpoints.remember("features", || encode(&pool, observer))?;
    gpu.trim();
    let reading = Reading {
        examples: &as_rows(features.as_slice(), features.nrows()),
        labeled: (0..labels).collect(),
        unlabeled: (labels..pool.len()).collect(),
        preprocessing: Preprocessing::Features { width: features.nrows() },
        base: None,
    };
    let fixed = &CrossFit::new(gpu, data, options, reading);
    let mut trained = tables::cross_fit(fixed, learned.as_ref().unwrap_or(fixed), observer)?;
    trained.model.trunk = trained.model.members.iter().any(|member| member.reads_trunk()).then_some(frozen);
    Ok(trained)
}
