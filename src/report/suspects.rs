//! Suspect labels as the rows of a table.

use serde_json::{Value, json};

use crate::data::{Dataset, EXACT_ID, Labels, exact_prefix};
use crate::metrics::rounded;
use crate::recipes::{Guess, Suspect};

/// The header and the rows. A table `for_spreadsheet` may end in a column that keeps the ids exact, as that of
/// suggestions does. `ignores_columns` says whether the data was read with `--ignore`.
pub(crate) fn suspect_table(
    data: &Dataset,
    suspects: &[Suspect],
    for_spreadsheet: bool,
    ignores_columns: bool,
) -> (Vec<String>, Vec<Vec<Value>>) {
    let prefix = exact_prefix(data, suspects.iter().map(|it| it.example), ignores_columns).filter(|_| for_spreadsheet);
    let header = ["id", "label", "suggested", "score"].into_iter().chain(prefix.map(|_| EXACT_ID));
    let row = |suspect: &Suspect| {
        let label = match &data.labels {
            Labels::Values(values) => json!(values[suspect.example]),
            Labels::Classes(_) => json!(data.label(suspect.example)),
        };
        let suggested = match &suspect.suggested {
            Guess::Number(value) => json!(rounded(*value).parse().unwrap_or(*value)),
            Guess::Class(name) => json!(name),
        };
        let (id, score) = (data.origin.id(suspect.example), (suspect.score * 1e4).round() / 1e4);
        let exact_id = prefix.map(|prefix| json!(format!("{prefix}{id}")));
        [json!(id), label, suggested, json!(score)].into_iter().chain(exact_id).collect()
    };
    (header.map(String::from).collect(), suspects.iter().map(row).collect())
}
