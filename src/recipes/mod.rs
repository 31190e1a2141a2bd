//! What each `--method` does: its stages, folds and calibration.

mod compare;
pub(crate) mod features;
mod kept;
pub(crate) mod learners;
mod options;
pub(crate) mod plan;
mod suggest;
pub(crate) mod validate;
pub(crate) mod warm_start;

pub(crate) use crate::algorithms::class_shares;
pub(crate) use crate::algorithms::neighbours;
pub(crate) use crate::algorithms::pca as subspace;
pub(crate) use crate::algorithms::ridge;
pub(crate) use crate::algorithms::term_matrix;
pub(crate) use crate::recipes::features::dictionary;
pub(crate) use crate::recipes::features::pretrained;
pub(crate) use crate::recipes::features::projection as encoded;
pub(crate) use crate::recipes::learners::classifier;
pub(crate) use crate::recipes::learners::fold_networks as networks;
pub(crate) use crate::recipes::learners::gp;
pub(crate) use crate::recipes::learners::linear as pool;
pub(crate) use crate::recipes::learners::self_training;
pub(crate) use crate::recipes::learners::side_by_side as cross_fit;
pub(crate) use crate::recipes::learners::spreading;
pub(crate) use crate::recipes::plan::images;
pub(crate) use crate::recipes::plan::tables;
pub(crate) use crate::recipes::plan::texts;
pub(crate) use crate::recipes::plan::transfer;
pub(crate) use crate::recipes::validate::classes as held_out_classes;
pub(crate) use crate::recipes::warm_start as earlier;

pub use compare::{Comparison, Contest, Gap, Standing, compare};
pub use options::{EncoderKind, Method, Options};
pub(crate) use subspace::principal_plane;
pub use suggest::{Request, Suggestion, suggest};

use self::validate::Folds;
use crate::data::{Dataset, Examples, Labels};
use crate::gpu::Gpu;
use crate::metrics::HeldOut;
use crate::model::{Calibration, Member, Model, Outputs, Predictions};
use crate::train::{Observer, Progress};
use crate::{Error, Result};

/// What training gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The model.
    pub model: Model,
    /// The method that ran: the one that `auto` chose, or `Auto` itself for a recipe that has no other name.
    pub method: Method,
    /// Its score on labels that it held out, if it held out any.
    pub held_out: Option<HeldOut>,
    /// The examples behind that score, and what was predicted for each while it was held out.
    pub held_out_predictions: Option<(Vec<usize>, Predictions)>,
}

/// Trains a model. The same data, options and device give the same model, bit for bit.
pub fn train(gpu: &Gpu, data: &Dataset, options: &Options, observer: &mut Observer) -> Result<Trained> {
    options.check()?;
    check(data)?;
    options.check_against(data)?;
    let identity = || [data.fingerprint(), options.fingerprint()];
    options.ranks.require_same(identity)?;
    let options = &Options { checkpoints: options.checkpoints.shared(&options.ranks)?, ..options.clone() };
    options.checkpoints.bind(identity)?;
    let observer = &mut |progress: Progress| options.ranks.defer_stop(observer(progress));
    options.from.iter().try_for_each(|model| earlier::check(data, model))?;
    let trained = match &data.examples {
        Examples::Rows(_) => tables::train(gpu, data, options, observer),
        Examples::Images(all) => images::train(gpu, data, all.size, options, observer),
        Examples::Texts(all) => texts::train(gpu, data, all, options, observer),
    };
    gpu.trim();
    if let Err(Error::Interrupted) = trained {
        options.checkpoints.save()?;
    }
    trained.map(|trained| trained.with_fingerprints(data, options.from.as_deref()))
}

/// A data set's fields are public, so it may not have come from a reader.
fn check(data: &Dataset) -> Result<()> {
    let count = data.examples.len();
    let labels_fit = match (&data.labels, &data.schema.classes) {
        (Labels::Classes(labels), Some(names)) => labels.iter().flatten().all(|&class| (class as usize) < names.len()),
        (Labels::Values(values), None) => values.iter().flatten().all(|value| value.is_finite()),
        _ => false,
    };
    if !labels_fit || data.labels.len() != count || data.groups.as_ref().is_some_and(|groups| groups.len() != count) {
        return Err(Error::input("the labels or groups do not match the examples and their schema"));
    }
    if data.labeled().is_empty() {
        return Err(Error::input("no example has a label; label a few, and train again"));
    }
    Ok(())
}

impl Trained {
    fn new(data: &Dataset, method: Method, members: Vec<Member>, calibration: Calibration) -> Self {
        let (schema, trained_on, labeled) = (data.schema.clone(), Vec::new(), Vec::new());
        let model = Model { schema, trunk: None, members, calibration, trained_on, labeled };
        Self { model, method, held_out: None, held_out_predictions: None }
    }

    /// With a score, and the `outputs` for each labeled example that it rests on.
    fn scored(self, data: &Dataset, folds: &Folds, outputs: &Outputs, held_out: Option<HeldOut>) -> Self {
        let (labeled, places) = (data.labeled(), folds.scored());
        let held_out_predictions = held_out.as_ref().map(|_| {
            let examples = places.iter().map(|&place| labeled[place]).collect();
            (examples, self.model.calibration.apply(outputs, places.iter().copied()))
        });
        Self { held_out, held_out_predictions, ..self }
    }

    /// Notes the labels that the model has learned, itself or through an `earlier` one.
    fn with_fingerprints(mut self, data: &Dataset, earlier: Option<&Model>) -> Self {
        let (model, labeled) = (&mut self.model, data.labeled());
        model.trained_on = labeled.iter().filter_map(|&i| data.examples.labeled_fingerprint(&data.labels, i)).collect();
        model.labeled = labeled.iter().map(|&i| data.identity(i)).collect();
        if let Some(earlier) = earlier {
            model.trained_on.extend(&earlier.trained_on);
            model.labeled.extend(&earlier.labeled);
        }
        model.trained_on.sort_unstable();
        model.trained_on.dedup();
        model.labeled.sort_unstable();
        model.labeled.dedup();
        self
    }
}

/// The class of each labeled example; nothing for regression.
fn classes_of(data: &Dataset) -> Vec<u32> {
    match &data.labels {
        Labels::Classes(classes) => classes.iter().flatten().copied().collect(),
        Labels::Values(_) => Vec::new(),
    }
}

/// 1 for regression.
fn class_count(data: &Dataset) -> usize {
    data.schema.classes.as_ref().map_or(1, Vec::len)
}
