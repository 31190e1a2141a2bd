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
    let had_groups = has_flag(&config["invocation"], "group");
    if let Some(held_out) = config.pointer_mut("/result/held_out").and_then(Value::as_object_mut) {
        held_out.insert("split".into(), if had_groups { "group" } else { "random" }.into());
    }
    config
}

/// Whether a run was given this flag about its data. Release 0.1 stored only the arguments.
fn has_flag(invocation: &Value, name: &str) -> bool {
    let setting = &invocation["settings"]["job"]["roles"][name];
    let is_flag =
        |word: &Value| word.as_str().and_then(|word| word.split('=').next()?.strip_prefix("--")) == Some(name);
    !(setting.is_null() || *setting == json!([]))
        || invocation["arguments"].as_array().is_some_and(|it| it.iter().any(is_flag))
}

/// Releases 0.1 and 0.2 looked for no groups and no order, knew no marks for "no label", and made fewer repairs. Their
/// label files replaced the names of folders. A run that a program began has no `invocation`.
pub(super) fn spell_out_reading(invocation: &mut Value) {
    if invocation.is_object() {
        let had_label_files = has_flag(invocation, "labels");
        invocation["kept"] =
            json!({ "group": "none", "order": "none", "labels_as_written": true, "basic_reading": true });
        if had_label_files {
            invocation["kept"]["folder_classes"] = "none".into();
        }
    }
}
