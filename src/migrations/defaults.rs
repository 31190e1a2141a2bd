//! Old defaults as settings: a JSON object, whose values stand in for the settings that a user left unset.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::{Error, Result};

/// A setting is unset if it has no value, or is a switch that is off.
pub(super) fn is_unset(setting: &Value) -> bool {
    setting.is_null() || *setting == false
}

/// The `settings`, with each unset one taken from `defaults`. Fields that are not serialised get their default values.
pub(crate) fn fill_in<T: Serialize + DeserializeOwned>(settings: &T, defaults: &Map<String, Value>) -> Result<T> {
    let mut all = json!(settings);
    for (name, value) in defaults {
        if is_unset(&all[name]) {
            all[name] = value.clone();
        }
    }
    serde_json::from_value(all).map_err(|cause| Error::input(format!("the run's settings cannot be read: {cause}")))
}
