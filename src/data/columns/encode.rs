//! Turns the rows of a surveyed table into numbers, for training and for prediction alike.

use super::Survey;
use crate::Result;
use crate::data::dataset::{Column, ColumnKind, TableStyle};
use crate::data::formats::{Record, Table, TableName};
use crate::data::strings::{Cell, Convention, NameIndex, Notation, list, quote};
use crate::notices::{note, warning};

/// How one of the model's columns is read from this table. `Absent` is a column that the table lacks, and `Value` is a
/// column of numbers, dates or booleans.
enum Field {
    Absent,
    Value { position: usize, convention: Convention },
    Category { position: usize, name: String, levels: NameIndex, warned: bool },
}

/// Turns one table's rows into the values of a model's columns.
pub struct RowEncoder {
    table: TableName,
    notation: Notation,
    fields: Vec<Field>,
}

impl RowEncoder {
    /// Matches `columns` by name and checks all their cells, so that encoding cannot fail. Their units must match the
    /// units in `style`.
    pub fn new(survey: &Survey, columns: &[Column], style: &TableStyle) -> Result<Self> {
        let field = |(column, position): (&Column, Option<usize>)| {
            let Some(position) = position else { return Ok(Field::Absent) };
            survey.require_computed(position)?;
            if let ColumnKind::Category(levels) = &column.kind {
                let name = quote(&column.name);
                return Ok(Field::Category { position, name, levels: NameIndex::new(levels), warned: false });
            }
            let convention = survey.convention(position, &column.kind)?;
            let place = format!("{}, column {}", survey.table.name, quote(&column.name));
            if column.kind == ColumnKind::Number {
                survey.unit(position).compare(style.unit(&column.name), &place, "the training data")?;
            }
            if survey.cell_unit(position) == "%" {
                note!("percent_as_number", format!("{place}: 12% is read as 12"));
            }
            Ok(Field::Value { position, convention })
        };
        let fields = columns.iter().zip(positions(&survey.table, columns)).map(field).collect::<Result<_>>()?;
        Ok(Self { table: survey.table.name.clone(), notation: survey.table.notation.clone(), fields })
    }

    /// Turns off the warning about unseen categories for the columns listed in `names`.
    pub fn expecting_new(mut self, columns: &[Column], names: &[String]) -> Self {
        for (field, _) in self.fields.iter_mut().zip(columns).filter(|(_, column)| names.contains(&column.name)) {
            if let Field::Category { warned, .. } = field {
                *warned = true;
            }
        }
        self
    }

    /// Appends one value per column.
    pub fn encode(&mut self, row: &Record, values: &mut Vec<f64>) {
        values.extend(self.fields.iter_mut().map(|field| match field {
            Field::Absent => f64::NAN,
            Field::Value { position, convention } => match self.notation.read(row.get(*position)).0 {
                Cell::Number(reading, _) | Cell::Date(reading) => reading.value(*convention),
                Cell::Boolean(value) => value.into(),
                Cell::Missing | Cell::Failed | Cell::Word => f64::NAN,
            },
            Field::Category { position, .. } if self.notation.is_absent(row.get(*position)) => f64::NAN,
            Field::Category { position, name, levels, warned } => {
                let level = levels.find(row.get(*position));
                if level.is_none() && !std::mem::replace(warned, true) {
                    let cell = format!("{}, column {name}: {}", self.table.at(row.line), quote(row.get(*position)));
                    let finding = format!("{cell} and any other category unseen in training count as missing");
                    warning!("unseen_category", finding);
                }
                level.map_or(f64::NAN, |level| level as f64)
            }
        }));
    }
}

/// Finds each column in the table. Names match loosely, but a header goes to the column that it matches best: where a
/// model has both `X` and `x`, a table's `x` is never used for `X`.
pub fn positions(table: &Table, columns: &[Column]) -> Vec<Option<usize>> {
    let names = NameIndex::new(&columns.iter().map(|column| &column.name).collect::<Vec<_>>());
    let position = |(i, column): (usize, &Column)| {
        table.find(&column.name).filter(|&found| names.find(&table.header[found]).is_none_or(|owner| owner == i))
    };
    columns.iter().enumerate().map(position).collect()
}

/// Refuses a table that lacks one of the columns.
pub fn require_columns(table: &Table, columns: &[Column]) -> Result<()> {
    let found = positions(table, columns);
    let missing: Vec<&String> =
        columns.iter().zip(&found).filter(|(_, at)| at.is_none()).map(|(c, _)| &c.name).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let mut others = table.header.clone();
    found.iter().flatten().for_each(|&position| others[position].clear());
    let remedy = match others.iter().all(String::is_empty) {
        true => "add what is missing".into(),
        false => format!("add what is missing, or rename one of {}", list(&others)),
    };
    table.refuse(format!("there is no column {}, which training uses; {remedy}", list(&missing)))
}
