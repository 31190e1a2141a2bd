//! Works out the [`Form`] of a table.

use std::collections::BTreeSet;

use crate::Result;
use crate::data::columns::{Survey, positions};
use crate::data::dataset::{Column, ColumnKind, Form, NewCell};
use crate::data::load::roles::Roles;
use crate::data::strings::{Cell, Convention, Notation, duration, is_currency, is_odd_spelling};

pub fn form_of(survey: &Survey, inputs: &[Column], roles: &Roles) -> Result<Form> {
    let table = &survey.table;
    let mut columns = Vec::new();
    let positions = positions(table, inputs);
    for (position, name) in table.header.iter().enumerate() {
        let is_id = roles.id_name.as_ref() == Some(name);
        let field = match positions.iter().position(|&it| it == Some(position)) {
            Some(index) => {
                let kind = &inputs[index].kind;
                let cells = table.cells(name)?;
                let convention = survey.evident_convention(position, kind).unwrap_or(Convention::American);
                let spellings = spellings(&cells, convention, &table.notation);
                let flags = flags(if *kind == ColumnKind::Boolean { &cells } else { &[] });
                NewCell::Input { index, around: around(survey.cell_unit(position)), flags, spellings }
            }
            None if name.is_empty() || (roles.taken.contains(&position) && !is_id) => NewCell::Blank,
            None => match &table.cells(name)?[..] {
                [] if is_id => NewCell::Serial { prefix: String::new(), next: 1, digits: 1 },
                [first, rest @ ..] if !first.is_empty() && !rest.is_empty() && rest.iter().all(|it| it == first) => {
                    NewCell::Same(first.clone())
                }
                cells => serial(cells).unwrap_or(NewCell::Blank),
            },
        };
        columns.push((name.clone(), field));
    }
    let has_header = !table.is_headerless;
    let separator = table.separator();
    Ok(Form { columns, has_header, separator, has_decimal_comma: survey.has_decimal_commas() })
}

fn around(unit: &str) -> [String; 2] {
    match unit {
        _ if duration::is_duration(unit) => Default::default(),
        "" | "%" => [String::new(), unit.into()],
        _ if is_currency(unit) => [unit.into(), String::new()],
        _ => [String::new(), format!(" {unit}")],
    }
}

fn spellings(cells: &[String], convention: Convention, notation: &Notation) -> Vec<(f64, String)> {
    let spelling = |text: &String| match notation.read(text) {
        (Cell::Number(reading, _) | Cell::Date(reading), None) => Some((reading.value(convention), text.clone())),
        _ => None,
    };
    BTreeSet::from_iter(cells).into_iter().filter(|text| is_odd_spelling(text)).filter_map(spelling).collect()
}

fn flags(cells: &[String]) -> [String; 2] {
    let is_yes_or_no = cells.iter().any(|cell| ["yes", "no"].contains(&cell.to_lowercase().as_str()));
    [false, true].map(|flag| {
        let own = cells.iter().find(|cell| matches!(Cell::read(cell), Cell::Boolean(it) if it == flag));
        own.cloned().unwrap_or(if is_yes_or_no { ["no", "yes"][usize::from(flag)].into() } else { flag.to_string() })
    })
}

/// The next serial number, if all cells are one prefix followed by a number, and no number occurs twice.
fn serial(cells: &[String]) -> Option<NewCell> {
    let prefix = cells.first()?.trim_end_matches(|c: char| c.is_ascii_digit());
    let number = |cell: &String| Some((cell.strip_prefix(prefix)?.parse::<u32>().ok()?, cell.len() - prefix.len()));
    let mut numbers = cells.iter().map(number).collect::<Option<Vec<_>>>()?;
    numbers.sort_unstable();
    let &(last, digits) = numbers.last().filter(|_| numbers.is_sorted_by(|a, b| a.0 < b.0))?;
    let is_value = !prefix.is_empty() && !matches!(Cell::read(&cells[0]), Cell::Word);
    (!is_value).then(|| NewCell::Serial { prefix: prefix.into(), next: u64::from(last) + 1, digits })
}
