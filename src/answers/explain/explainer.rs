//! Explaining one model's predictions.

use serde::Serialize;

use super::divisible::Divided;
use super::similar::Index;
use crate::data::{Dataset, Examples, SLOW_CHUNK_LEN};
use crate::model::{Model, Predictions};
use crate::ordering::OrderBy;
use crate::{Error, Result};

pub(crate) const MOST_SIMILAR: usize = 3;
/// How many mixes of a table's rows are predicted at once. It is a whole number of a model's own chunks.
const ROWS_AT_ONCE: usize = 2048;

/// Why one example got its prediction.
#[derive(Serialize)]
pub struct Explanation {
    /// For classes, the one whose probability is explained.
    pub(crate) class: Option<String>,
    /// The explained number, which is `base` plus the effects of all `reasons`.
    pub(crate) value: f64,
    /// `None` for examples that have no columns or words.
    pub(crate) base: Option<f64>,
    /// The largest effect first.
    pub(crate) reasons: Vec<Reason>,
    pub(crate) similar: Vec<Similar>,
}

#[derive(Serialize)]
pub(crate) struct Reason {
    /// A column's name, a word or a phrase.
    pub reason: String,
    pub effect: f64,
}

/// A labeled example of the training data.
#[derive(Serialize)]
pub(crate) struct Similar {
    pub example: usize,
    pub id: String,
    pub label: Option<String>,
}

/// Runs a model on some device.
pub(crate) trait ModelRunner {
    fn predict(&self, examples: &Examples) -> Result<Predictions>;

    fn features(&self, examples: &Examples) -> Result<Vec<Vec<f32>>>;
}

/// Explains the predictions of one model. An explanation does not depend on the other examples of its batch.
pub struct Explainer<'a> {
    pub(super) model: &'a Model,
    runner: Box<dyn ModelRunner + 'a>,
    /// The training data, if it is at hand, with its labeled examples and their index.
    known: Option<(&'a Dataset, Vec<usize>, Index)>,
}

impl<'a> Explainer<'a> {
    pub(crate) fn new(model: &'a Model, runner: Box<dyn ModelRunner + 'a>, data: Option<&'a Dataset>) -> Result<Self> {
        let index = |data: &'a Dataset| {
            let labeled = data.labeled();
            let index = Index::new(model, &data.examples, &labeled, &|examples| runner.features(examples))?;
            Ok::<_, Error>((data, labeled, index))
        };
        let explainer = Self { model, known: data.map(index).transpose()?, runner };
        if !explainer.gives_reasons() && !explainer.gives_similar() {
            let problem = "this model can explain a prediction only by similar labeled examples";
            return Err(Error::input(format!("{problem}, and the data that it was trained on is not at hand")));
        }
        Ok(explainer)
    }

    pub(crate) fn gives_reasons(&self) -> bool {
        self.model.schema().input.blanks(1).divisible().divide(self.model, 0).is_some()
    }

    pub(crate) fn explains_tags(&self) -> bool {
        self.model.tag_threshold().is_some()
    }

    pub(crate) fn gives_similar(&self) -> bool {
        self.known.is_some()
    }

    /// An explanation for each of the `examples`, which follow the model's schema.
    pub fn explain(&self, examples: &Examples) -> Result<Vec<Explanation>> {
        let schema = self.model.schema();
        let predictions = self.runner.predict(examples)?;
        let all = 0..examples.len();
        let outputs =
            Vec::from_iter(all.clone().map(|i| schema.task().explained().explained_output(predictions.outputs(i))));
        let divided = Vec::from_iter(all.clone().map(|example| examples.divisible().divide(self.model, example)));
        let of_mixes = self.predict_mixes(&divided, &outputs, examples.need_encoder())?;
        let explanation = |(example, similar): (usize, Vec<Similar>)| {
            let value = predictions.outputs(example)[outputs[example]];
            let own = divided[example].as_ref();
            let effects =
                own.into_iter().flat_map(|own| own.names.iter().zip(own.walks.effects(value, &of_mixes[example])));
            let mut reasons = Vec::from_iter(effects.map(|(name, effect)| Reason { reason: name.clone(), effect }));
            reasons.order_by(|a, b| b.effect.abs().total_cmp(&a.effect.abs()));
            let base = own.map(|_| value - reasons.iter().map(|reason| reason.effect).sum::<f64>());
            Explanation { class: schema.class_names().get(outputs[example]).cloned(), value, base, reasons, similar }
        };
        Ok(all.zip(self.similar(examples)?).map(explanation).collect())
    }

    /// For each example, one of the `outputs` of the predictions for its mixes.
    fn predict_mixes(&self, divided: &[Option<Divided>], outputs: &[usize], is_slow: bool) -> Result<Vec<Vec<f64>>> {
        let with_parts = divided.iter().enumerate().filter_map(|(example, own)| Some((example, own.as_ref()?)));
        let mut mixes =
            with_parts.flat_map(|(example, own)| own.walks.mixes().map(move |mix| (example, (own.mixed)(&mix))));
        let mut values = vec![Vec::new(); divided.len()];
        loop {
            let chunk = Vec::from_iter(mixes.by_ref().take(if is_slow { SLOW_CHUNK_LEN } else { ROWS_AT_ONCE }));
            let Some(joined) = Examples::joined(&Vec::from_iter(chunk.iter().map(|(_, mixed)| mixed))) else {
                return Ok(values);
            };
            let predictions = self.runner.predict(&joined)?;
            for (index, &(example, _)) in chunk.iter().enumerate() {
                values[example].push(predictions.outputs(index)[outputs[example]]);
            }
        }
    }

    fn similar(&self, examples: &Examples) -> Result<Vec<Vec<Similar>>> {
        let Some((data, labeled, index)) = &self.known else {
            return Ok((0..examples.len()).map(|_| Vec::new()).collect());
        };
        let similar = |position: usize| {
            let example = labeled[position];
            Similar { example, id: data.origin.id(example), label: data.written_label(example) }
        };
        let nearest = index.nearest(self.model, examples, MOST_SIMILAR, &|examples| self.runner.features(examples))?;
        Ok(nearest.into_iter().map(|own| own.into_iter().map(similar).collect()).collect())
    }
}
