//! The classes that a user lists, with their descriptions.

use std::collections::BTreeMap;

use super::ReadOptions;
use crate::Result;
use crate::data::formats::{Table, TableOptions};
use crate::data::io::Source;
use crate::data::strings::{NameIndex, trim};

const NAME_COLUMNS: [&str; 5] = ["class", "label", "name", "tag", "category"];
const DESCRIPTION_COLUMNS: [&str; 3] = ["description", "definition", "text"];

impl ReadOptions {
    pub(super) fn lists_classes(&self) -> bool {
        !self.classes.is_empty() || self.class_file.is_some()
    }

    /// Each listed class with its description, which may be empty. Without a list, those of the earlier model.
    pub(crate) fn listed_classes(&self) -> Result<Vec<(String, String)>> {
        let mut listed = self.class_file.as_ref().map_or(Ok(Vec::new()), read)?;
        listed.extend(self.classes.iter().map(|name| (trim(name).to_owned(), String::new())));
        listed.retain(|(name, _)| !name.is_empty());
        let inherited = self.model_of_labels().filter(|_| listed.is_empty());
        Ok(inherited.map_or(listed, |schema| schema.descriptions.clone().into_iter().collect()))
    }

    /// The descriptions of those of these `classes` that are listed, under the spellings that the classes have.
    pub(super) fn descriptions_of(&self, classes: &[String]) -> Result<BTreeMap<String, String>> {
        let index = NameIndex::new(classes);
        let respelled =
            |(name, description): (String, String)| Some((classes[index.find(&name)?].clone(), description));
        // The notes on the file have been given when the labels were read.
        Ok(crate::notices::collect(|| self.listed_classes()).0?.into_iter().rev().filter_map(respelled).collect())
    }
}

/// Reads a table with the columns `class` and `description`. Without a header, they are the first two.
fn read(file: &Source) -> Result<Vec<(String, String)>> {
    let expected = [&NAME_COLUMNS[..], &DESCRIPTION_COLUMNS].concat();
    let find = |table: &Table, names: &[&str]| names.iter().find_map(|name| table.find(name));
    let table = match Table::open(file, &TableOptions::default(), &expected) {
        Ok(table) if find(&table, &expected).is_some() => table,
        _ => Table::open(file, &TableOptions { no_header: true, ..TableOptions::default() }, &[])?,
    };
    let name = find(&table, &NAME_COLUMNS).unwrap_or(0);
    let only_other = (table.header.len() == 2).then(|| 1 - name);
    let description = find(&table, &DESCRIPTION_COLUMNS).or(only_other);
    let mut listed = Vec::new();
    for row in table.first_pass()? {
        let row = row?;
        listed.push((row.get(name).to_owned(), description.map_or("", |column| row.get(column)).to_owned()));
    }
    if listed.is_empty() {
        table.refuse("it lists no class; give it the columns class and description")
    } else {
        Ok(listed)
    }
}
