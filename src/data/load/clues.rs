//! Reads the columns that are not inputs, but may show groups or time order.

use super::roles::Roles;
use crate::data::columns::Survey;
use crate::data::dataset::{Clue, Column, ColumnKind, OrderChoice};
use crate::data::formats::Table;
use crate::data::strings::{Cell, Convention, fold, quote};
use crate::settings::ORDER;
use crate::{Key, Result};

/// Only this many columns are read, which bounds the memory that they take.
const MOST_CLUES: usize = 16;

/// The column that the setting `order` names, as the header spells it. The column must hold dates or numbers.
pub fn order_choice(survey: &Survey, roles: &Roles) -> Result<OrderChoice> {
    let Some(position) = roles.order else { return Ok(OrderChoice::Unsaid) };
    let name = &survey.table.header[position];
    let kind = survey.plain_kind(position);
    if !matches!(kind, ColumnKind::Number | ColumnKind::Date { .. }) {
        let problem = format!("the column {} of {ORDER} holds neither dates nor numbers", quote(name));
        return survey.table.refuse(format!("{problem}; write dates like 2024-01-31, or number the rows"));
    }
    // An order that is ambiguous, like that of 01/02/2024, is refused here.
    survey.convention(position, &kind)?;
    Ok(OrderChoice::Column(name.clone()))
}

/// Reads the columns with these `names`. Each of the `parts` of the data is its table, if it is one, and its number of
/// examples.
pub fn read(names: &[&String], parts: &[(Option<&Survey>, usize)]) -> Result<Vec<Clue>> {
    let Some(&(Some(first), _)) = parts.first().filter(|_| !names.is_empty()) else { return Ok(Vec::new()) };
    let column =
        |name: &&String| Some(Column { name: (*name).clone(), kind: first.plain_kind(first.table.find(name)?) });
    let columns = Vec::from_iter(names.iter().filter_map(column).take(MOST_CLUES));
    let mut values = vec![Vec::new(); columns.len()];
    for &(survey, count) in parts {
        let Some(survey) = survey else {
            values.iter_mut().for_each(|own| own.resize(own.len() + count, f64::NAN));
            continue;
        };
        let place = |column: &Column| {
            let position = survey.table.find(&column.name)?;
            Some((position, survey.evident_convention(position, &column.kind)))
        };
        let places = Vec::from_iter(columns.iter().map(place));
        for row in survey.table.rows()? {
            let row = row?;
            for ((own, column), place) in values.iter_mut().zip(&columns).zip(&places) {
                let read =
                    |(position, convention)| value_of(&survey.table, row.get(position), &column.kind, convention);
                own.push(place.and_then(read).unwrap_or(f64::NAN));
            }
        }
    }
    Ok(columns.into_iter().zip(values).map(|(column, values)| Clue { column, values: values.into() }).collect())
}

/// A cell that cannot be read, or is ambiguous without a `convention`, has no value: a clue never refuses a file.
fn value_of(table: &Table, text: &str, kind: &ColumnKind, convention: Option<Convention>) -> Option<f64> {
    if let ColumnKind::Category(_) = kind {
        // A float holds 53 bits of the hash exactly.
        return (!table.notation.is_absent(text)).then(|| (Key(0).named(&fold(text)).0 >> 11) as f64);
    }
    let (Cell::Number(reading, _) | Cell::Date(reading)) = table.notation.read(text).0 else { return None };
    let [american, european] = [Convention::American, Convention::European].map(|it| reading.value(it));
    convention.map(|convention| reading.value(convention)).or((american == european).then_some(american))
}
