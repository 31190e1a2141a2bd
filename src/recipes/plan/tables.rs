//! Which components each cross-fitted method trains, on a table or on what stands for one.

use std::collections::BTreeSet;

use crate::data::Dataset;
use crate::gpu::Gpu;
use crate::nn::Preprocessing;
use crate::recipes::cross_fit::{CrossFit, Reading};
use crate::recipes::held_out_classes::warn_of_rare_classes;
use crate::recipes::options::warn_unused;
use crate::recipes::{Method, Options, Trained, earlier, gp, networks};
use crate::train::Observer;
use crate::{Error, Result};

/// The paper chooses among these.
const ALPHAS: [f32; 3] = [0.1, 1.0, 10.0];
/// Past this, a model's GPs take gigabytes even where the device can bind them.
const MAX_GP_LABELS: usize = 12_000;
/// The most inputs that a GP has a length for.
const MAX_GP_INPUTS: usize = 10_000;
/// Past this, `auto` blends in plain networks: each deep kernel would hold a factor as large as a GP's.
const MANY_LABELS: usize = 1000;
/// With fewer groups, the held-out errors say little about a new group.
const ENOUGH_GROUPS: usize = 10;

pub(crate) fn train(gpu: &Gpu, data: &Dataset, options: &Options, observer: &mut Observer) -> Result<Trained> {
    warn_of_unused_flags(options);
    let inherited = earlier::encoder(options, |_| true).map(|earlier| earlier.network.preprocessing);
    let preprocessing = inherited.map_or_else(|| Preprocessing::fit(data), Ok)?;
    let (examples, labeled, unlabeled) = (&data.examples, data.labeled(), data.unlabeled());
    let fit = &CrossFit::new(gpu, data, options, Reading { examples, labeled, unlabeled, preprocessing, base: None });
    cross_fit(fit, fit, observer)
}

/// Plain GPs read what `fit` does, and networks what `learned` does. The two have the same folds.
pub(crate) fn cross_fit(fit: &CrossFit, learned: &CrossFit, observer: &mut Observer) -> Result<Trained> {
    let (options, method) = (fit.options, choose_method(fit)?);
    let flags = [
        ("--alpha", options.alpha.is_some() && !matches!(method, Method::Auto | Method::Ssdkl)),
        ("--lr", options.lr.is_some() && method == Method::Gp),
        ("--weight-decay", options.weight_decay.is_some() && method == Method::Gp),
    ];
    warn_unused(&method.to_string(), &flags);
    check_folds(fit)?;
    let components = match method {
        Method::Gp => gp::components(fit, observer)?,
        Method::Auto => {
            let mut components = gp::components(fit, observer)?;
            let network = if fit.labels() > MANY_LABELS { Method::Nn } else { Method::Ssdkl };
            components.push(networks::component(learned, network, &[options.alpha.unwrap_or(1.0)], observer)?);
            components
        }
        _ => vec![networks::component(learned, method, &alphas(learned, method), observer)?],
    };
    Ok(fit.finish(method, fit.blend(components)))
}

/// `Auto` stays for the blend of GPs and networks, which has no other name.
fn choose_method(fit: &CrossFit) -> Result<Method> {
    let best = if fit.classes.is_empty() { Method::Auto } else { Method::Gp };
    let method = if fit.options.method == Method::Auto { best } else { fit.options.method };
    let problem = too_many_labels(fit.gpu, fit.options.method, fit.labels()).or_else(|| too_wide(fit, method));
    let (Some(problem), without_gp) = (problem, without_gp(fit.data)) else { return Ok(method) };
    refuse_gp(fit.data, fit.options.method, &problem)?;
    if fit.options.method == Method::Auto {
        log::warn!("{problem}, so auto trains networks instead (--method {without_gp})");
    }
    Ok(without_gp)
}

fn without_gp(data: &Dataset) -> Method {
    if data.schema.classes.is_some() { Method::Supervised } else { Method::Nn }
}

/// An error, if the user has named a method with a GP.
pub(crate) fn refuse_gp(data: &Dataset, method: Method, problem: &str) -> Result<()> {
    match without_gp(data) {
        plain if method == plain || method == Method::Auto => Ok(()),
        plain => Err(Error::input(format!("{problem}; use --method auto or {plain}"))),
    }
}

/// The elements of a GP's largest buffer. `auto` keeps to the budget, and a named method gets all that there is.
fn gp_room(gpu: &Gpu, asked: Method) -> usize {
    if asked == Method::Auto { gpu.budget().buffer_len } else { gpu.max_buffer_len() }
}

pub(crate) fn too_many_labels(gpu: &Gpu, asked: Method, labels: usize) -> Option<String> {
    // The covariance matrix, padded to a multiple of four, must fit one buffer.
    let most = (gp_room(gpu, asked).isqrt() / 4 * 4).min(MAX_GP_LABELS);
    (labels > most)
        .then(|| format!("an exact Gaussian process takes up to {most} labeled rows on this device, not {labels}"))
}

fn too_wide(fit: &CrossFit, method: Method) -> Option<String> {
    let (labels, room) = (fit.labels(), gp_room(fit.gpu, fit.options.method));
    // The features and the targets must fit one buffer too.
    let (most, width) = ((room / labels / 2).min(MAX_GP_INPUTS), fit.width().max(fit.outputs));
    (matches!(method, Method::Auto | Method::Gp) && width > most).then(|| {
        format!("a Gaussian process on {labels} labeled rows takes up to {most} inputs or classes here, not {width}")
    })
}

fn alphas(fit: &CrossFit, method: Method) -> Vec<f32> {
    if method != Method::Ssdkl {
        return vec![0.0];
    }
    if fit.reading.unlabeled.is_empty() {
        log::warn!("every example has a label, so ssdkl has no others to learn from; add some with --unlabeled");
        return vec![0.0];
    }
    // Three encoders of images or texts for each fold would take too long.
    fit.options.alpha.or(fit.reading.base.as_ref().map(|_| 1.0)).map_or(ALPHAS.to_vec(), |alpha| vec![alpha])
}

fn warn_of_unused_flags(options: &Options) {
    let flags = [
        ("--time", options.time.is_some()),
        ("--precision", options.precision != Default::default()),
        ("--encoder", options.encoder.is_some()),
        ("--grid", options.grid.is_some()),
        ("--pool", options.pool.is_some()),
        ("--augment", options.augment.is_some()),
        ("--no-flip", options.no_flip),
    ];
    warn_unused("tables", &flags);
}

fn check_folds(fit: &CrossFit) -> Result<()> {
    if fit.classes.is_empty() && fit.options.from.is_none() && fit.folds.held_by.iter().all(Option::is_none) {
        let problem = "there is only one labeled row, or one group of them, so none can be held out";
        return Err(Error::input(format!("{problem}; label some others")));
    }
    if let Some(groups) = &fit.data.groups {
        let count = fit.data.labeled().iter().map(|&row| groups[row]).collect::<BTreeSet<_>>().len();
        if count < ENOUGH_GROUPS {
            let problem =
                format!("the labels come from only {count} groups, too few to trust the score and the uncertainty");
            log::warn!("{problem}; label rows of at least {ENOUGH_GROUPS} groups");
        }
    }
    if fit.options.folds != Some(1) {
        warn_of_rare_classes(fit.data, &fit.classes, &fit.folds);
    }
    Ok(())
}
