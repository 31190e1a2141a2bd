//! How Python spells the library's settings and commands.

use scant::notices::FrontEnd;

/// The settings that an estimator or one of its methods takes under the same name. The others go in `options`.
const ARGUMENTS: &str = "by categories class_shares classes device folds ignore image_size labels_as_written maximize method minimize \
                         missing order overwrite pretrained range require scale space steps test text time trust_labels within";
/// The settings that are either on or off.
const SWITCHES: &str = "as_published fine_tune flip labels_as_written no_calendar no_flip overwrite start_from_nn \
                        trust_labels";

pub struct PythonWords;

impl FrontEnd for PythonWords {
    fn spell_setting(&self, name: &str, value: Option<&str>) -> String {
        let is_among = |names: &str| names.split_whitespace().any(|it| it == name);
        let value = value.map(literal).or_else(|| is_among(SWITCHES).then(|| "True".into())).unwrap_or_default();
        match name {
            "labels" => "y".into(),
            "unlabeled" => "more rows of X, whose y is None or NaN".into(),
            "series" => "series=True".into(),
            "output" => "path".into(),
            "count" => "n".into(),
            "task" if value.contains("classification") => "a Classifier".into(),
            "task" if value.contains("regression") => "a Regressor".into(),
            "task" if value.contains("tags") => "Classifier(tags=True)".into(),
            "task" => "Regressor or Classifier".into(),
            "test" => "test=(X, y)".into(),
            "group" => format!("groups={value}"),
            "class" => format!("of_class={value}"),
            "seed" => format!("random_state={value}"),
            _ if is_among(ARGUMENTS) => format!("{name}={value}"),
            _ if value.is_empty() => format!("options[{name:?}]"),
            _ => format!("options={{{name:?}: {value}}}"),
        }
    }

    fn spell_command(&self, name: &str, operands: &str, settings: &[(&str, &str)]) -> String {
        match (name, settings) {
            ("predict", [("cautions", _)]) => "cautions(X)".into(),
            ("suggest", [.., ("random", _), ("count", count), _]) => format!("suggest(X, y, n={count}, random=True)"),
            ("audit" | "estimate" | "predict" | "report" | "suggest", _) => {
                // The model is the estimator whose method is called.
                let settings = settings.iter().filter(|(name, _)| *name != "model");
                let settings = settings.map(|(name, value)| self.spell_setting(name, Some(value)));
                let data = operands.contains("DATA").then(|| "X".into());
                format!("{name}({})", Vec::from_iter(data.into_iter().chain(settings)).join(", "))
            }
            // Python has no method for the rest, so its users need the command line too.
            _ => scant::cli::wording::CommandLine.spell_command(name, operands, settings),
        }
    }
}

/// A word gets quotes. A number, a placeholder in capitals and a text that has quotes already stay as they are.
fn literal(value: &str) -> String {
    let is_placeholder = value.chars().all(|it| it.is_ascii_uppercase());
    if is_placeholder || value.parse::<f64>().is_ok() || value.starts_with(['"', '\'']) {
        value.into()
    } else {
        format!("{value:?}")
    }
}
