//! Predictions as the rows of a table.

use serde_json::{Value, json};

use crate::data::Chunk;
use crate::metrics::{Estimate, ranked};
use crate::model::{Model, Predictions};
use crate::{Error, Result};

/// What the user wants to see of each prediction.
pub(crate) struct PredictionColumns {
    /// The share of truths that intervals should hold.
    pub interval: f64,
    /// How many of the likeliest classes to give.
    pub top: Option<u32>,
    pub probabilities: bool,
    pub abstain_below: Option<f64>,
}

/// The float that is nearest to `value` with so many `decimals`, and so prints with no more.
fn rounded(value: f64, decimals: i32) -> f64 {
    // These powers of ten and these whole numbers are exact, so their quotient is rounded only once.
    let power = 10f64.powi(decimals);
    let whole = (value * power).round();
    if (0..=20).contains(&decimals) && whole.abs() < (1u64 << 53) as f64 { whole / power } else { value }
}

pub(crate) struct PredictionTable<'a> {
    columns: PredictionColumns,
    model: &'a Model,
    classes: &'a [String],
    ranks: usize,
}

impl<'a> PredictionTable<'a> {
    pub fn new(columns: PredictionColumns, model: &'a Model) -> Result<Self> {
        let classes = model.schema().classes.as_deref().unwrap_or_default();
        if classes.is_empty() && (columns.top.is_some() || columns.probabilities || columns.abstain_below.is_some()) {
            return Err(Error::input(
                "this model predicts a number; leave out --top, --probabilities and --abstain-below",
            ));
        }
        Ok(Self { ranks: classes.len().min(columns.top.unwrap_or(1) as usize), columns, model, classes })
    }

    pub fn header(&self) -> Vec<String> {
        if self.classes.is_empty() {
            return ["id", "prediction", "std", "lower", "upper", "status"].map(String::from).into();
        }
        let mut header = Vec::from(["id", "prediction", "confidence", "status"].map(String::from));
        header.extend((2..=self.ranks).flat_map(|rank| [format!("prediction_{rank}"), format!("confidence_{rank}")]));
        header.extend(self.classes.iter().filter(|_| self.columns.probabilities).map(|name| format!("p_{name}")));
        header
    }

    /// A row for each example of the chunk.
    pub fn rows(&self, chunk: Chunk, predictions: Predictions) -> impl Iterator<Item = Vec<Value>> {
        let rows = chunk.ids.into_iter().enumerate().map(move |(i, id)| match &predictions {
            Predictions::Values(all) => self.value_row(id, all[i]),
            Predictions::Classes(all) => self.class_row(id, &all[i]),
        });
        rows.zip(chunk.unreadable).map(|(row, unreadable)| if unreadable { self.blanked(row) } else { row })
    }

    /// The row of a file that could not be read.
    fn blanked(&self, mut row: Vec<Value>) -> Vec<Value> {
        row[1..].fill(Value::Null);
        row[if self.classes.is_empty() { 5 } else { 3 }] = "unreadable".into();
        row
    }

    fn value_row(&self, id: String, estimate: Estimate) -> Vec<Value> {
        // Digits far below the error are noise. Rounding by the error, and not to significant digits, keeps the
        // precision of a target with a large offset.
        let decimals = 6i32.saturating_sub(estimate.std.log10().floor() as i32);
        let tidy = |value: f64| json!(rounded(value, decimals));
        let [lower, upper] = self.model.interval(estimate, self.columns.interval).unwrap_or_default();
        vec![id.into(), tidy(estimate.mean), tidy(estimate.std), tidy(lower), tidy(upper), "ok".into()]
    }

    fn class_row(&self, id: String, probabilities: &[f64]) -> Vec<Value> {
        let share = |class: usize| json!((probabilities[class] * 1e8).round() / 1e8);
        let (order, name) = (ranked(probabilities), |class: usize| json!(self.classes[class]));
        let mut row = match self.columns.abstain_below {
            Some(least) if probabilities[order[0]] < least => {
                vec![id.into(), Value::Null, share(order[0]), "abstained".into()]
            }
            _ => vec![id.into(), name(order[0]), share(order[0]), "ok".into()],
        };
        row.extend(order[1..self.ranks].iter().flat_map(|&class| [name(class), share(class)]));
        row.extend((0..self.classes.len()).filter(|_| self.columns.probabilities).map(share));
        row
    }
}
