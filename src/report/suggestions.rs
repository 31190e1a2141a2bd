//! Suggestions as the rows of a table, which the user fills in and gives back as a label file.

use serde_json::{Value, json};

use crate::Result;
use crate::data::{Content, Dataset, EXACT_ID, FINGERPRINT, exact_prefix, excerpt};
use crate::recipes::{Options, Suggestion, draw_at_random};

const EXCERPT_CHARS: usize = 300;
/// The column that tells a label file's reader how each example was picked, and what it says of a random sample.
const PICKED: [&str; 2] = ["picked", "random"];

/// Whether a table has the columns of suggestions, with or without a goal.
pub(crate) fn are_suggestion_columns(header: &[String]) -> bool {
    let is_own = |name: &String| ["score", "excerpt", EXACT_ID, FINGERPRINT].contains(&name.as_str());
    let [id, label, others @ ..] = header else { return false };
    // With a goal, the inputs stand before the fingerprint. A column after it is the user's.
    let has_goal =
        others.iter().any(|name| name.ends_with("prediction")) && others.last().is_some_and(|it| it == FINGERPRINT);
    let is_of_draw = |name: &String| is_own(name) || is_label_column(name) || name == PICKED[0];
    let is_drawn = others.contains(&PICKED[0].into()) && others.iter().all(is_of_draw);
    let is_chosen = others.contains(&"score".into()) && (has_goal || others.iter().all(is_own));
    id == "id" && is_label_column(label) && (is_drawn || is_chosen)
}

/// Whether the user is to fill in this column of a table of suggestions.
pub(crate) fn is_label_column(name: &str) -> bool {
    name == "label" || (name.ends_with("_label") && !name.starts_with("input_"))
}

/// How a table that will come back as a label file is written.
#[derive(Clone, Copy)]
pub(crate) struct Worksheet {
    /// Whether the examples that have a label follow the picks.
    pub with_labeled: bool,
    /// A spreadsheet may change an id that looks like a number or a date, so its table may get a column that keeps it
    /// exact.
    pub for_spreadsheet: bool,
    /// Whether the format has no types, so that each cell can keep the spelling that it has in the data.
    pub is_text: bool,
    /// Whether the data was read with the setting `ignore`.
    pub ignores_columns: bool,
}

pub(crate) type HeaderAndRows = (Vec<String>, Vec<Vec<Value>>);

impl Worksheet {
    /// Appends the columns that tie each row to its example, which is given with the data of its target.
    pub(super) fn identify(self, (header, rows): &mut HeaderAndRows, examples: &[(&Dataset, usize)]) -> Result<()> {
        let data = examples.first().map(|&(data, _)| data).filter(|_| self.for_spreadsheet);
        let prefix = data.and_then(|data| exact_prefix(data, examples.iter().map(|it| it.1), self.ignores_columns));
        header.extend(prefix.map(|_| EXACT_ID).into_iter().chain([FINGERPRINT]).map(String::from));
        let mut rows = rows.iter_mut();
        for alike in examples.chunk_by(|a, b| std::ptr::eq(a.0, b.0)) {
            let origin = &alike[0].0.origin;
            let fingerprints = origin.fingerprints(&Vec::from_iter(alike.iter().map(|it| it.1)))?;
            for ((&(_, example), fingerprint), row) in alike.iter().zip(fingerprints).zip(&mut rows) {
                row.extend(prefix.map(|prefix| format!("{prefix}{}", origin.id(example)).into()));
                row.push(fingerprint.into());
            }
        }
        Ok(())
    }
}

pub(crate) fn suggestion_table(data: &Dataset, picks: &[Suggestion], sheet: Worksheet) -> Result<HeaderAndRows> {
    let labeled = data.answered().into_iter().filter(|_| sheet.with_labeled).map(|i| (i, None));
    let listed = Vec::from_iter(picks.iter().map(|pick| (pick.example, Some(pick.score))).chain(labeled));
    let of_texts = matches!(data.content(0), Content::Text(_)).then_some("excerpt");
    let header = ["id", "label", "score"].into_iter().chain(of_texts).map(String::from).collect();
    let mut table = (header, listed.iter().map(|&(i, score)| row(data, i, score)).collect());
    sheet.identify(&mut table, &Vec::from_iter(listed.iter().map(|&(i, _)| (data, i))))?;
    Ok(table)
}

/// Draws `count` unlabeled examples at random. With several `targets`, each has its own column of labels.
pub(crate) fn random_table(targets: &[(Dataset, Options)], count: usize, sheet: Worksheet) -> Result<HeaderAndRows> {
    let (data, options) = &targets[0];
    let drawn = draw_at_random(&Vec::from_iter(targets.iter().map(|(data, _)| data)), count, options.seed)?;
    let picks = Vec::from_iter(drawn.iter().map(|&example| Suggestion { example, score: 0.0 }));
    let (mut header, mut rows) = suggestion_table(data, &picks, Worksheet { with_labeled: false, ..sheet })?;
    let name = |(data, _): &(Dataset, Options)| match &data.schema.target {
        Some(target) if targets.len() > 1 => format!("{target}_label"),
        Some(_) | None => "label".into(),
    };
    header.splice(1..3, targets.iter().map(name).chain([PICKED[0].into()]));
    for (row, &example) in rows.iter_mut().zip(&drawn) {
        row.splice(1..3, targets.iter().map(|(data, _)| json!(data.written_label(example))).chain([json!(PICKED[1])]));
    }
    Ok((header, rows))
}

fn row(data: &Dataset, i: usize, score: Option<f64>) -> Vec<Value> {
    let score = score.map(|score| (score * 1e6).round() / 1e6);
    let mut row = vec![json!(data.origin.id(i)), json!(data.written_label(i)), json!(score)];
    if let Content::Text(text) = data.content(i) {
        row.push(excerpt(&text, EXCERPT_CHARS).into());
    }
    row
}
