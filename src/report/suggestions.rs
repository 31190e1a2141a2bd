//! Suggestions as the rows of a table, which the user fills in and gives back as a label file.

use serde_json::{Value, json};

use crate::data::{Dataset, EXACT_ID, Examples, exact_prefix};
use crate::recipes::Suggestion;

const EXCERPT_CHARS: usize = 300;

/// Whether a table has the columns of suggestions, with or without a goal.
pub(crate) fn are_suggestion_columns(header: &[String]) -> bool {
    matches!(header, [id, label, others @ ..] if id == "id" && is_label_column(label) && others.contains(&"score".into()))
}

/// Whether the user is to fill in this column of a table of suggestions.
pub(crate) fn is_label_column(name: &str) -> bool {
    name == "label" || (name.ends_with("_label") && !name.starts_with("input_"))
}

/// The header and the rows. With `with_labeled`, the examples that have a label follow the picks.
///
/// A spreadsheet may change an id that looks like a number or a date, so a table `for_spreadsheet` may end in a column
/// that keeps it exact. `ignores_columns` says whether the data was read with `--ignore`.
pub(crate) fn suggestion_table(
    data: &Dataset,
    picks: &[Suggestion],
    [with_labeled, for_spreadsheet, ignores_columns]: [bool; 3],
) -> (Vec<String>, Vec<Vec<Value>>) {
    let labeled = data.labeled().into_iter().filter(|_| with_labeled).map(|i| (i, None));
    let listed = Vec::from_iter(picks.iter().map(|pick| (pick.example, Some(pick.score))).chain(labeled));
    let prefix = exact_prefix(data, listed.iter().map(|&(i, _)| i), ignores_columns).filter(|_| for_spreadsheet);
    let excerpt = matches!(data.examples, Examples::Texts(_)).then_some("excerpt");
    let header = ["id", "label", "score"].into_iter().chain(excerpt).chain(prefix.map(|_| EXACT_ID));
    (header.map(String::from).collect(), listed.into_iter().map(|(i, score)| row(data, i, score, prefix)).collect())
}

fn row(data: &Dataset, i: usize, score: Option<f64>, prefix: Option<&str>) -> Vec<Value> {
    let (id, score) = (data.origin.id(i), score.map(|score| (score * 1e6).round() / 1e6));
    let mut row = vec![json!(id), json!(data.written_label(i)), json!(score)];
    if let Examples::Texts(texts) = &data.examples {
        row.push(texts.excerpt(i, EXCERPT_CHARS).into());
    }
    row.extend(prefix.map(|prefix| format!("{prefix}{id}").into()));
    row
}
