//! Predictions as the rows of a table.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use strum::VariantArray;

use super::answers::{Answer, PredictedRow};
use super::explanations::is_explanation_column;
use crate::data::{Task, target_of};
use crate::model::{Caution, Model, Predictions};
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
    /// The default columns, and the caution.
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
        let has_classes = models.iter().any(|model| !model.schema().class_names().is_empty());
        if !has_classes && (self.top.is_some() || self.probabilities || self.abstain_below.is_some()) {
            return Err(Error::input(format!(
                "this model predicts a number; leave out {TOP}, {PROBABILITIES} and {ABSTAIN_BELOW}"
            )));
        }
        if self.top.is_some() && models.iter().all(|model| model.tag_threshold().is_some()) {
            return Err(Error::input(format!(
                "this model predicts tags, which have no ranks; use {PROBABILITIES} in place of {TOP}"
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
        let is_of_target = Task::VARIANTS.iter().any(|&task| task.tabulated().column_endings().contains(&last_word));
        is_probability || is_of_target || is_explanation_column(name) || ["status", "caution"].contains(&last_word)
    };
    let [id, others @ ..] = header else { return false };
    id == "id" && others.iter().any(|it| it == "status") && others.iter().all(is_ours)
}

/// How the predictions of a kind of target become cells.
pub(crate) trait Tabulated {
    /// The last word of each column's name, without a rank. A file with any other column is the user's, and is not replaced.
    fn column_endings(&self) -> &'static [&'static str];

    /// The names of the columns that go before `status`, and of those that go after it.
    fn header(&self, model: &Model, columns: PredictionColumns) -> [Vec<String>; 2];

    /// The cells of both parts, for the prediction at an index. The first cell is null where the model abstains.
    fn cells(&self, model: &Model, columns: PredictionColumns, prediction: (&Predictions, usize)) -> [Vec<Value>; 2];
}

impl Task {
    fn tabulated(self) -> &'static dyn Tabulated {
        target_of!(self)
    }
}

/// From the mildest to the gravest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    Unfamiliar,
    Abstained,
    Unreadable,
}

/// The predictions of one target, or of several side by side.
#[derive(Clone, Copy)]
pub(crate) struct PredictionTable<'a> {
    pub columns: PredictionColumns,
    pub models: &'a [Arc<Model>],
}

impl PredictionTable<'_> {
    pub fn header(self) -> Vec<String> {
        let of_target = |model: &Arc<Model>| {
            let prefix = model.column_prefix(self.models.len());
            let with_prefix = |names: Vec<String>| names.iter().map(|name| format!("{prefix}{name}")).collect();
            model.schema().task().tabulated().header(model, self.columns).map(with_prefix)
        };
        self.arranged("id".into(), self.models.iter().map(of_target).collect(), "status".into(), "caution".into())
    }

    pub fn cells(self, row: &PredictedRow) -> Vec<Value> {
        let mut gravest = Status::Ok;
        let of_target = |(model, answer): (&Arc<Model>, &Answer)| {
            let mut cells = model.schema().task().tabulated().cells(model, self.columns, answer.prediction());
            // An unfamiliar example's confidence and interval are as doubtful as its prediction, so all are blanked.
            if row.is_unreadable || (self.columns.abstain_unfamiliar && answer.caution.is_some()) {
                cells.iter_mut().for_each(|part| part.fill(Value::Null));
            }
            gravest = gravest.max(match answer.caution {
                _ if row.is_unreadable => Status::Unreadable,
                _ if cells[0][0].is_null() => Status::Abstained,
                Some(_) => Status::Unfamiliar,
                None => Status::Ok,
            });
            cells
        };
        let targets = self.models.iter().zip(&row.answers).map(of_target).collect();
        let caution = row.caution().filter(|_| self.columns.cautions).map_or(String::new(), Caution::to_string);
        self.arranged(row.id.clone().into(), targets, json!(gravest), caution.into())
    }

    /// A single target has the status between its two parts. Several targets have it after them all.
    fn arranged<T>(self, id: T, mut targets: Vec<[Vec<T>; 2]>, status: T, caution: T) -> Vec<T> {
        let after_status = if let [[_, after]] = &mut targets[..] { std::mem::take(after) } else { Vec::new() };
        let before_status = [id].into_iter().chain(targets.into_iter().flatten().flatten());
        before_status.chain([status]).chain(after_status).chain(self.columns.cautions.then_some(caution)).collect()
    }
}
