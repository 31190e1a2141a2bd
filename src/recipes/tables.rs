//! The recipes for tables.

use super::cross_fit::{Component, CrossFit, Stage};
use super::options::warn_unused;
use super::{Method, Options, Trained, unsuited};
use crate::data::Dataset;
use crate::gpu::Gpu;
use crate::model::{Architecture, HeadSpec};
use crate::nn::{EncoderSpec, GpKernel, NetworkSpec, Pooling, Preprocessing, Rates};
use crate::train::Observer;
use crate::{Error, Result};

/// The paper's network, which ends in two features. A classifier keeps the hidden layers alone.
const WIDTHS: [usize; 4] = [100, 50, 50, 2];
const ALPHAS: [f32; 3] = [0.1, 1.0, 10.0];

pub(super) fn train(gpu: &Gpu, data: &Dataset, options: &Options, observer: &mut Observer) -> Result<Trained> {
    let method = match (options.method, &data.schema.classes) {
        (Method::Auto | Method::Supervised, Some(_)) => Method::Supervised,
        (other, Some(_)) => {
            return Err(unsuited(other, "classes in a table", "auto or supervised, or --task regression"));
        }
        (Method::Auto, None) => Method::Ssdkl,
        (other @ (Method::Supervised | Method::Cpc), None) => {
            return Err(unsuited(
                other,
                "numbers in a table",
                "auto, nn, nn-gp, dkl or ssdkl, or --task classification",
            ));
        }
        (other, None) => other,
    };
    let Options { alpha, grid, pool, augment, no_flip, .. } = options;
    let image_flags = [("--grid", grid.is_some()), ("--pool", pool.is_some()), ("--augment", augment.is_some())];
    let others = [("--no-flip", *no_flip), ("--alpha", alpha.is_some() && method != Method::Ssdkl)];
    warn_unused(&format!("{method} for tables"), &[&image_flags[..], &others].concat());

    let fit = CrossFit::new(gpu, data, options);
    check_folds(&fit)?;
    let component = networks(&fit, method, observer)?;
    Ok(fit.finish(method, component))
}

fn check_folds(fit: &CrossFit) -> Result<()> {
    let Some(names) = &fit.data.schema.classes else {
        if fit.folds.held_by.iter().all(Option::is_none) {
            let problem = "the labeled rows are all alike, or all in one group, so none can be held out";
            return Err(Error::input(format!("{problem}; label some others")));
        }
        return Ok(());
    };
    let mut held_out = vec![false; names.len()];
    fit.classes.iter().zip(&fit.folds.held_by).for_each(|(&class, fold)| held_out[class as usize] |= fold.is_some());
    let rare: Vec<_> = names.iter().zip(held_out).filter(|(_, held_out)| !held_out).map(|(name, _)| name).collect();
    if !rare.is_empty() && fit.options.folds != Some(1) {
        let more = if rare.len() > 10 { format!(" and {} more", rare.len() - 10) } else { String::new() };
        log::warn!(
            "too few labels to hold one out, so trained on but not scored: {:?}{more}",
            &rare[..rare.len().min(10)]
        );
    }
    Ok(())
}

/// One network per fold. As in the paper, `nn-gp` continues from `nn`, and `dkl` from `nn-gp`.
fn networks(fit: &CrossFit, method: Method, observer: &mut Observer) -> Result<Component> {
    let Options { steps, lr, weight_decay, alpha, .. } = *fit.options;
    let widths = WIDTHS[..if method == Method::Supervised { 3 } else { 4 }].to_vec();
    let network = NetworkSpec {
        preprocessing: Preprocessing::fit(fit.data)?,
        encoder: EncoderSpec::Mlp { widths },
        pooling: Pooling::Mean,
    };
    let linear = &Architecture { network, head: HeadSpec::Linear, outputs: fit.outputs };
    let deep_kernel = &Architecture { head: HeadSpec::Gp(GpKernel::Rbf), ..linear.clone() };
    let rates = Rates {
        network: lr.unwrap_or(1e-3),
        kernel: 0.1,
        weight_decay: weight_decay.unwrap_or(0.0),
        max_gradient_norm: None,
    };
    let alphas = match alpha {
        _ if method != Method::Ssdkl => vec![0.0],
        _ if fit.labeled.len() == fit.data.examples.len() => {
            log::warn!("every row has a label, so ssdkl has no others to learn from; add some with --unlabeled");
            vec![0.0]
        }
        Some(alpha) => vec![alpha],
        None => ALPHAS.to_vec(),
    };
    let stages: &[_] = match method {
        Method::Ssdkl => &[("ssdkl", deep_kernel, rates)],
        Method::Supervised => &[("supervised", linear, rates)],
        _ => &[
            ("nn", linear, rates),
            ("nn-gp", deep_kernel, Rates { network: 0.0, ..rates }),
            ("dkl", deep_kernel, rates),
        ],
    };
    let (mut per_fold, mut last) = (Vec::new(), linear);
    for &(name, architecture, rates) in stages {
        let stage = Stage { name, architecture, alphas: &alphas, steps: steps.unwrap_or(200), rates, start: &per_fold };
        (per_fold, last) = (fit.train(&stage, observer)?, architecture);
        if name == method.to_string() {
            break;
        }
    }
    fit.component(last, &per_fold)
}
