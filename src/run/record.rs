//! What a run's `config.json` says of one target. Scripts read it, so the names of its fields must not change.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::data::Task;
use crate::metrics::HeldOut;
use crate::{Error, Result, migrations};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    pub format_version: u32,
    /// The version of scant that trained the model.
    pub version: String,
    pub adapter: Value,
    /// The path of the data, if it came from files.
    pub data: Option<String>,
    pub data_fingerprint: Option<String>,
    /// An [`Invocation`](super::Invocation), or null for a run that a program made. Like the `options`, it is read only
    /// when it is needed, so that a setting of a later release does not keep the model from being used.
    pub invocation: Value,
    pub options: Value,
    /// Whether some labels were given in answer to `suggest`.
    pub suggested: bool,
    pub result: RunResult,
    pub warnings: Vec<String>,
}

/// The result that `train` prints as JSON.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RunResult {
    /// The path of the model's file, once it is saved.
    pub model: Option<String>,
    pub method: String,
    pub task: Option<Task>,
    pub labeled: usize,
    pub unlabeled: usize,
    pub held_out: Option<HeldOut>,
    /// The ids of the labels that looked mistyped.
    pub left_out: Vec<String>,
    pub seconds: f64,
    /// What several ranks spent on sharing their gradients.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub traffic: Value,
}

impl Record {
    /// From the JSON of any release. A model that was stored alone has null.
    pub(super) fn read(stored: &Value) -> Result<Self> {
        let record = Option::deserialize(migrations::run(stored.clone()));
        record.map(Option::unwrap_or_default).map_err(damaged)
    }
}

pub(super) fn damaged(cause: serde_json::Error) -> Error {
    Error::input(format!("the record of the model's training is damaged ({cause})"))
}
