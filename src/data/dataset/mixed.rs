//! Rows that have free text in some columns, as a kind of field.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::field::{Content, Field};
use super::{Column, Input, Rows, Texts, numbered_columns};
use crate::Key;

/// Rows with one column of texts or more, and any number of other columns.
#[derive(Clone, Debug, Default)]
pub struct Mixed {
    /// The other columns. If there are none, it has no rows either.
    pub(crate) rows: Rows,
    /// For each column of texts, a text for each row.
    pub(crate) texts: Vec<Texts>,
}

/// The text of a row that a learner or a member reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TextField {
    /// One column, by its position among the columns of texts.
    Column(usize),
    /// All of them, one after another.
    Joined,
}

impl Mixed {
    /// One text of each row.
    pub(crate) fn texts_of(&self, field: TextField) -> Texts {
        (0..self.count()).map(|row| self.text(field, row)).collect()
    }

    /// A column that these rows lack gives empty texts.
    fn text(&self, field: TextField, row: usize) -> Cow<'_, str> {
        match (field, &self.texts[..]) {
            (TextField::Column(column), all) => all.get(column).map_or("", |texts| texts.text(row)).into(),
            (TextField::Joined, [only]) => only.text(row).into(),
            (TextField::Joined, all) => {
                let mut joined = String::new();
                for text in all.iter().map(|texts| texts.text(row)).filter(|text| !text.is_empty()) {
                    // A title seldom ends its sentence, and would run on into the body.
                    joined.push_str(if joined.ends_with(char::is_alphanumeric) { ". " } else { " " });
                    joined.push_str(text);
                }
                joined.trim_start().to_owned().into()
            }
        }
    }
}

impl Field for Mixed {
    fn kind(&self) -> &'static str {
        "table"
    }

    fn kind_in_words(&self) -> &'static str {
        "a table with texts"
    }

    fn describe(&self) -> String {
        let count = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let texts = count(self.texts.len(), "text");
        if self.rows.columns == 0 {
            format!("rows of {texts}")
        } else {
            format!("rows of {texts} and {}", count(self.rows.columns, "other column"))
        }
    }

    fn count(&self) -> usize {
        self.texts.first().map_or(0, Texts::len)
    }

    fn input(&self) -> Input {
        let texts = (0..self.texts.len()).map(|column| format!("text {column}")).collect();
        Input::Mixed { columns: numbered_columns(self.rows.columns), texts }
    }

    fn blanks(&self, input: &Input, count: usize) -> Option<Self> {
        let Input::Mixed { columns, texts } = input else { return None };
        let rows = Rows { columns: columns.len(), values: vec![f64::NAN; count * columns.len()] };
        Some(Self { rows, texts: vec![Texts::default().blanks(&Input::Text { column: None }, count)?; texts.len()] })
    }

    fn select(&self, examples: &[usize]) -> Self {
        Self {
            rows: self.rows.select(examples),
            texts: self.texts.iter().map(|texts| texts.select(examples)).collect(),
        }
    }

    fn joined(&self, parts: &[&Self]) -> Option<Self> {
        let rows = self.rows.joined(&Vec::from_iter(parts.iter().map(|part| &part.rows)))?;
        let column = |index: usize| {
            self.texts[index].joined(&parts.iter().map(|part| part.texts.get(index)).collect::<Option<Vec<_>>>()?)
        };
        Some(Self { rows, texts: (0..self.texts.len()).map(column).collect::<Option<_>>()? })
    }

    fn fingerprint(&self, i: usize) -> u64 {
        self.texts.iter().fold(Key(self.rows.fingerprint(i)), |key, texts| Key(key.0 ^ texts.fingerprint(i)).at(0)).0
    }

    /// The texts, which say most to a person, and then the other cells. Each has a line with its column's name.
    fn content<'a>(&'a self, input: &'a Input, i: usize) -> Content<'a> {
        let texts = input.text_columns().iter().zip(&self.texts).map(|(name, texts)| (name, texts.text(i).to_owned()));
        let cells = input.columns().iter().zip(self.rows.row(i));
        let cells = cells.map(|(column, &value)| (&column.name, column.cell(value).unwrap_or_default()));
        let filled = texts.chain(cells).filter(|(_, cell)| !cell.is_empty());
        Content::Text(Vec::from_iter(filled.map(|(name, cell)| format!("{name}: {cell}"))).join("\n").into())
    }

    fn cells(&self) -> &Rows {
        &self.rows
    }

    fn columns<'a>(&self, input: &'a Input) -> &'a [Column] {
        if let Input::Mixed { columns, .. } = input { columns } else { &[] }
    }
}

impl Input {
    /// The names of a table's columns of free text. Plain texts are no table, and have none.
    pub(crate) fn text_columns(&self) -> &[String] {
        if let Self::Mixed { texts, .. } = self { texts } else { &[] }
    }

    /// The names of all columns of a table that are inputs, with texts or without.
    pub(crate) fn column_names(&self) -> impl Iterator<Item = &str> {
        self.columns().iter().map(|column| &column.name).chain(self.text_columns()).map(String::as_str)
    }
}
