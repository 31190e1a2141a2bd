//! The columns of a predicted class.

use serde_json::{Value, json};

use super::predictions::{PredictionColumns, Tabulated};
use crate::data::Classes;
use crate::metrics::ranked;
use crate::model::{Model, Predictions};

impl Tabulated for Classes {
    fn column_endings(&self) -> &'static [&'static str] {
        &["prediction", "confidence"]
    }

    fn header(&self, model: &Model, columns: PredictionColumns) -> [Vec<String>; 2] {
        let ranks =
            (2..=ranks(model, columns)).flat_map(|rank| [format!("prediction_{rank}"), format!("confidence_{rank}")]);
        let classes = model.schema().class_names().iter().filter(|_| columns.probabilities);
        [vec!["prediction".into(), "confidence".into()], ranks.chain(classes.map(|name| format!("p_{name}"))).collect()]
    }

    fn cells(&self, model: &Model, columns: PredictionColumns, (all, index): (&Predictions, usize)) -> [Vec<Value>; 2] {
        let probabilities = all.outputs(index);
        let order = ranked(probabilities);
        let name = |class: usize| json!(model.schema().class_names()[class]);
        let share = |class: usize| json!((probabilities[class] * 1e8).round() / 1e8);
        let abstains = columns.abstain_below.is_some_and(|least| probabilities[order[0]] < least);
        let runners_up = order[1..ranks(model, columns)].iter().flat_map(|&class| [name(class), share(class)]);
        let shares = (0..probabilities.len()).filter(|_| columns.probabilities).map(share);
        [vec![if abstains { Value::Null } else { name(order[0]) }, share(order[0])], runners_up.chain(shares).collect()]
    }
}

/// How many of the likeliest classes are named.
fn ranks(model: &Model, columns: PredictionColumns) -> usize {
    model.schema().outputs().min(columns.top.unwrap_or(1) as usize)
}
