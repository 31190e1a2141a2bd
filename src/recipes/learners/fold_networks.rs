//! `supervised`, `nn`, `nn-gp`, `dkl` and `ssdkl`: one network per fold, each stopped early.
//!
//! A fold's network is taken at the step, and with the alpha, at which the *other* folds did best on their held-out
//! labels. That is four times as many labels to choose by, and the fold's own labels play no part in the choice,
//! so its predictions for them make an honest score.

use rand::seq::SliceRandom;

use crate::metrics::softmax;
use crate::model::{Architecture, HeadSpec, Outputs, Runner};
use crate::nn::{Arrays, GpKernel, Rates, member_of};
use crate::recipes::cross_fit::{Component, CrossFit, Slot, Stage};
use crate::recipes::{Method, Options};
use crate::train::{Kept, Observer};
use crate::{Key, Result};

/// The paper's network, which ends in two features. A classifier keeps the hidden layers alone.
const WIDTHS: [usize; 4] = [100, 50, 50, 2];
/// Labeled rows in a step, and labeled images or texts.
const BATCHES: [usize; 2] = [256, 64];
/// Early stopping looks at no more labels than this, as a GP's cost is cubic in them.
const MAX_CHECKED: usize = 512;

/// For each fold, the least error so far and the parameters that had it.
pub(crate) struct Best(pub Vec<(f64, Arrays)>);

/// `alphas` are the weights of the unlabeled variance to choose from. As in the paper, `nn-gp` continues from `nn`,
/// and `dkl` from `nn-gp`.
pub(crate) fn component(fit: &CrossFit, method: Method, alphas: &[f32], observer: &mut Observer) -> Result<Component> {
    let Options { batch, lr, weight_decay, .. } = *fit.options;
    let widths = &WIDTHS[..if method == Method::Supervised { 3 } else { 4 }];
    let linear = &Architecture { network: fit.network(widths), head: HeadSpec::Linear, outputs: fit.outputs };
    let deep_kernel = &Architecture { head: HeadSpec::Gp(GpKernel::Rbf), ..linear.clone() };
    let base = fit.reading.base.as_ref();
    let (network, weight_decay) = (lr.or(base.map(|&(_, lr)| lr)).unwrap_or(1e-3), weight_decay.unwrap_or(0.0));
    let rates = Rates { network, kernel: 0.1, weight_decay, max_gradient_norm: None };
    let chain =
        [("nn", linear, rates), ("nn-gp", deep_kernel, Rates { network: 0.0, ..rates }), ("dkl", deep_kernel, rates)];
    let stages = match method {
        Method::Supervised => &[("supervised", linear, rates)],
        Method::Nn => &chain[..1],
        Method::NnGp => &chain[..2],
        Method::Dkl => &chain,
        _ => &[("ssdkl", deep_kernel, rates)],
    };

    let (batch, mut per_fold) = (batch.unwrap_or(BATCHES[usize::from(base.is_some())]), Vec::new());
    for &(name, architecture, rates) in stages {
        // A network alone is cheap, so on many labels it may take some 30 passes over them.
        let most = if architecture.head == HeadSpec::Linear { 4000 } else { 200 };
        let steps = fit.options.steps_or((30 * fit.labels() / batch).clamp(200, most));
        let stage = Stage { name, architecture, steps, batch, rates, prior: None, start: &per_fold };
        per_fold = train_and_choose(fit, &stage, alphas, observer)?;
    }
    let (name, architecture, _) = stages[stages.len() - 1];
    fit.component(name, architecture, &per_fold, &per_fold, observer)
}

/// Trains a member for each alpha and fold, and returns each fold's chosen parameters.
fn train_and_choose(fit: &CrossFit, stage: &Stage, alphas: &[f32], observer: &mut Observer) -> Result<Vec<Arrays>> {
    let folds = fit.folds.count;
    let slots: Vec<_> = alphas.iter().flat_map(|&alpha| (0..folds).map(move |fold| (Some(fold), alpha))).collect();
    let mut checked: Vec<_> = (0..fit.labels()).collect();
    checked.shuffle(&mut Key(fit.options.seed).named("checked").rng());
    checked.truncate(MAX_CHECKED);

    let (checkpoints, name) = (&fit.options.checkpoints, &format!("best of {}", stage.name));
    let mut best = checkpoints.get(name)?.unwrap_or_else(|| Best(vec![(f64::INFINITY, Arrays::new()); folds]));
    let mut trainer = fit.trainer(stage, &slots)?;
    while trainer.advance(observer)? {
        let arrays = trainer.download()?;
        let errors = held_out_errors(fit, stage.architecture, &slots, &arrays, &checked)?;
        for (alpha, errors) in errors.chunks(folds).enumerate() {
            for (fold, best) in best.0.iter_mut().enumerate() {
                let error = (0..folds).filter(|&other| other != fold || folds == 1).map(|other| errors[other]).sum();
                // Of equals the later wins, so with nothing held out the whole stage counts.
                if error <= best.0 || best.1.is_empty() {
                    *best = (error, member_of(&arrays, alpha * folds + fold));
                }
            }
        }
        checkpoints.put(name, || Ok(best.to_entry()))?;
    }
    Ok(best.0.into_iter().map(|(_, arrays)| arrays).collect())
}

/// Each member's total error on the labels among `places` that it holds out.
fn held_out_errors(
    fit: &CrossFit,
    architecture: &Architecture,
    slots: &[Slot],
    arrays: &Arrays,
    places: &[usize],
) -> Result<Vec<f64>> {
    let (examples, targets) = (fit.reading.examples, fit.by_member(&fit.targets, fit.outputs, slots));
    let mut runner = Runner::new(fit.gpu, architecture, slots.len(), arrays)?;
    runner.condition(examples, &fit.reading.labeled, &targets, places)?;
    let outputs = runner.outputs(examples, &fit.examples_at(places), runner.chunk_len().min(places.len()))?;
    let error = |values: &[f64], place: usize| match fit.classes.get(place) {
        Some(&class) => -softmax(values, 1.0)[class as usize].max(1e-15).ln(),
        None => fit.squared_error(values, place),
    };
    let total = |(outputs, used): (&Outputs, &Vec<bool>)| {
        let held_out = places.iter().enumerate().filter(|&(_, &place)| !used[place]);
        held_out.map(|(index, &place)| error(outputs.of(index), place)).sum()
    };
    Ok(outputs.iter().zip(&targets.used).map(total).collect())
}
