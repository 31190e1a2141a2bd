//! What each `--method` does: its stages, folds and calibration.

mod blend;
mod class_shares;
mod classifier;
mod cross_fit;
mod dictionary;
mod finish;
mod gp;
mod held_out_classes;
mod images;
mod neighbours;
mod networks;
mod options;
mod pool;
mod ridge;
mod self_training;
mod spreading;
mod subspace;
mod tables;
mod term_matrix;
mod texts;

pub use options::{EncoderKind, Method, Options};

use crate::data::{Dataset, Examples, Labels};
use crate::gpu::Gpu;
use crate::metrics::HeldOut;
use crate::model::{Calibration, Member, Model};
use crate::train::Observer;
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
}

/// Trains a model. The same data, options and adapter give the same model, bit for bit.
pub fn train(gpu: &Gpu, data: &Dataset, options: &Options, observer: &mut Observer) -> Result<Trained> {
    options.check()?;
    check(data)?;
    let trained = match &data.examples {
        Examples::Rows(_) => tables::train(gpu, data, options, observer),
        Examples::Images(_) => images::train(gpu, data, options, observer),
        Examples::Texts(all) => texts::train(gpu, data, all, options, observer),
    };
    gpu.trim();
    trained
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
        let mut trained_on: Vec<_> =
            (0..data.examples.len()).filter_map(|i| data.examples.labeled_fingerprint(&data.labels, i)).collect();
        trained_on.sort_unstable();
        Self { model: Model { schema: data.schema.clone(), members, calibration, trained_on }, method, held_out: None }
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

fn unsuited(method: Method, data: &str, suited: &str) -> Error {
    Error::input(format!("--method {method} does not apply to {data}; use {suited}"))
}
