//! The parts that a column divides the data into.

use std::collections::HashMap;

use crate::data::{Dataset, are_one_name, did_you_mean, quote};
use crate::ordering::OrderBy;
use crate::settings::BY;
use crate::{Error, Result};

/// A column with more values than this is a measurement or an id, and no part would have labels enough.
const MOST_PARTS: usize = 200;
const BLANK: &str = "(blank)";

/// A division of the examples, for an estimate of each part.
pub struct Parts {
    /// As the user spells them, in the order to show them in.
    pub(super) names: Vec<String>,
    /// For each example, the index of its part.
    pub(super) of_examples: Vec<usize>,
}

impl Parts {
    /// By any column of the table that the `data` was read from, whether or not the model reads it.
    pub(crate) fn by_column(data: &Dataset, name: &str) -> Result<Self> {
        if data.schema.target.as_deref().is_some_and(|target| are_one_name(target, name)) {
            return Err(Error::input(format!(
                "{} is the target, which unlabeled rows lack; give {BY} another column",
                quote(name)
            )));
        }
        let rows = data.origin.written_cells(&Vec::from_iter(0..data.examples.len()), &[name])?;
        let cells =
            rows.ok_or_else(|| Error::input(format!("{BY} needs data that is a table; leave it out")))?.concat();
        if cells.iter().all(String::is_empty) {
            let names = Vec::from_iter(data.schema.input.columns().iter().map(|column| column.name.clone()));
            let remedy = did_you_mean(name, &names).unwrap_or_else(|| format!("give {BY} a name from its header"));
            return Err(Error::input(format!("the data has no column {}, or it is blank; {remedy}", quote(name))));
        }
        Self::by_cells(&cells)
    }

    /// By a text for each example. Spellings of one name make one part.
    pub fn by_cells(cells: &[String]) -> Result<Self> {
        let mut names = Vec::<&str>::new();
        let mut name_of = HashMap::new();
        for cell in cells {
            if !name_of.contains_key(cell) {
                let spelling = if cell.is_empty() { BLANK } else { cell };
                let known = names.iter().copied().find(|name| are_one_name(name, spelling));
                name_of.insert(cell, known.unwrap_or(spelling));
                names.extend(known.is_none().then_some(spelling));
            }
            if names.len() > MOST_PARTS {
                return Err(Error::input(format!(
                    "{BY} has over {MOST_PARTS} different values; give it a column of categories"
                )));
            }
        }
        let number = |name: &str| name.parse().unwrap_or(f64::INFINITY);
        let word = |name: &str| (name == BLANK, name.to_lowercase());
        names.order_by(|a, b| number(a).total_cmp(&number(b)).then(word(a).cmp(&word(b))));
        let indices = HashMap::<&str, usize>::from_iter(names.iter().copied().zip(0..));
        let of_examples = cells.iter().map(|cell| indices[name_of[cell]]).collect();
        Ok(Self { names: names.into_iter().map(String::from).collect(), of_examples })
    }
}
