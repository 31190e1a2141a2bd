//! The labels that the report scores the model on.

use serde::Serialize;

use super::glimpses::Glimpses;
use super::worst;
use crate::Result;
use crate::data::{Chunk, Dataset, Reader};
use crate::model::Predictor;
use crate::run::{Run, Verdict};

/// If no label was held out, the report scores up to this many training labels.
const MOST_TRAINING_LABELS: usize = 2000;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Basis {
    Test,
    HeldOut,
    Trained,
}

pub(super) struct Scored {
    pub basis: Basis,
    pub verdicts: Vec<Verdict>,
    /// Glimpses of the examples with the worst verdicts.
    pub glimpses: Glimpses,
    /// The score, its standard error, and the best constant's score. `None` without a verdict.
    pub score: Option<[f64; 3]>,
}

impl Scored {
    pub fn new(run: &Run, predictor: &Predictor, data: Option<&Dataset>, test: Option<Reader>) -> Result<Self> {
        let (basis, verdicts, glimpses) = match (test, data) {
            (Some(test), _) => on_test_data(predictor, test).map(|(verdicts, seen)| (Basis::Test, verdicts, seen))?,
            (None, Some(data)) => {
                let (basis, verdicts) = if run.verdicts.is_empty() {
                    (Basis::Trained, on_training_labels(predictor, data)?)
                } else {
                    (Basis::HeldOut, run.verdicts.clone())
                };
                let glimpses = worst::glimpses(predictor.model, &verdicts, &data.examples);
                (basis, verdicts, glimpses)
            }
            (None, None) => (Basis::HeldOut, run.verdicts.clone(), Glimpses::new()),
        };
        let stored =
            run.held_out().filter(|_| basis == Basis::HeldOut).map(|it| [it.score, it.standard_error, it.baseline]);
        let score =
            (!verdicts.is_empty()).then(|| stored.unwrap_or_else(|| predictor.model.pictured().score(&verdicts)));
        Ok(Self { basis, verdicts, glimpses, score })
    }
}

fn on_test_data(predictor: &Predictor, test: Reader) -> Result<(Vec<Verdict>, Glimpses)> {
    let mut verdicts = Vec::new();
    let mut seen = Glimpses::new();
    for chunk in test {
        let Chunk { ids, examples, labels: Some(labels), censored, .. } = chunk? else { continue };
        let all = Vec::from_iter(0..ids.len());
        let predictions = predictor.predict(&examples)?;
        let own =
            Verdict::all(predictor.model, (&examples, &labels, &censored), |i| ids[i].clone(), &all, &predictions);
        seen.extend(worst::glimpses(predictor.model, &own, &examples));
        verdicts.extend(own);
    }
    Ok((verdicts, seen))
}

fn on_training_labels(predictor: &Predictor, data: &Dataset) -> Result<Vec<Verdict>> {
    // Labels that were added since may have brought other classes.
    let all = if data.schema.classes == predictor.model.schema().classes { data.labeled() } else { Vec::new() };
    let chosen = Vec::from_iter(all.iter().copied().step_by(all.len().div_ceil(MOST_TRAINING_LABELS).max(1)));
    verdicts_of(predictor, data, &chosen)
}

pub(super) fn verdicts_of(predictor: &Predictor, data: &Dataset, chosen: &[usize]) -> Result<Vec<Verdict>> {
    Ok(Verdict::of_dataset(predictor.model, data, chosen, &predictor.predict_chosen(&data.examples, chosen)?))
}
