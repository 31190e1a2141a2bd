//! The plan for a table. Its learners, GPs and small networks, also serve images and texts once those are features.

use log::Level;

use super::planner::Planner;
use crate::data::{self, ColumnKind, Dataset, Examples};
use crate::nn::{Augment, GpKernel, LengthPrior, Preprocessing};
use crate::recipes::Method;
use crate::recipes::features::{Columns, Embeddings};
use crate::recipes::flags::flag;
use crate::recipes::learners::{FoldNetworks, Gp, Input, LogisticOnFeatures, Spreading, SsdklStart};
use crate::recipes::method::{Family, Regressor};
use crate::recipes::validate::Validation;
use crate::{Error, Result};

/// A featurizer for these learners is given at most this many unlabeled examples.
pub(super) const MOST_UNLABELED: usize = 20_000;
/// The paper chooses the weight of the unlabeled examples' variance among these.
const ALPHAS: [f32; 3] = [0.1, 1.0, 10.0];
/// Past this, a model's GPs take gigabytes even where the device can bind them.
const MOST_GP_LABELS: usize = 12_000;
/// The most inputs for which a GP has a length scale each.
const MOST_GP_INPUTS: usize = 10_000;
/// Past this, `auto` blends in plain networks, as each deep kernel would hold a factor as large as a GP's.
const MANY_LABELS: usize = 1000;
const FEWEST_EMBEDDING_COLUMNS: usize = 100;

pub(super) fn plan(planner: &mut Planner) -> Result<()> {
    let inherited = planner.options.warm_start().encoder(|_| true).map(|earlier| earlier.network.preprocessing);
    let scaling = inherited.map_or_else(|| Preprocessing::fit(planner.data), Ok)?;
    if planner.options.method == Method::Auto && holds_embeddings(planner.data) && !planner.flags.is_first_revision() {
        planner.say(
            Level::Info,
            "auto takes this wide table for embeddings, and fits linear classifiers; --method gp does not",
        );
        planner.featurize(Embeddings { columns: Columns(scaling), key: planner.flags.key }, MOST_UNLABELED);
        planner.add_candidate(Spreading::ON_EMBEDDINGS.on_trunk(), 1.0);
        planner.add_candidate(LogisticOnFeatures, 1.0);
        return planner.options.ranks.require_one("auto on a wide table");
    }
    planner.featurize(Columns(scaling.clone()), MOST_UNLABELED);
    add_learners(planner, Input::Rows(scaling.clone()), Input::Rows(scaling))
}

/// Whether it is a table of classes with so many numbers that no single one says much.
fn holds_embeddings(data: &Dataset) -> bool {
    let data::Input::Table(columns) = &data.schema.input else { return false };
    let numbers = columns.iter().filter(|column| column.kind == ColumnKind::Number).count();
    data.schema.classes.is_some() && numbers >= FEWEST_EMBEDDING_COLUMNS && 10 * numbers >= 9 * columns.len()
}

/// Adds the learners of the user's method. Plain GPs read `gp_input`, and networks read `network_input`.
pub(super) fn add_learners(planner: &mut Planner, gp_input: Input, network_input: Input) -> Result<()> {
    planner.plan.method = choose_method(planner, &gp_input)?;
    if planner.options.folds == Some(1) {
        planner.plan.validation = Validation::Tenth;
    }
    match planner.plan.method.family() {
        Family::Gp => add_gps(planner, &gp_input),
        Family::Auto => {
            add_gps(planner, &gp_input);
            let regressor = if planner.labels > MANY_LABELS { Regressor::Nn } else { Regressor::Ssdkl };
            add_regressor(planner, network_input, regressor);
        }
        Family::Regressor(regressor) => add_regressor(planner, network_input, regressor),
        // Only `supervised` suits rows and fixed features, so no other loss gets here.
        Family::Classifier(_) => planner.add(FoldNetworks::for_classes(&planner.flags, network_input, planner.labels)),
    }
    Ok(())
}

fn add_gps(planner: &mut Planner, input: &Input) {
    let variants: &[_] = match planner.data.schema.classes {
        // A class says less about the length scales than a number does, so their prior is narrower.
        Some(_) => &[("gp", GpKernel::Smooth, LengthPrior::Normal(0.25), 40)],
        None => &[
            ("rough gp", GpKernel::Rough, LengthPrior::HeavyTailed, 60),
            ("smooth gp", GpKernel::Smooth, LengthPrior::Normal(0.5), 40),
        ],
    };
    for &(name, kernel, prior, steps) in variants {
        planner.add(Gp::new(&planner.flags, input, name, kernel, prior, steps));
    }
}

