//! Where classes are predicted: hunting for one, and rating how unsure a classifier is.

use crate::data::{Dataset, NameIndex, SLOW_CHUNK_LEN, nearest_name};
use crate::gpu::Gpu;

use crate::model::Model;
use crate::recipes::progress::as_stage;
use crate::settings::CLASS;
use crate::train::Observer;
use crate::{Error, Result};

/// The index of a class among the model's classes and among the data's. At least one of the two must have it.
pub(super) fn hunted_class(data: &Dataset, model: Option<&Model>, name: &str) -> Result<[Option<usize>; 2]> {
    let classes = [model.map(Model::schema), Some(&data.schema)].map(|schema| schema?.classes.as_deref());
    match (classes.map(|classes| NameIndex::new(classes?).find(name)), classes[0].or(classes[1])) {
        (_, None) => Err(Error::input(format!("{CLASS} needs labels that are classes; label one example of it first"))),
        ([None, None], Some(names)) => {
            Err(Error::input(format!("no label is {name:?}, and {CLASS} needs one; {}", nearest_name(name, names))))
        }
        (found, _) => Ok(found),
    }
}

/// `rate` of the class probabilities of each `chosen` example.
pub(super) fn rate_predictions(
    gpu: &Gpu,
    model: &Model,
    data: &Dataset,
    chosen: &[usize],
    rate: impl Fn(&[f64]) -> f64,
    observer: &mut Observer,
) -> Result<Vec<f64>> {
    let predictor = model.predictor(gpu)?;
    let mut all = Vec::new();
    for chunk in chosen.chunks(if model.is_slow_on_texts() { SLOW_CHUNK_LEN } else { 1024 }) {
        all.extend(predictor.predict_chosen(&data.examples, chunk)?.probabilities().iter().map(|row| rate(row)));
        as_stage(observer, "predicting")(all.len(), chosen.len())?;
    }
    Ok(all)
}
