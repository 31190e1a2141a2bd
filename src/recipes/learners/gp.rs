//! `gp`: Gaussian processes on a table's columns or a frozen encoder's features, with one length for each.

use crate::Result;
use crate::model::{Architecture, HeadSpec};
use crate::nn::{GpKernel, LengthPrior, Rates, member_of};
use crate::recipes::cross_fit::{Component, CrossFit, Stage};
use crate::train::Observer;

/// More labels than this are dealt in batches while the hyperparameters are fitted. Prediction uses them all.
const BATCH: usize = 512;

/// A name, a kernel, its prior, and the steps that it takes to settle.
type Variant = (&'static str, GpKernel, LengthPrior, usize);

const FOR_NUMBERS: [Variant; 2] = [
    ("rough gp", GpKernel::Rough, LengthPrior::HeavyTailed, 60),
    ("smooth gp", GpKernel::Smooth, LengthPrior::Normal(0.5), 40),
];
/// A class says less about the lengths than a number does, so they are held closer.
const FOR_CLASSES: [Variant; 1] = [("gp", GpKernel::Smooth, LengthPrior::Normal(0.25), 40)];

pub(crate) fn components(fit: &CrossFit, observer: &mut Observer) -> Result<Vec<Component>> {
    let variants = if fit.classes.is_empty() { &FOR_NUMBERS[..] } else { &FOR_CLASSES };
    variants.iter().map(|&variant| component(fit, variant, observer)).collect()
}

/// One member per fold gives the held-out predictions. One more learns from every label, and is the one saved.
fn component(fit: &CrossFit, (name, kernel, prior, steps): Variant, observer: &mut Observer) -> Result<Component> {
    let network = fit.network(&[]);
    let architecture = &Architecture { network, head: HeadSpec::Gp(kernel), outputs: fit.outputs };
    let stage = Stage {
        name,
        architecture,
        steps: fit.options.steps_or(steps),
        batch: fit.options.batch.unwrap_or(BATCH),
        rates: Rates { network: 0.0, kernel: 0.2, weight_decay: 0.0, max_gradient_norm: None },
        prior: Some(prior),
        start: &[],
    };
    let slots: Vec<_> = (0..fit.folds.count).map(Some).chain([None]).map(|fold| (fold, 0.0)).collect();
    let mut trainer = fit.trainer(&stage, &slots)?;
    trainer.run(observer)?;
    let arrays = trainer.download()?;
    let members: Vec<_> = (0..slots.len()).map(|member| member_of(&arrays, member)).collect();
    let (per_fold, on_all) = members.split_at(fit.folds.count);
    fit.component(name, architecture, per_fold, on_all, observer)
}
