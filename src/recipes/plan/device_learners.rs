//! The learners that train on the device, GPs and small networks. They read a table's rows, or the features of images
//! and texts.

use super::planner::Planner;
use crate::nn::{Augment, Preprocessing};
use crate::notices::Notice;
use crate::recipes::flags::flag;
use crate::recipes::learners::{DeepKernelStart, FoldNetworks, LearnerInput, OnLogScale, most_exact_labels};
use crate::recipes::method::{Family, Regressor};
use crate::recipes::validate::Validation;
use crate::recipes::{Method, Scale};
use crate::settings::{METHOD, METHOD_AUTO};
use crate::{Error, Result};

/// A featurizer for these learners is given at most this many unlabeled examples.
pub(super) const MOST_UNLABELED: usize = 20_000;
/// The paper chooses the weight of the unlabeled examples' variance among these.
const ALPHAS: [f32; 3] = [0.1, 1.0, 10.0];
/// The most inputs for which a GP has a length scale each.
const MOST_GP_INPUTS: usize = 10_000;
/// Past this many labels, `auto` blends in plain networks. A deep kernel would take half of the time, and on the development
/// splits it adds no more than they do.
const MOST_FOR_DEEP_KERNEL: usize = 150;

/// Adds the learners of the user's method. Plain GPs read `gp_input`, and networks read `network_input`.
pub(super) fn add_learners(planner: &mut Planner, gp_input: LearnerInput, network_input: LearnerInput) -> Result<()> {
    planner.plan.method = choose_method(planner, &gp_input)?;
    if planner.options.folds == Some(1) {
        planner.plan.validation = Validation::Tenth;
    }
    match planner.plan.method.family() {
        Family::Gp => planner.target().add_gps(planner, &gp_input),
        Family::Auto => {
            planner.target().add_gps(planner, &gp_input);
            add_network_to_auto(planner, network_input);
        }
        Family::Baseline(_) => return Err(Error::input("only a table has a forest or a linear baseline")),
        Family::Regressor(regressor) => add_regressor(planner, network_input, regressor),
        // Only `supervised` suits rows and fixed features, so no other loss gets here.
        Family::Classifier(_) => planner.add(FoldNetworks::for_classes(&planner.flags, network_input, planner.labels)),
    }
    Ok(())
}

/// The network of `auto` for numbers. Held-out labels say whether `ssdkl` has gained from the unlabeled examples.
pub(super) fn add_network_to_auto(planner: &mut Planner, input: LearnerInput) {
    let most = planner.options.checkpoints.kept().most_labels_for_deep_kernel.unwrap_or(MOST_FOR_DEEP_KERNEL);
    let regressor = if planner.labels > most { Regressor::Nn } else { Regressor::Ssdkl };
    add_regressor(planner, input, regressor);
}

fn add_regressor(planner: &mut Planner, input: LearnerInput, regressor: Regressor) {
    let asked = planner.options.method;
    let has_encoder = matches!(input, LearnerInput::Encoder(_));
    let reads_pixels = matches!(&input, LearnerInput::Encoder(it)
        if matches!(it.start.network.preprocessing, Preprocessing::Pixels { .. }));
    let has_no_use_for_alpha =
        regressor != Regressor::Ssdkl || (asked == Method::Ssdkl && planner.warn_if_all_labeled(asked));
    let flags = &planner.flags;
    // In a blend, or with an encoder of images or texts, three networks for each fold would take too long.
    let usual = if asked == Method::Auto || has_encoder { &[1.0][..] } else { &ALPHAS };
    let alphas = if has_no_use_for_alpha { vec![0.0] } else { flag!(flags.alpha).map_or(usual.into(), |it| vec![it]) };
    // In the blend of `auto`, the two earlier stages would double its time.
    let has_deep_kernel = matches!(regressor, Regressor::Dkl | Regressor::Ssdkl);
    let starts_at_random =
        asked == Method::Auto || (has_deep_kernel && flag!(flags.as_published) && !flag!(flags.start_from_nn));
    let start = if starts_at_random { DeepKernelStart::Random } else { DeepKernelStart::Trained };
    let mut networks = FoldNetworks::for_numbers(flags, input, planner.labels, regressor, (start, alphas));
    if asked != Method::Auto && flag!(flags.as_published) {
        if planner.plan.scale == Scale::Auto {
            planner.plan.scale = Scale::Linear;
        }
        networks.follow_the_authors();
        if planner.options.folds.is_none() {
            planner.plan.validation = Validation::Tenth;
        }
    }
    for stage in networks.stages.iter_mut().filter(|_| has_encoder) {
        // A number may change in a mirror or under a shift, so images are varied only on request.
        if reads_pixels {
            stage.plan.augmentation = planner.augmentation_or(|| Augment::None);
        }
        // The other methods have a GP, which needs f32.
        if asked == Method::Nn {
            stage.plan.precision = flags.training_precision();
        }
    }
    planner.plan.trains_encoder |= has_encoder;
    if planner.plan.scale == Scale::Log { planner.add(OnLogScale(Box::new(networks))) } else { planner.add(networks) }
}

/// The method that will run. `auto` turns to networks where a GP does not fit the device; a named method is refused.
fn choose_method(planner: &mut Planner, gp_input: &LearnerInput) -> Result<Method> {
    let asked = planner.options.method;
    let without_gp = planner.target().plain_network();
    if matches!(asked.family(), Family::Baseline(_) | Family::Classifier(_) | Family::Regressor(Regressor::Nn)) {
        return Ok(asked);
    }
    planner.options.ranks.require_one(&format!("{asked}, whose Gaussian process needs all labels at once,"))?;
    match (why_no_gp(planner, gp_input), asked == Method::Auto) {
        (None, true) => Ok(planner.target().method_with_gp()),
        (None, false) => Ok(asked),
        (Some(problem), true) => {
            planner.say(Notice::warning(
                "no_gp",
                format!("{problem}, so auto trains networks instead ({})", METHOD.with(without_gp)),
            ));
            Ok(without_gp)
        }
        (Some(problem), false) => Err(Error::input(format!("{problem}; use {METHOD_AUTO} or {without_gp}"))),
    }
}

pub(super) fn suits_gp(planner: &mut Planner, input: &LearnerInput) -> bool {
    let problem = why_no_gp(planner, input);
    problem
        .iter()
        .for_each(|problem| planner.say(Notice::note("no_gp", format!("{problem}, so auto uses no Gaussian process"))));
    problem.is_none()
}

fn why_no_gp(&Planner { options, data, labels, budget, .. }: &Planner, input: &LearnerInput) -> Option<String> {
    // `auto` keeps to the budget, and an explicit `method` may use the largest buffer.
    let buffer_len = if options.method == Method::Auto { budget.buffer_len } else { budget.max_buffer_len };
    let most_exact = most_exact_labels(buffer_len);
    // A plain GP's inputs and targets must fit one buffer. Features, and the output of a network, are never too wide.
    let inputs = if let LearnerInput::Rows(scaling) = input { scaling.shape()[0] } else { 0 };
    let width = inputs.max(data.schema.outputs());
    let most = (buffer_len / labels.min(most_exact) / 2).min(MOST_GP_INPUTS);
    (matches!(options.method, Method::Auto | Method::Gp) && width > most).then(|| {
        format!("a Gaussian process on {labels} labeled rows takes up to {most} inputs or classes here, not {width}")
    })
}
