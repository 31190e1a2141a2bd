//! Predicted numbers in ONNX. A prediction is a mean and a standard deviation.

use super::exported::{Exported, Output};
use crate::data::Numbers;
use crate::model::calibration::{Calibration, Shape, UNMEASURED_DOUBT, WIDEST_LOG};
use crate::model::outputs::ExportedOutputs;
use crate::model::range::TargetRange;
use crate::model::saved::Model;
use crate::model::targets::DRIFT_PER_RANGE;
use crate::onnx::Value;

impl Exported for Numbers {
    fn width(&self, _: &Model) -> usize {
        2
    }

    fn calibrate<'g>(&self, calibration: &Calibration, blend: ExportedOutputs<'g>) -> Option<Value<'g>> {
        let &Calibration::Regression { mean, std, ref intervals, shape, range, measured } = calibration else {
            return None;
        };
        let prediction = clamped((blend.values * std + mean).max(shape.bounded(f64::MIN)), range);
        let spread = match shape {
            Shape::Plain | Shape::NotNegative => intervals.export_std(blend.variances) * std,
            Shape::Relative(log) => {
                let unit = prediction + log.offset;
                let variances = (blend.variances / (unit / std).square()).min(1.0);
                let spread = intervals.export_std(variances).min(WIDEST_LOG);
                unit * (spread.exp() - (spread * -1.0).exp()) / 2.0
            }
        };
        let unmeasured = (prediction - clamped(prediction, measured)) * UNMEASURED_DOUBT;
        Some(Value::joined(&[prediction, spread.hypot(unmeasured)], 1))
    }

    fn widen<'g>(&self, predictions: Value<'g>, factor: Value<'g>) -> Value<'g> {
        with_std(predictions, predictions.column(1) * factor)
    }

    fn pool<'g>(&self, predictions: Value<'g>, guesses: Value<'g>) -> Value<'g> {
        let offsets = guesses.column(0) - predictions.column(0).reshaped(&[0, 1, 1]);
        let pooled = (guesses.column(1).square() + offsets.square()).mean(1).reshaped(&[0, 1]).sqrt();
        with_std(predictions, predictions.column(1).max(pooled))
    }

    fn doubt<'g>(&self, model: &Model, predictions: Value<'g>, excess: Value<'g>) -> Value<'g> {
        with_std(predictions, predictions.column(1).hypot(excess * (DRIFT_PER_RANGE * model.label_spread())))
    }

    fn outputs<'g>(&self, _: &Model, calibration: &Calibration, predictions: Value<'g>, level: f64) -> Vec<Output<'g>> {
        let Calibration::Regression { intervals, shape, range, .. } = calibration else { return Vec::new() };
        let mean = predictions.column(0);
        let std = predictions.column(1);
        let reach = intervals.reach(level);
        let ends = match *shape {
            Shape::Plain => [mean - std * reach, mean + std * reach],
            Shape::NotNegative => [(mean - std * reach).max(0.0), mean + std * reach],
            Shape::Relative(log) => {
                let unit = mean + log.offset;
                let ratio = ((std / unit).asinh() * reach).exp();
                [(unit / ratio - log.offset).max(0.0), unit * ratio - log.offset]
            }
        };
        let [lower, upper] = ends.map(|end| clamped(end, *range));
        let columns = [("prediction", mean), ("std", std), ("lower", lower), ("upper", upper)];
        columns.map(|(name, value)| Output::number(name, value)).into()
    }
}

fn with_std<'g>(predictions: Value<'g>, std: Value<'g>) -> Value<'g> {
    Value::joined(&[predictions.column(0), std], 1)
}

fn clamped(values: Value, range: TargetRange) -> Value {
    values.clamp(range.clamp(f64::MIN), range.clamp(f64::MAX))
}
