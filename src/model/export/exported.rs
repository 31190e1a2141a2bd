//! What a kind of target supplies to be exported.

use crate::data::{Task, target_of};
use crate::model::calibration::Calibration;
use crate::model::outputs::ExportedOutputs;
use crate::model::saved::Model;
use crate::onnx::{Element, Value};

/// An output of the file, with one column.
pub(super) struct Output<'g> {
    pub name: String,
    pub value: Value<'g>,
    pub element: Element,
}

impl<'g> Output<'g> {
    pub fn number(name: &str, value: Value<'g>) -> Self {
        Self { name: name.into(), value, element: Element::Double }
    }
}

/// The counterpart in ONNX of [`Calibration::apply`] and of `Predicted`. A prediction is a row of numbers, whose meaning
/// is the target's own.
pub(super) trait Exported {
    /// How many numbers a prediction has.
    fn width(&self, model: &Model) -> usize;

    /// `None` for the calibration of another kind of target.
    fn calibrate<'g>(&self, calibration: &Calibration, blend: ExportedOutputs<'g>) -> Option<Value<'g>>;

    /// Multiplies each standard deviation, if predictions have one, by its row's `factor`.
    fn widen<'g>(&self, predictions: Value<'g>, _factor: Value<'g>) -> Value<'g> {
        predictions
    }

    /// Multiple imputation, from `guesses` of shape `[rows, stand-ins, width]`.
    fn pool<'g>(&self, predictions: Value<'g>, guesses: Value<'g>) -> Value<'g>;

    /// Makes each prediction less sure by its row's `excess`, which is 0 for a familiar row.
    fn doubt<'g>(&self, model: &Model, predictions: Value<'g>, excess: Value<'g>) -> Value<'g>;

    /// The columns of `predict`, for rows that have this `calibration` and intervals at this `level`.
    fn outputs<'g>(
        &self,
        model: &Model,
        calibration: &Calibration,
        predictions: Value<'g>,
        level: f64,
    ) -> Vec<Output<'g>>;
}

impl Task {
    pub(super) fn exported(self) -> &'static dyn Exported {
        target_of!(self)
    }
}
