//! The columns of predicted tags.

use serde_json::{Value, json};

use super::predictions::{PredictionColumns, Tabulated};
use crate::data::{Classes, Tags, join_tags};
use crate::metrics::chance_of_all_tags;
use crate::model::{Model, Predictions};

impl Tabulated for Tags {
    fn column_endings(&self) -> &'static [&'static str] {
        Classes.column_endings()
    }

    fn header(&self, model: &Model, columns: PredictionColumns) -> [Vec<String>; 2] {
        Classes.header(model, PredictionColumns { top: None, ..columns })
    }

    fn cells(&self, model: &Model, columns: PredictionColumns, (all, index): (&Predictions, usize)) -> [Vec<Value>; 2] {
        let probabilities = all.outputs(index);
        let confidence = chance_of_all_tags(probabilities, model.tag_threshold().unwrap_or_default());
        let share = |probability: &f64| json!((probability * 1e8).round() / 1e8);
        let abstains = columns.abstain_below.is_some_and(|least| confidence < least);
        let prediction = if abstains { Value::Null } else { join_tags(model.tags(probabilities)).into() };
        [
            vec![prediction, share(&confidence)],
            probabilities.iter().filter(|_| columns.probabilities).map(share).collect(),
        ]
    }
}