fn add_regressor(planner: &mut Planner, input: Input, regressor: Regressor) {
    let (asked, has_encoder) = (planner.options.method, matches!(input, Input::Encoder(_)));
    let has_no_use_for_alpha =
        regressor != Regressor::Ssdkl || (asked == Method::Ssdkl && planner.warn_if_all_labeled(asked));
    let flags = &planner.flags;
    // In a blend, or with an encoder of images or texts, three networks for each fold would take too long.
    let usual = if asked == Method::Auto || has_encoder { &[1.0][..] } else { &ALPHAS };
    let alphas = if has_no_use_for_alpha { vec![0.0] } else { flag!(flags.alpha).map_or(usual.into(), |it| vec![it]) };
    // In the blend of `auto`, the two earlier stages would double its time.
    let start = if asked == Method::Auto || flags.follows_paper() { SsdklStart::Random } else { SsdklStart::AsDkl };
    let mut networks = FoldNetworks::for_numbers(flags, input, planner.labels, regressor, (start, alphas));
    if asked != Method::Auto && flag!(flags.as_published) {
        networks.follow_the_authors();
        if planner.options.folds.is_none() {
            planner.plan.validation = Validation::Tenth;
        }
    }
    for stage in networks.stages.iter_mut().filter(|_| has_encoder) {
        // A number may change in a mirror or under a shift, so images are varied only on request.
        if let Examples::Images(_) = planner.data.examples {
            stage.plan.augmentation = flags.augmentation_or(Augment::None);
        }
        // The other methods have a GP, which needs f32.
        if asked == Method::Nn {
            stage.plan.precision = flag!(flags.precision);
        }
    }
    planner.add(networks);
}

/// The method that will run. `auto` turns to networks where a GP does not fit the device; a named method is refused.
fn choose_method(planner: &mut Planner, gp_input: &Input) -> Result<Method> {
    let asked = planner.options.method;
    let (best, without_gp) = match planner.data.schema.classes {
        Some(_) => (Method::Gp, Method::Supervised),
        None => (Method::Auto, Method::Nn),
    };
    match asked.family() {
        Family::Classifier(_) | Family::Regressor(Regressor::Nn) => return Ok(asked),
        Family::Auto | Family::Gp | Family::Regressor(Regressor::NnGp | Regressor::Dkl | Regressor::Ssdkl) => {}
    }
    planner.options.ranks.require_one(&format!("{asked}, whose Gaussian process needs all labels at once,"))?;
    match (why_no_gp(planner, gp_input), asked == Method::Auto) {
        (None, true) => Ok(best),
        (None, false) => Ok(asked),
        (Some(problem), true) => {
            planner.say(Level::Warn, format!("{problem}, so auto trains networks instead (--method {without_gp})"));
            Ok(without_gp)
        }
        (Some(problem), false) => Err(Error::input(format!("{problem}; use --method auto or {without_gp}"))),
    }
}

fn why_no_gp(&Planner { options, data, labels, budget, .. }: &Planner, input: &Input) -> Option<String> {
    // `auto` keeps to the budget, and a method that the user has named gets all that there is.
    let buffer_len = if options.method == Method::Auto { budget.buffer_len } else { budget.max_buffer_len };
    // The covariance matrix, padded to a multiple of four, must fit one buffer.
    let most = (buffer_len.isqrt() / 4 * 4).min(MOST_GP_LABELS);
    if labels > most {
        return Some(format!("an exact Gaussian process takes up to {most} labeled rows on this device, not {labels}"));
    }
    // So must a plain GP's inputs and targets. Features, and the output of a network, are never too wide.
    let inputs = if let Input::Rows(scaling) = input { scaling.shape()[0] } else { 0 };
    let width = inputs.max(data.schema.classes.as_ref().map_or(1, Vec::len));
    let most = (buffer_len / labels / 2).min(MOST_GP_INPUTS);
    (matches!(options.method, Method::Auto | Method::Gp) && width > most).then(|| {
        format!("a Gaussian process on {labels} labeled rows takes up to {most} inputs or classes here, not {width}")
    })
}
