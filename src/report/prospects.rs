//! The picks of an optimisation as the rows of a table, which the user fills in and gives back as a label file.

use serde_json::{Value, json};

use super::cells::{cell, written_cell};
use super::suggestions::{HeaderAndRows, Worksheet, suggestion_table};
use crate::Result;
use crate::data::{EXACT_ID, FINGERPRINT, NameIndex};
use crate::metrics::rounded;
use crate::recipes::{Goal, Prospects, Round, Suggestion};

const OUTLOOK: [&str; 3] = ["prediction", "lower", "upper"];
/// A label file's reader gives these columns a meaning of their own, so an input with such a name is renamed.
const RESERVED: [&str; 9] =
    ["label", "group", "picked", FINGERPRINT, "target", "suggested", "annotation_id", EXACT_ID, "id"];

/// The table of suggestions, with the predictions, any chance and a table's inputs after the score. Where several
/// quantities are measured, each has its own columns, such as `cost_label`.
pub(crate) fn prospect_table(round: Round, prospects: &Prospects, sheet: Worksheet) -> Result<HeaderAndRows> {
    let Prospects { picks, has_chances, .. } = prospects;
    let goals = &round.measured();
    let data = goals[0].data;
    let plain = Vec::from_iter(picks.iter().map(|pick| Suggestion { example: pick.example, score: pick.score }));
    let (mut header, mut rows) = suggestion_table(data, &plain, sheet)?;
    let named = |goal: &Goal, name: &str| match &goal.data.schema.target {
        Some(target) if goals.len() > 1 => format!("{target}_{name}"),
        Some(_) | None => name.into(),
    };
    header.splice(
        3..3,
        goals.iter().flat_map(|goal| OUTLOOK.map(|name| named(goal, name))).chain(has_chances.then(|| "chance".into())),
    );
    header.splice(1..2, goals.iter().map(|goal| named(goal, "label")));
    let columns = data.schema.input.columns();
    let taken = NameIndex::new(&Vec::from_iter(header.iter().map(String::as_str).chain(RESERVED)));
    let name = |name: &String| {
        if taken.find(name).is_some() || name.ends_with("_label") { format!("input_{name}") } else { name.clone() }
    };
    let start = 2 + goals.len() * (1 + OUTLOOK.len()) + usize::from(*has_chances);
    header.splice(start..start, columns.iter().map(|column| name(&column.name)));

    let labeled = data.answered().into_iter().filter(|_| sheet.with_labeled).map(|i| (i, None));
    let listed = Vec::from_iter(picks.iter().map(|pick| (pick.example, Some(pick))).chain(labeled));
    let names = Vec::from_iter(columns.iter().map(|column| &*column.name));
    let written = data.origin.written_cells(&Vec::from_iter(listed.iter().map(|it| it.0)), &names)?;
    for (line, (row, (i, pick))) in rows.iter_mut().zip(listed).enumerate() {
        let outlook = |goal: usize| match pick.and_then(|pick| pick.outlooks[goal]) {
            Some(it) => numbers([it.prediction, it.interval[0], it.interval[1]]),
            None => [const { Value::Null }; 3],
        };
        let cells = columns.iter().zip(data.examples.cells().row(i));
        let cells = cells.enumerate().map(|(index, (column, &value))| match &written {
            Some(texts) => written_cell(column, value, &texts[line][index], sheet.is_text),
            None => cell(column, value),
        });
        let chance = pick.and_then(|pick| pick.chance).map(|chance| (chance * 1e3).round() / 1e3);
        row.splice(3..3, (0..goals.len()).flat_map(outlook).chain(has_chances.then(|| json!(chance))).chain(cells));
        row.splice(1..2, goals.iter().map(|goal| json!(goal.data.written_label(i).filter(|_| pick.is_none()))));
    }
    Ok((header, rows))
}

/// A prediction and the ends of its interval, with the digits that the interval's width calls for.
fn numbers(values @ [_, lower, upper]: [f64; 3]) -> [Value; 3] {
    let width = rounded(upper - lower);
    let decimals = width.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let round = |value: f64| format!("{value:.decimals$}").parse().unwrap_or(value);
    values.map(|value| json!(if upper > lower && !width.contains('e') { round(value) } else { value }))
}
