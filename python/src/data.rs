//! The examples and the labels of one target, once they have been read.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use scant::data::{Dataset, Purpose, ReadOptions, Schema};
use scant::recipes::Options;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::calls::parse_json;
use crate::model::Model;
use crate::source::Source;

#[pyclass(frozen, module = "scant._native")]
pub struct Data(pub Arc<(Dataset, Options)>);

#[pymethods]
impl Data {
    fn ids(&self) -> Vec<String> {
        let (data, _) = &*self.0;
        (0..data.examples.len()).map(|example| data.origin.id(example)).collect()
    }

    fn labels(&self) -> Vec<Option<String>> {
        let (data, _) = &*self.0;
        (0..data.examples.len()).map(|example| data.label(example)).collect()
    }

    /// How many tags each example has, including those that the model lacks.
    fn count_tags(&self) -> Vec<usize> {
        let (data, _) = &*self.0;
        let scant::data::Labels::Tags(sets) = &data.labels else { return Vec::new() };
        sets.iter().map(|set| set.as_ref().map_or(0, Vec::len)).collect()
    }

    /// The name of each column that is not learned from, and the reason.
    fn left_out_columns(&self) -> Vec<(String, String)> {
        let (data, _) = &*self.0;
        data.origin.left_out.iter().map(|column| (column.name.clone(), column.reason.clone())).collect()
    }
}

/// What to read, and how. Python passes a `Reading` of `_reading.py`.
#[derive(FromPyObject)]
pub struct Reading<'py> {
    examples: PyRef<'py, Source>,
    labels: Option<PyRef<'py, Source>>,
    target: Option<String>,
    groups: Option<Vec<u32>>,
    /// The ids of image files. They match `groups` to the files that turn out to be readable.
    ids: Vec<String>,
    purpose: String,
    task: String,
    like: Option<PyRef<'py, Model>>,
    text: Option<String>,
    categories: Vec<String>,
    ignore: Vec<String>,
    missing: Vec<String>,
    classes: Option<PyRef<'py, Source>>,
    order: Option<String>,
    has_no_groups: bool,
    labels_as_written: bool,
    image_size: Option<String>,
    pretrained: Option<PathBuf>,
    options: String,
}

/// A `Reading` that holds no Python object, and so can go to the thread that does the work.
pub struct ReadRequest {
    pub source: scant::data::Source,
    pub reading: ReadOptions,
    pub options: Options,
    pub pretrained: Option<PathBuf>,
    pub target: Option<String>,
    pub groups: Option<Vec<u32>>,
    pub ids: Vec<String>,
}

impl Reading<'_> {
    pub fn into_request(self) -> PyResult<ReadRequest> {
        let options = parse_options(&parse_json(&self.options)?)?;
        let bad_size = |problem| PyValueError::new_err(format!("image_size: {problem}"));
        let reading = ReadOptions {
            labels: Vec::from_iter(self.labels.map(|labels| labels.0.clone())),
            purpose: match self.purpose.as_str() {
                "training" => Purpose::Training,
                "suggesting" => Purpose::Suggesting,
                _ => Purpose::Checking,
            },
            task: Some(self.task.parse().map_err(PyValueError::new_err)?),
            like: self.like.map(|model| without_roles(model.0.schema().clone())),
            text: self.text,
            categories: self.categories,
            ignore: self.ignore,
            missing: self.missing,
            class_file: self.classes.map(|classes| classes.0.clone()),
            order: self.order,
            group: self.has_no_groups.then(|| "none".into()),
            labels_as_written: self.labels_as_written,
            image_size: self.image_size.map(|size| size.parse().map_err(bad_size)).transpose()?,
            seed: options.seed,
            ..Default::default()
        };
        Ok(ReadRequest {
            source: self.examples.0.clone(),
            reading,
            options,
            pretrained: self.pretrained,
            target: self.target,
            groups: self.groups,
            ids: self.ids,
        })
    }
}

/// Drops the id and group columns, since Python identifies a row by its position and passes groups separately.
pub fn without_roles(mut schema: Schema) -> Schema {
    (schema.id, schema.group) = (None, None);
    schema
}

/// Each option is parsed alone first, so that an error can name the option.
fn parse_options(all: &Value) -> PyResult<Options> {
    for (name, value) in all.as_object().into_iter().flatten() {
        Options::deserialize(json!({ name: value }))
            .map_err(|cause| PyValueError::new_err(format!("{name}: {cause}")))?;
    }
    Options::deserialize(all).map_err(|cause| PyValueError::new_err(cause.to_string()))
}

/// The groups of the examples that could be read, whose ids are a subsequence of the `given` ids.
pub fn groups_of(data: &Dataset, groups: Vec<u32>, given: &[String]) -> Vec<u32> {
    if groups.len() == data.examples.len() {
        return groups;
    }
    let mut ids = data.origin.ids.iter().flatten().peekable();
    given.iter().zip(groups).filter_map(|(id, group)| ids.next_if_eq(&id).map(|_| group)).collect()
}
