//! A finished run's `config.json`.

use serde_json::{Value, json};

/// Releases 0.1 and 0.2 wrote format 1, and no `format_version`.
pub(crate) const RUN_FORMAT: u32 = 2;

/// The configuration of one target, in today's format.
pub(crate) fn run(mut config: Value) -> Value {
    if !config.is_object() || !config["format_version"].is_null() {
        return config;
    }
    config["format_version"] = RUN_FORMAT.into();
    if let Some(invocation) = config.get_mut("invocation") {
        spell_out_reading(invocation);
    }
    let had_groups = !config["invocation"]["settings"]["job"]["roles"]["group"].is_null()
        || config["invocation"]["arguments"].as_array().is_some_and(|words| words.iter().any(is_group_flag));
    if let Some(held_out) = config.pointer_mut("/result/held_out").and_then(Value::as_object_mut) {
        held_out.insert("split".into(), if had_groups { "group" } else { "random" }.into());
    }
    config
}

fn is_group_flag(word: &Value) -> bool {
    word.as_str().is_some_and(|word| word == "--group" || word.starts_with("--group="))
}

/// Releases 0.1 and 0.2 looked for no groups and no order, knew no marks for "no label", and made fewer repairs. A run
/// that a program began has no `invocation`.
pub(super) fn spell_out_reading(invocation: &mut Value) {
    if invocation.is_object() {
        invocation["kept"] =
            json!({ "group": "none", "order": "none", "labels_as_written": true, "basic_reading": true });
    }
}
