//! Predictions as the rows of a table.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::data::Chunk;
use crate::metrics::{Estimate, ranked};
use crate::model::{Cautioned, Model, Predictions};
use crate::notices::warning;
use crate::settings::{ABSTAIN_BELOW, PROBABILITIES, TOP};
use crate::{Error, Result};

/// What the user wants to see of each prediction.
#[derive(Clone, Copy)]
pub(crate) struct PredictionColumns {
    /// The share of truths that intervals should hold.
    pub interval: f64,
    /// How many of the likeliest classes to give.
    pub top: Option<u32>,
    pub probabilities: bool,
    pub abstain_below: Option<f64>,
    /// Whether to end each row with its caution.
    pub cautions: bool,
    /// Whether to withhold each prediction that has a caution.
    pub abstain_unfamiliar: bool,
}

impl PredictionColumns {
    /// Those of `predict --cautions`.
    pub const WITH_CAUTIONS: Self = Self {
        interval: 0.9,
        top: None,
        probabilities: false,
        abstain_below: None,
        cautions: true,
        abstain_unfamiliar: false,
    };

    /// Takes the model of each target.
    pub fn require_suited(self, models: &[Arc<Model>]) -> Result<()> {
        let has_classes = models.iter().any(|model| model.schema().classes.is_some());
        if !has_classes && (self.top.is_some() || self.probabilities || self.abstain_below.is_some()) {
            return Err(Error::input(format!(
                "this model predicts a number; leave out {TOP}, {PROBABILITIES} and {ABSTAIN_BELOW}"
            )));
        }
        if (self.cautions || self.abstain_unfamiliar) && !models.iter().any(|model| model.gives_cautions()) {
            let problem = "this model holds no record of its training inputs, so no example gets a caution";
            warning!("no_cautions", problem, "train it again, on more than five examples");
        }
        Ok(())
    }
}

/// Whether a table has the columns of predictions, of one target or several, and no column that someone has added.
pub(crate) fn are_prediction_columns(header: &[String]) -> bool {
    let is_ours = |name: &String| {
        let without_rank = name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('_');
        let last_word = without_rank.rsplit('_').next().unwrap_or_default();
        let is_probability = name.starts_with("p_") || name.contains("_p_");
        is_probability
            || ["prediction", "confidence", "std", "lower", "upper", "status", "caution"].contains(&last_word)
    };
    matches!(header, [id, others @ ..] if id == "id" && others.iter().any(|it| it == "status") && others.iter().all(is_ours))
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
    pub fn new(columns: PredictionColumns, model: &'a Model) -> Self {
        let classes = model.schema().classes.as_deref().unwrap_or_default();
        Self { ranks: classes.len().min(columns.top.unwrap_or(1) as usize), columns, model, classes }
    }

    pub fn header(&self) -> Vec<String> {
        let first: &[_] = match self.classes {
            [] => &["id", "prediction", "std", "lower", "upper", "status"],
            [_, ..] => &["id", "prediction", "confidence", "status"],
        };
        let mut header = Vec::from_iter(first.iter().copied().map(String::from));
        header.extend((2..=self.ranks).flat_map(|rank| [format!("prediction_{rank}"), format!("confidence_{rank}")]));
        header.extend(self.classes.iter().filter(|_| self.columns.probabilities).map(|name| format!("p_{name}")));
        header.extend(self.columns.cautions.then(|| "caution".into()));
        header
    }

    /// A row for each example of the chunk.
    pub fn rows(
        &self,
        Chunk { ids, unreadable, .. }: Chunk,
        (predictions, cautions): Cautioned,
    ) -> impl Iterator<Item = Vec<Value>> {
        let status = if self.classes.is_empty() { 5 } else { 3 };
        ids.into_iter().zip(cautions).enumerate().map(move |(i, (id, caution))| {
            let mut row = match &predictions {
                Predictions::Values(all) => self.value_row(id, all[i]),
                Predictions::Classes(all) => self.class_row(id, &all[i]),
            };
            let caution = caution.filter(|_| !unreadable[i]);
            // The confidence or the interval of an unfamiliar example is as doubtful as its prediction, so all of it goes.
            if unreadable[i] || (self.columns.abstain_unfamiliar && caution.is_some()) {
                row[1..].fill(Value::Null);
                row[status] = if unreadable[i] { "unreadable" } else { "abstained" }.into();
            } else if caution.is_some() && row[status] == "ok" {
                row[status] = "unfamiliar".into();
            }
            row.extend(self.columns.cautions.then(|| caution.map_or(String::new(), |it| it.to_string()).into()));
            row
        })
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
