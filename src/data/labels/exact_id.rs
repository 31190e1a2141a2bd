//! The `exact_id` column, which protects ids on their way through a spreadsheet.
//!
//! People fill in the file from `suggest` in a spreadsheet, which turns the id `007` into 7 and `1-2` into a date. So
//! that file may repeat each id behind a prefix, as in `id:007`, which a spreadsheet leaves alone. The prefix also
//! tells a row number from a value of the id column.

use super::Ids;
use super::ids::Miss;
use crate::data::columns::are_distinct_integers;
use crate::data::dataset::Dataset;
use crate::data::strings::{Cell, quote};
use crate::settings::ID;

pub const EXACT_ID: &str = "exact_id";
const OF_COLUMN: &str = "id:";
const OF_ROW: &str = "row:";

/// The prefix for the ids of these examples, or `None` if they are safe without an `exact_id` column. Values of an id
/// column need a prefix if a spreadsheet may change them. Row numbers need a prefix if the table may have a column of
/// ids that they could be mistaken for.
pub fn exact_prefix(
    data: &Dataset,
    mut examples: impl Iterator<Item = usize>,
    ignores_columns: bool,
) -> Option<&'static str> {
    if data.schema.id.is_some() {
        let may_change =
            |id: String| id.contains(|c: char| c.is_ascii_digit()) || matches!(Cell::read(&id), Cell::Boolean(_));
        return examples.any(|i| may_change(data.origin.id(i))).then_some(OF_COLUMN);
    }
    let rows = data.examples.cells();
    let has_rival = (0..rows.columns).any(|column| are_distinct_integers((0..rows.len()).map(|i| rows.row(i)[column])));
    (has_rival || ignores_columns || !data.origin.left_out.is_empty()).then_some(OF_ROW)
}

/// The index of the example that a label file's row means. Its `exact` id decides if it has one, but the row is refused
/// if its plain `id` names another example, since someone may have changed that on purpose.
pub fn find(ids: &Ids, id: &str, exact: &str, examples: usize) -> Result<usize, Miss> {
    let (ids, meant) = match (exact.strip_prefix(OF_ROW), exact.strip_prefix(OF_COLUMN), ids) {
        (_, Some(_), Ids::Numbers) => {
            return Err(Miss::Unclear(format!("is a value of an id column; name that column with {ID}")));
        }
        (Some(number), ..) => (&Ids::Numbers, number),
        (_, Some(value), _) => (ids, value),
        (None, None, _) => return ids.find(id, examples),
    };
    let example = ids.find(meant, examples)?;
    let is_same_number = id.parse::<f64>().is_ok_and(|number| meant.parse() == Ok(number));
    match ids.find(id, examples) {
        Ok(other) if other != example && !is_same_number => {
            let remedy = "if it was changed on purpose, clear that cell and any fingerprint";
            Err(Miss::Contradicted(format!("differs from its {EXACT_ID}, {}; {remedy}", quote(exact))))
        }
        Ok(_) | Err(_) => Ok(example),
    }
}
