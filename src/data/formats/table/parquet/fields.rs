//! From a file's schema to a table's columns. As in JSON Lines, nested values get names like `size.width` and
//! `scores.0`.

use std::collections::HashMap;

use parquet::basic::{ConvertedType, Repetition};
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::{ColumnDescPtr, Type};
use serde_json::Value;

use super::durations::ticks_of_columns;
use super::values::Meaning;
use crate::ordering::OrderBy;

/// One column of the file. A list fills several columns of the table.
pub struct Field {
    pub name: String,
    /// For a list of structs, what follows the item's number in a name.
    suffix: String,
    pub stored: Stored,
    pub width: usize,
    pub is_index: bool,
    pub is_categorical: bool,
    /// Whether it is a list that fills one column, as JSON.
    pub is_whole_list: bool,
}

pub enum Stored {
    Leaf(Leaf),
    /// pandas stores a `RangeIndex` as just its start and its step.
    Range {
        start: i64,
        step: i64,
    },
}

#[derive(Clone)]
pub struct Leaf {
    pub position: usize,
    pub descriptor: ColumnDescPtr,
    pub meaning: Meaning,
}

impl Stored {
    pub fn leaf(&self) -> Option<&Leaf> {
        if let Self::Leaf(leaf) = self { Some(leaf) } else { None }
    }
}

impl Leaf {
    pub fn is_list(&self) -> bool {
        self.descriptor.max_rep_level() > 0
    }
}

impl Field {
    /// Makes a list of plain values fill one column.
    pub fn keep_whole(&mut self) {
        if self.stored.leaf().is_some_and(Leaf::is_list) && self.suffix.is_empty() {
            self.is_whole_list = true;
            self.width = 1;
        }
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        let is_list = self.stored.leaf().is_some_and(Leaf::is_list) && !self.is_whole_list;
        (0..self.width)
            .map(move |i| if is_list { format!("{}.{i}{}", self.name, self.suffix) } else { self.name.clone() })
    }
}

/// The fields, with a stored index first as in pandas' CSV; and the names of the columns that cannot be read. A list's
/// width is 0 until the file's values have been surveyed.
pub fn of(metadata: &FileMetaData) -> (Vec<Field>, Vec<String>) {
    let notes_of = |writer: &str| -> Value {
        let entry = metadata.key_value_metadata().into_iter().flatten().find(|entry| entry.key == writer);
        entry.and_then(|it| serde_json::from_str(it.value.as_ref()?).ok()).unwrap_or_default()
    };
    let pandas = notes_of("pandas");
    // Hugging Face's `datasets` library stores classes as their numbers.
    let datasets = notes_of("huggingface");
    let [indices, columns] =
        ["index_columns", "columns"].map(|key| pandas[key].as_array().map_or(&[][..], Vec::as_slice));
    let types = HashMap::<_, _>::from_iter(columns.iter().map(|column| (column["field_name"].as_str(), column)));
    let schema = metadata.schema_descr();
    let mut fields = Vec::new();
    let mut unsupported = Vec::new();
    let durations = ticks_of_columns(metadata).unwrap_or_default();
    for (position, descriptor) in schema.columns().iter().cloned().enumerate() {
        let root = schema.get_column_root(position);
        let in_pandas = |key: &str| types.get(&Some(root.name())).and_then(|it| it[key].as_str()).unwrap_or_default();
        let meaning = match (Meaning::of(&descriptor), durations.get(position)) {
            (Some(Meaning::Plain), Some(&Some(ticks))) => Some(Meaning::Duration { ticks }),
            // pandas' other engine, fastparquet, stores a duration as a time of day.
            (Some(Meaning::TimeOfDay { ticks }), _) if in_pandas("numpy_type").starts_with("timedelta") => {
                Some(Meaning::Duration { ticks })
            }
            (meaning, _) => meaning,
        };
        let meaning = meaning.filter(|_| descriptor.max_rep_level() < 2);
        let Some((meaning, [name, suffix])) = meaning.zip(split_name(root, descriptor.path().parts())) else {
            unsupported.push(root.name().to_owned());
            continue;
        };
        let leaf = Leaf { position, descriptor, meaning };
        let is_index = indices.contains(&root.name().into());
        let is_class_label = datasets["info"]["features"][root.name()]["_type"] == "ClassLabel";
        let is_categorical = is_class_label || in_pandas("pandas_type") == "categorical";
        let width = usize::from(!leaf.is_list());
        fields.push(Field {
            name,
            suffix,
            width,
            stored: Stored::Leaf(leaf),
            is_index,
            is_categorical,
            is_whole_list: false,
        });
    }
    let range = indices.iter().find_map(|index| {
        let stored = Stored::Range { start: index["start"].as_i64()?, step: index["step"].as_i64()? };
        let name = index["name"].as_str().filter(|&name| fields.iter().all(|field| field.name != name))?;
        Some(Field {
            name: name.into(),
            suffix: String::new(),
            stored,
            width: 1,
            is_index: true,
            is_categorical: false,
            is_whole_list: false,
        })
    });
    fields.extend(range);
    fields.order_by_key(|field| !field.is_index);
    unsupported.dedup();
    (fields, unsupported)
}

/// The parts of a leaf's name before and after an item's number, or `None` inside a map. A list is stored as a group
/// that holds a repeated group that holds the item, and those two inner names are left out.
fn split_name(root: &Type, path: &[String]) -> Option<[String; 2]> {
    let mut node = root;
    let mut parts = [Vec::new(), vec![""]];
    let mut is_in_list = false;
    let mut wrappers = 0;
    for (depth, name) in path.iter().enumerate() {
        if depth > 0 {
            node = node.get_fields().iter().find(|child| child.name() == name)?;
        }
        let info = node.get_basic_info();
        if wrappers > 0 {
            // Some writers repeat a struct itself, with no item inside the repeated group.
            wrappers = if node.is_group() && node.get_fields().len() == 1 { wrappers - 1 } else { 0 };
        } else {
            parts[usize::from(is_in_list)].push(name.trim());
        }
        match info.converted_type() {
            ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE => return None,
            ConvertedType::LIST => wrappers = 2,
            _ => is_in_list |= info.has_repetition() && info.repetition() == Repetition::REPEATED,
        }
    }
    Some(parts.map(|names| names.join(".")))
}
