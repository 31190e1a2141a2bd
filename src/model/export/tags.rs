//! Predicted tags in ONNX. A prediction is a probability for each tag.

use super::exported::{Exported, Output};
use crate::data::{Classes, NO_TAGS, Tags};
use crate::model::calibration::Calibration;
use crate::model::outputs::ExportedOutputs;
use crate::model::saved::Model;
use crate::model::targets::LEAST_TRUST;
use crate::onnx::{Element, Value};

impl Exported for Tags {
    fn width(&self, model: &Model) -> usize {
        model.schema.outputs()
    }

    fn calibrate<'g>(&self, calibration: &Calibration, blend: ExportedOutputs<'g>) -> Option<Value<'g>> {
        let Calibration::Tags(tags) = calibration else { return None };
        let logits = blend.values * tags.slope + blend.values.graph.vector(tags.offsets.iter().copied());
        Some((logits * 0.5).tanh() * 0.5 + 0.5)
    }

    fn pool<'g>(&self, predictions: Value<'g>, guesses: Value<'g>) -> Value<'g> {
        Classes.pool(predictions, guesses)
    }

    fn doubt<'g>(&self, model: &Model, predictions: Value<'g>, excess: Value<'g>) -> Value<'g> {
        let threshold = model.tag_threshold().unwrap_or_default();
        (predictions - threshold) / (excess.square() + 1.0).min(LEAST_TRUST.recip()) + threshold
    }

    fn outputs<'g>(&self, model: &Model, _: &Calibration, predictions: Value<'g>, _: f64) -> Vec<Output<'g>> {
        let names = model.schema.class_names();
        let graph = predictions.graph;
        let is_predicted = (predictions * -1.0).is_at_most(-model.tag_threshold().unwrap_or_default());
        // Each tag adds nothing, its name, or a separator and its name.
        let counts = is_predicted.doubles().running_sum(1);
        let choices = counts.min(2.0) * is_predicted.doubles();
        let none = graph.texts(&[NO_TAGS.into(), String::new()]).rows_at(counts.column(names.len() - 1).min(1.0));
        let joined = names.iter().enumerate().fold(none, |joined, (tag, name)| {
            let own = graph.texts(&[String::new(), name.clone(), format!("|{name}")]).rows_at(choices.column(tag));
            joined.apply("StringConcat", &[own], Vec::new())
        });
        let confidence = is_predicted.select(predictions, predictions * -1.0 + 1.0).ln().sum(1).exp();
        let prediction = Output { name: "prediction".into(), value: joined, element: Element::String };
        let chances =
            names.iter().enumerate().map(|(tag, name)| Output::number(&format!("p_{name}"), predictions.column(tag)));
        [prediction, Output::number("confidence", confidence)].into_iter().chain(chances).collect()
    }
}
