//! Suspect labels as the rows of a table.

use serde_json::{Value, json};

use super::suggestions::{HeaderAndRows, Worksheet};
use crate::Result;
use crate::data::{Dataset, mean_and_std};
use crate::metrics::rounded_for;
use crate::ordering::OrderBy;
use crate::recipes::Suspect;

/// The header and the rows, from the suspects of each target. With several targets, a column names each label's target.
pub(crate) fn suspect_table(
    targets: &[(Dataset, Vec<Suspect>)],
    count: usize,
    sheet: Worksheet,
) -> Result<HeaderAndRows> {
    let suspects = targets.iter().enumerate().flat_map(|(target, (_, own))| own.iter().map(move |it| (target, it)));
    let mut suspects = Vec::from_iter(suspects);
    suspects.order_by(|a, b| b.1.score.total_cmp(&a.1.score));
    suspects.truncate(count);
    let has_several = targets.len() > 1;
    let header = ["id", "label", "suggested", "score"].into_iter().chain(has_several.then_some("target"));
    // Take the spread from the suggested values, because wild labels would inflate it.
    let spread = |(_, own): &(Dataset, Vec<Suspect>)| {
        mean_and_std(&Vec::from_iter(own.iter().filter_map(|it| it.suggested.as_f64()))).1
    };
    let spreads = Vec::from_iter(targets.iter().map(spread));
    let row = |&(target, suspect): &(usize, &Suspect)| {
        let data = &targets[target].0;
        let is_typed = !sheet.is_text && data.censored.side(suspect.example).is_none();
        let number = data.labels.number(suspect.example).filter(|_| is_typed);
        let label = number.map_or_else(|| json!(data.written_label(suspect.example)), Value::from);
        let tidy = |value: f64| json!(rounded_for(value, spreads[target]).parse().unwrap_or(value));
        let suggested = suspect.suggested.as_f64().map_or_else(|| suspect.suggested.clone(), tidy);
        let score = (suspect.score * 1e4).round() / 1e4;
        let cells = [json!(data.origin.id(suspect.example)), label, suggested, json!(score)];
        cells.into_iter().chain(has_several.then(|| json!(data.schema.target))).collect()
    };
    let mut table = (header.map(String::from).collect(), suspects.iter().map(row).collect());
    let examples = Vec::from_iter(suspects.iter().map(|&(target, it)| (&targets[target].0, it.example)));
    sheet.identify(&mut table, &examples)?;
    Ok(table)
}
