//! Estimates as the rows of a table.

use serde_json::{Value, json};

use super::suggestions::HeaderAndRows;
use crate::answers::estimate::Row;
use crate::answers::{Estimates, Question};
use crate::metrics::rounded_for;

const COLUMNS: [&str; 6] = ["quantity", "estimate", "lower", "upper", "labels_alone_lower", "labels_alone_upper"];
const TARGET: &str = "target";
const BY: &str = "by";
const MORE_LABELS: &str = "more_labels";

/// Whether a table has the columns of estimates, and no column that someone has added.
pub(crate) fn are_estimate_columns(header: &[String]) -> bool {
    header.iter().filter(|name| ![TARGET, BY, MORE_LABELS].contains(&name.as_str())).eq(COLUMNS)
}

/// Takes the name and the estimates of each target, and the `question` that one of them has answered.
pub(crate) fn estimate_table(targets: &[(&str, Estimates)], question: &Question) -> HeaderAndRows {
    let line = |target: Value, by: Value, figures: Vec<Value>, more_labels: Value| {
        let leading = [(targets.len() > 1).then_some(target), question.by.as_ref().map(|_| by)].into_iter().flatten();
        Vec::from_iter(leading.chain(figures).chain(question.within.map(|_| more_labels)))
    };
    let header = line(TARGET.into(), BY.into(), COLUMNS.map(Value::from).into(), MORE_LABELS.into());
    let rows = targets.iter().flat_map(|(target, estimates)| {
        estimates.rows.iter().map(move |row| line(json!(target), json!(row.by), figures(row), json!(row.more_labels)))
    });
    (header.iter().filter_map(|name| name.as_str().map(String::from)).collect(), rows.collect())
}

/// The cells of [`COLUMNS`], with the digits that the interval's width calls for. An exact figure keeps all its digits.
fn figures(row: &Row) -> Vec<Value> {
    let Some(([estimate, lower, upper], [_, alone_lower, alone_upper])) = row.estimate.zip(row.labels_alone) else {
        return [vec![json!(row.quantity)], vec![Value::Null; COLUMNS.len() - 1]].concat();
    };
    let tidy =
        |value: f64| json!(rounded_for(value, upper - lower).parse().ok().filter(|_| upper > lower).unwrap_or(value));
    [json!(row.quantity)].into_iter().chain([estimate, lower, upper, alone_lower, alone_upper].map(tidy)).collect()
}
