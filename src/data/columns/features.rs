//! Chooses the columns of training tables that can be features, and reads them.

use std::collections::{BTreeMap, HashSet};

use super::free_text::is_free_text;
use super::left_out::FREE_TEXT;
use super::{LeftOut, RowEncoder, Survey, positions, require_columns};
use crate::Result;
use crate::data::dataset::{Column, ColumnKind, Input, Rows, TableStyle};
use crate::data::formats::Table;
use crate::data::io::limits;
use crate::data::strings::{Cell, Spellings, have_decimal_twins, quote};
use crate::notices::warning;

/// Reads all columns but those in `skip`. The first table decides the columns and their kinds, and the others only add
/// rows and categories. The `wanted` columns are not left out. The names of the columns of free text go to `texts`, if
/// that is given, and otherwise those columns are left out.
pub fn read(
    surveys: &[Survey],
    skip: &[usize],
    wanted: &[String],
    texts: Option<&mut Vec<String>>,
    left_out: &mut LeftOut,
) -> Result<(Vec<Column>, Rows)> {
    let first = &surveys[0];
    let mut columns = Vec::new();
    for (position, name) in first.table.header.iter().enumerate().filter(|(position, _)| !skip.contains(position)) {
        if first.table.is_index(position) {
            left_out.add(name, "the frame's index");
        } else if !name.is_empty() {
            columns.push(Column { name: name.clone(), kind: first.kind(position) });
        } else if !first.is_blank(position) {
            left_out.add(&format!("#{}", position + 1), "no name in the header");
        }
    }
    refuse_sparse_vectors(&first.table, &columns)?;
    let columns = name_categories(surveys, columns, wanted, texts, left_out)?;
    for (column, position) in columns.iter().zip(positions(&first.table, &columns)) {
        position.filter(|_| column.kind == ColumnKind::Number).into_iter().for_each(|at| first.report_twins(at));
    }
    let style = TableStyle { units: units(first, &columns), ..TableStyle::default() };
    encode(surveys, &columns, &style).map(|rows| (columns, rows))
}

/// Spark stores a sparse vector as a list of positions and a list of values, so a list's n-th item means something else
/// in each row.
fn refuse_sparse_vectors(table: &Table, columns: &[Column]) -> Result<()> {
    let has_part = |vector: &str, part: &str| table.header.contains(&format!("{vector}.{part}"));
    let mut vectors = columns.iter().filter_map(|column| column.name.strip_suffix(".indices.0"));
    match vectors.find(|vector| has_part(vector, "size") && has_part(vector, "values.0")) {
        Some(vector) => table.refuse(format!(
            "column {} holds sparse vectors, as Spark stores them; write it through pyspark.ml.functions.vector_to_array",
            quote(vector)
        )),
        None => Ok(()),
    }
}

/// The unit of each numeric column that has a unit. A category column is included only if it holds percentages, since
/// later workbooks must then be read as displayed (12%) rather than as stored (0.12).
pub fn units(survey: &Survey, columns: &[Column]) -> BTreeMap<String, String> {
    let unit = |column: &Column| {
        let unit = survey.unit(survey.table.find(&column.name)?).name;
        let counts = unit == "%" || (column.kind == ColumnKind::Number && !unit.is_empty());
        counts.then(|| (column.name.clone(), unit))
    };
    columns.iter().filter_map(unit).collect()
}

/// Reads the cells of an earlier model's `input`. None of them may be `taken` as the target, the id or the group, or be
/// ignored.
pub fn read_like(
    surveys: &[Survey],
    input: &Input,
    style: &TableStyle,
    taken: &[usize],
    left_out: &mut LeftOut,
) -> Result<Rows> {
    let table = &surveys[0].table;
    let columns = input.columns();
    require_columns(table, columns)?;
    let used: HashSet<_> = input.column_names().filter_map(|name| table.find(name)).collect();
    for (position, name) in table.header.iter().enumerate() {
        match (used.contains(&position), taken.contains(&position)) {
            (true, true) => return table.refuse(format!("the model reads {}; give it no other role", quote(name))),
            (false, false) if !name.is_empty() => left_out.add(name, "not read by the model"),
            (true, false) | (false, _) => {}
        }
    }
    encode(surveys, columns, style)
}

pub fn encode(surveys: &[Survey], columns: &[Column], style: &TableStyle) -> Result<Rows> {
    let rows: usize = surveys.iter().map(|survey| survey.rows).sum();
    let cells = rows.saturating_mul(columns.len());
    if cells > limits::CELLS {
        let problem = format!("{cells} cells are over the limit of {}", limits::CELLS);
        return surveys[0].table.refuse(format!("{problem}; train on fewer rows"));
    }
    let mut values = Vec::with_capacity(cells);
    for survey in surveys {
        let mut encoder = RowEncoder::new(survey, columns, style)?;
        for row in survey.table.rows()? {
            encoder.encode(&row?, &mut values);
        }
    }
    Ok(Rows { columns: columns.len(), values })
}

/// Collects the names of each category column. A column whose values hardly repeat is free text or ids.
fn name_categories(
    surveys: &[Survey],
    columns: Vec<Column>,
    wanted: &[String],
    mut texts: Option<&mut Vec<String>>,
    left_out: &mut LeftOut,
) -> Result<Vec<Column>> {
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
                if !table.notation.is_absent(row.get(position)) && spellings[i].distinct() <= limits::LEVELS {
                    spellings[i].add(table.notation.unescaped(row.get(position)));
                }
            }
        }
        // Another file may write 1.1 as 1.10, so only the first table decides whether these are two categories.
        if std::ptr::eq(table, &surveys[0].table) {
            spellings.iter_mut().for_each(|column| column.keeps_decimals = have_decimal_twins(column.texts()));
        }
    }
    let finish = |(mut column, spellings): (Column, Spellings)| {
        if let ColumnKind::Category(levels) = &mut column.kind {
            let distinct = spellings.distinct();
            let total = spellings.total();
            let hardly_repeats = distinct == total || (distinct > 20 && 2 * distinct > total);
            let first = &surveys[0].table;
            let is_declared = first.find(&column.name).is_some_and(|position| first.declares_categories(position));
            let is_text = (hardly_repeats || !is_declared) && is_free_text(&column.name, &spellings, hardly_repeats);
            if let Some(texts) = texts.as_mut().filter(|_| is_text) {
                texts.push(column.name);
                return None;
            }
            if distinct > limits::LEVELS || (hardly_repeats && !wanted.contains(&column.name)) {
                left_out.add(&column.name, FREE_TEXT);
                if let Some(unit) = unknown_unit(&spellings) {
                    let problem =
                        format!("column {} is left out, as {} is not a known unit", quote(&column.name), quote(unit));
                    warning!("units_in_cells", problem, "if it holds measurements, move the unit to the header");
                }
                return None;
            }
            *levels = spellings.into_names(&format!("column {}", quote(&column.name)), &surveys[0].table.notation);
        }
        Some(column)
    };
    Ok(columns.into_iter().zip(spellings).filter_map(finish).collect())
}

/// The suffix that follows the number in every cell, if all cells share a suffix.
fn unknown_unit(spellings: &Spellings) -> Option<&str> {
    let mut units = spellings.texts().map(|text| {
        let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && !"+-.,".contains(c))?);
        Cell::is_number(number).then_some(unit.trim())
    });
    let first = units.next()??;
    (spellings.distinct() > 2 && units.all(|unit| unit == Some(first))).then_some(first)
}
