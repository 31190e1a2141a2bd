//! Data sets from values that a program already holds.

use std::collections::BTreeSet;

use super::{
    Column, ColumnKind, Dataset, Examples, ImageSize, Images, Input, Labels, Origin, Resolution, Rows, Schema,
};
use crate::{Error, Result};

impl Examples {
    /// Rows of numbers, all of one length. NaN is a missing value.
    pub fn rows(rows: impl IntoIterator<Item = impl AsRef<[f64]>>) -> Result<Self> {
        let (mut columns, mut values) = (None, Vec::new());
        for (index, row) in rows.into_iter().enumerate() {
            let row = row.as_ref();
            let width = *columns.get_or_insert(row.len().max(1));
            if row.len() != width || row.iter().any(|value| value.is_infinite()) {
                return Err(Error::input(format!("row {index} must hold {width} values, none of them infinite")));
            }
            values.extend_from_slice(row);
        }
        Ok(Self::Rows(Rows { columns: columns.unwrap_or(0), values }))
    }

    /// Images of one size, one after another, each with its channels innermost.
    pub fn images(size: ImageSize, pixels: Vec<u8>) -> Result<Self> {
        Resolution::of(size).check().map_err(Error::Input)?;
        if !(1..=4).contains(&size.channels) || !pixels.len().is_multiple_of(size.bytes()) {
            return Err(Error::input(format!("{} bytes are no images of {size}, with 1 to 4 channels", pixels.len())));
        }
        Ok(Self::Images(Images { size, pixels: pixels.into() }))
    }

    /// Texts of any length.
    pub fn texts(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::Texts(texts.into_iter().collect())
    }
}

impl Dataset {
    /// Examples with a number to predict; `None` is unlabeled.
    pub fn regression(examples: Examples, values: impl IntoIterator<Item = Option<f64>>) -> Result<Self> {
        Self::in_memory(examples, Labels::Values(values.into_iter().collect()), None)
    }

    /// Examples with a class to predict; `None` is unlabeled. Predictions list the classes in order of name.
    pub fn classification<S: AsRef<str>>(
        examples: Examples,
        names: impl IntoIterator<Item = Option<S>>,
    ) -> Result<Self> {
        let names = Vec::from_iter(names);
        let classes = Vec::from_iter(names.iter().flatten().map(S::as_ref).collect::<BTreeSet<_>>());
        let class = |name: &Option<S>| Some(classes.binary_search(&name.as_ref()?.as_ref()).ok()? as u32);
        let labels = Labels::Classes(names.iter().map(class).collect());
        Self::in_memory(examples, labels, Some(classes.into_iter().map(String::from).collect()))
    }

    fn in_memory(examples: Examples, labels: Labels, classes: Option<Vec<String>>) -> Result<Self> {
        if labels.len() != examples.len() {
            return Err(Error::input(format!("{} examples came with {} labels", examples.len(), labels.len())));
        }
        let (input, array_width) = match &examples {
            Examples::Rows(rows) => (Input::Table(numbered_columns(rows.columns)), Some(rows.columns)),
            Examples::Images(images) => (Input::Images(images.size), None),
            Examples::Texts(_) => (Input::Text { column: None }, None),
        };
        let schema = Schema { array_width, ..Schema::new(input, classes) };
        Ok(Self { schema, examples, labels, groups: None, origin: Origin::default() })
    }
}

pub fn numbered_columns(count: usize) -> Vec<Column> {
    (0..count).map(|i| Column { name: i.to_string(), kind: ColumnKind::Number }).collect()
}
