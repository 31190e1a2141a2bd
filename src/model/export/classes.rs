//! Predicted classes in ONNX. A prediction is a probability for each class.

use super::exported::{Exported, Output};
use crate::data::Classes;
use crate::model::calibration::Calibration;
use crate::model::outputs::ExportedOutputs;
use crate::model::saved::Model;
use crate::model::targets::LEAST_TRUST;
use crate::onnx::{Element, Value};

impl Exported for Classes {
    fn width(&self, model: &Model) -> usize {
        model.schema.outputs()
    }

    fn calibrate<'g>(&self, calibration: &Calibration, blend: ExportedOutputs<'g>) -> Option<Value<'g>> {
        let Calibration::Classification { temperature, shifts } = calibration else { return None };
        let logits = blend.values / *temperature;
        Some(if shifts.is_empty() { logits } else { logits + logits.graph.vector(shifts.iter().copied()) }.softmax())
    }

    fn pool<'g>(&self, _: Value<'g>, guesses: Value<'g>) -> Value<'g> {
        guesses.mean(1).apply("Flatten", &[], Vec::new())
    }

    fn doubt<'g>(&self, model: &Model, predictions: Value<'g>, excess: Value<'g>) -> Value<'g> {
        let equal = 1.0 / self.width(model) as f64;
        (predictions - equal) / (excess.square() + 1.0).min(LEAST_TRUST.recip()) + equal
    }

    fn outputs<'g>(&self, model: &Model, _: &Calibration, predictions: Value<'g>, _: f64) -> Vec<Output<'g>> {
        let names = model.schema.class_names();
        let likeliest = predictions.graph.texts(names).rows_at(predictions.position_of_greatest());
        let prediction = Output { name: "prediction".into(), value: likeliest, element: Element::String };
        let shares =
            names.iter().enumerate().map(|(i, name)| Output::number(&format!("p_{name}"), predictions.column(i)));
        [prediction, Output::number("confidence", predictions.greatest(1))].into_iter().chain(shares).collect()
    }
}
