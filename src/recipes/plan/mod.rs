//! Choosing what to run: from the options, the data and the device's budget to a [`RecipePlan`].
//!
//! This is where a method gets its featurizer, its learners and its defaults, with a file for each kind of data.
//! Planning trains nothing and touches no device, so `tests.rs` can hold a table of what every choice leads to.

mod classes;
mod device_learners;
mod image_networks;
mod images;
pub(crate) mod learnable;
mod mixed;
mod names;
mod numbers;
pub(crate) mod planned;
pub(crate) mod planner;
mod range;
mod recordings;
mod scale;
pub(crate) mod scalings;
mod spectra;
mod table_learners;
mod tables;
mod tags;
#[cfg(test)]
mod tests;
mod text_learners;
mod texts;

use strum::VariantArray;

use self::planner::Planner;
use super::method::Family;
use super::{Method, Options};
use crate::data::{Dataset, Images, SplitKind, Structure};
use crate::gpu::Budget;
use crate::settings::{FINE_TUNE, METHOD, TASK};
use crate::{Error, Result};

pub(super) use self::planner::{RecipePlan, Yardstick};

/// The plan for this data, or the reason why the options do not suit it. Its learners are for the examples that one
/// `split` of the data's `structure` stands for.
pub(super) fn plan(
    options: &Options,
    data: &Dataset,
    budget: Budget,
    structure: &Structure,
    split: SplitKind,
) -> Result<RecipePlan> {
    let mut planner = Planner::new(options, data, budget, structure, split);
    refuse_unsuited(&planner)?;
    planner.target().prepare(&mut planner)?;
    match names::classes_without_labels(data) {
        unlabeled if unlabeled.is_empty() || !planner.can_classify() => data.examples.learnable().plan(&mut planner)?,
        unlabeled => names::plan(&mut planner, &unlabeled)?,
    }
    Ok(planner.finish())
}

/// Like [`plan`], but ignores groups or an order that the user has not named.
pub(super) fn plain_plan(options: &Options, data: &Dataset, budget: Budget) -> Result<RecipePlan> {
    let structure = Structure::plain(data);
    plan(options, data, budget, &structure, structure.leading)
}

fn suits(method: Method, data: &Dataset) -> bool {
    data.schema.task().planned().suits(method.family()) && data.examples.learnable().suits(method.family())
}

fn refuse_unsuited(planner: &Planner) -> Result<()> {
    let Planner { options, data, .. } = planner;
    let method = options.method;
    let task = data.schema.task();
    let kind = data.examples.field().kind_in_words();
    let has_objective = matches!(method.family(), Family::Classifier(_)) && data.examples.need_encoder();
    let problem = if !suits(method, data) {
        let suited = Method::VARIANTS.iter().filter(|&&other| suits(other, data));
        let suited = Vec::from_iter(suited.map(Method::to_string)).join(", ");
        format!("{} does not apply to {task} on {kind}; use one of {suited}, or another {TASK}", METHOD.with(method))
    } else if options.objective.is_some() && !has_objective {
        "a custom objective needs images or texts, and a method such as fixmatch or cpc".into()
    } else if options.fine_tune && data.examples.get::<Images>().is_none() {
        format!("{FINE_TUNE} is for images, not for {kind}; leave it out")
    } else {
        return options.pretrained.as_ref().map_or(Ok(()), |pretrained| pretrained.require_suited(data));
    };
    Err(Error::Input(problem))
}
