//! Chooses the columns of training tables that can be features, and reads them.

use std::collections::HashSet;

use super::left_out::FREE_TEXT;
use super::{Encoder, LeftOut, Survey, require_columns};
use crate::Result;
use crate::data::dataset::{Column, ColumnKind, Rows};
use crate::data::io::limits;
use crate::data::strings::{Spellings, is_absent, quote};

/// Reads all columns but those in `skip`. The first table decides the columns and their kinds, and the others only add
/// rows and categories.
pub fn read(surveys: &[Survey], skip: &[usize], left_out: &mut LeftOut) -> Result<(Vec<Column>, Rows)> {
    let first = &surveys[0];
    let mut columns = Vec::new();
    for (position, name) in first.table.header.iter().enumerate().filter(|(position, _)| !skip.contains(position)) {
        if !name.is_empty() {
            columns.push(Column { name: name.clone(), kind: first.kind(position) });
        } else if !first.is_blank(position) {
            left_out.add(&format!("#{}", position + 1), "no name in the header");
        }
    }
    let columns = name_categories(surveys, columns, left_out)?;
    encode(surveys, &columns).map(|rows| (columns, rows))
}

/// Reads the `columns` of an earlier model. None of them may be `taken` as the target, the id or the group, or be
/// ignored.
pub fn read_like(surveys: &[Survey], columns: &[Column], taken: &[usize], left_out: &mut LeftOut) -> Result<Rows> {
    let table = &surveys[0].table;
    require_columns(table, columns)?;
    let used: HashSet<_> = columns.iter().filter_map(|column| table.find(&column.name)).collect();
    for (position, name) in table.header.iter().enumerate() {
        match (used.contains(&position), taken.contains(&position)) {
            (true, true) => return table.refuse(format!("the model reads {}; give it no other role", quote(name))),
            (false, false) if !name.is_empty() => left_out.add(name, "not read by the model"),
            (true, false) | (false, _) => {}
        }
    }
    encode(surveys, columns)
}

fn encode(surveys: &[Survey], columns: &[Column]) -> Result<Rows> {
    let rows: usize = surveys.iter().map(|survey| survey.rows).sum();
    let cells = rows.saturating_mul(columns.len());
    if cells > limits::CELLS {
        let problem = format!("{cells} cells are over the limit of {}", limits::CELLS);
        return surveys[0].table.refuse(format!("{problem}; train on fewer rows"));
    }
    let mut values = Vec::with_capacity(cells);
    for survey in surveys {
        let mut encoder = Encoder::new(survey, columns)?;
        for row in survey.table.rows()? {
            encoder.encode(&row?, &mut values);
        }
    }
    Ok(Rows { columns: columns.len(), values })
}

/// Collects the names of each category column. A column whose values hardly repeat is free text or ids, and is left
/// out.
fn name_categories(surveys: &[Survey], columns: Vec<Column>, left_out: &mut LeftOut) -> Result<Vec<Column>> {
    let mut spellings: Vec<Spellings> = columns.iter().map(|_| Spellings::default()).collect();
    for Survey { table, .. } in surveys {
        let categories = columns.iter().enumerate().filter(|(_, c)| matches!(c.kind, ColumnKind::Category(_)));
        let text_columns: Vec<_> = categories.filter_map(|(i, c)| Some((i, table.find(&c.name)?))).collect();
        if text_columns.is_empty() {
            continue;
        }
        for row in table.rows()? {
            let row = row?;
            for &(i, position) in &text_columns {
                if !is_absent(row.get(position)) && spellings[i].distinct() <= limits::LEVELS {
                    spellings[i].add(row.get(position));
                }
            }
        }
    }
    let finish = |(mut column, spellings): (Column, Spellings)| {
        if let ColumnKind::Category(levels) = &mut column.kind {
            let (distinct, total) = (spellings.distinct(), spellings.total());
            if distinct > limits::LEVELS || distinct == total || (distinct > 20 && 2 * distinct > total) {
                left_out.add(&column.name, FREE_TEXT);
                return None;
            }
            *levels = spellings.into_names(&format!("column {}", quote(&column.name)));
        }
        Some(column)
    };
    Ok(columns.into_iter().zip(spellings).filter_map(finish).collect())
}
