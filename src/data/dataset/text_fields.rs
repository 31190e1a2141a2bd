//! The texts of a row, taken apart and put together.

use std::borrow::Cow;

use super::field::Field;
use super::{Dataset, Examples, Mixed, Rows, TextField, Texts};

impl Examples {
    /// The texts of each column. Plain texts are one column, and other kinds of example have none.
    pub(crate) fn text_columns(&self) -> &[Texts] {
        match self {
            Self::Mixed(mixed) => &mixed.texts,
            other => other.get::<Texts>().map_or(&[], std::slice::from_ref),
        }
    }

    /// An example for each of the `texts`. If these examples are rows, each new row has its text in every column of texts.
    pub(crate) fn filled_with(&self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let texts = Texts::from_iter(texts);
        let Self::Mixed(mixed) = self else { return Self::Texts(texts) };
        let rows = Rows { columns: mixed.rows.columns, values: vec![f64::NAN; mixed.rows.columns * texts.len()] };
        Self::Mixed(Mixed { rows, texts: vec![texts; mixed.texts.len()] })
    }

    /// Each column of texts as examples of its own, if these are rows with texts.
    pub(crate) fn split_into_texts(&self, chosen: &[usize]) -> Option<Vec<Self>> {
        Some(self.get::<Mixed>()?.texts.iter().map(|texts| Self::Texts(texts.select(chosen))).collect())
    }

    /// One text of each row. Examples of any other kind stay as they are.
    pub(crate) fn text_field(&self, field: TextField) -> Cow<'_, Self> {
        let Self::Mixed(mixed) = self else { return Cow::Borrowed(self) };
        Cow::Owned(Self::Texts(mixed.texts_of(field)))
    }

    /// Rows with these `cells`. If the examples have texts beside their cells, each new row gets those of its `origin`.
    pub(crate) fn with_cells(&self, cells: Rows, origin: impl Fn(usize) -> usize) -> Self {
        let Self::Mixed(mixed) = self else { return Self::Rows(cells) };
        let origins = Vec::from_iter((0..cells.len()).map(origin));
        Self::Mixed(Mixed { rows: cells, texts: mixed.texts.iter().map(|texts| texts.select(&origins)).collect() })
    }

    /// The same rows, each with the text of another row in one `column` of texts.
    pub(crate) fn with_texts_from(&self, column: usize, others: &[usize]) -> Self {
        let mut changed = self.clone();
        if let Self::Mixed(mixed) = &mut changed {
            mixed.texts[column] = mixed.texts[column].select(others);
        }
        changed
    }
}

impl Dataset {
    /// The same labels, with one text of each row as the examples. Data of any other kind stays as it is.
    pub(crate) fn text_field(&self, field: TextField) -> Cow<'_, Self> {
        let Cow::Owned(examples) = self.examples.text_field(field) else { return Cow::Borrowed(self) };
        let mut schema = self.schema.clone();
        schema.input = examples.field().input();
        let plain = Self::with_schema(schema, examples, self.labels.clone());
        Cow::Owned(Self { censored: self.censored.clone(), word_rules: self.word_rules, ..plain })
    }
}
