//! Commands that read a run's data as its training did, for messages to advise.

use std::path::Path;

use serde_json::{Value, json};

use super::finished::Run;
use super::invocation::Invocation;
use super::job::Job;
use crate::data::{KeepLabels, shell_word};
use crate::notices::command_with;

/// The settings of a job's roles whose values are paths.
const PATHS: [&str; 3] = ["labels", "unlabeled", "corrections"];

impl Run {
    /// The command that draws `count` more examples of its data at random, into a file that does not exist yet.
    pub(crate) fn draw_command(&self, count: usize) -> String {
        let invocation = Invocation::from_json(&self.config.invocation);
        let reading = invocation.and_then(|it| it.settings().map(|settings| reading_of(&it, &settings.job)));
        let (data, mut settings) = reading.unwrap_or_else(|_| ("DATA".into(), Vec::new()));
        let name = |number: usize| if number == 1 { "random.csv".into() } else { format!("random-{number}.csv") };
        let file = (1..).map(name).find(|file| !Path::new(file).exists()).unwrap_or_default();
        settings.extend(
            [("random", String::new()), ("count", count.to_string()), ("output", file)]
                .map(|(name, value)| (name.into(), value)),
        );
        command_with("suggest", &data, &Vec::from_iter(settings.iter().map(|(name, value)| (&**name, &**value))))
    }
}

/// The path of a job's data, and the settings that it is read with, as words for a shell.
fn reading_of(invocation: &Invocation, job: &Job) -> (String, Vec<(String, String)>) {
    let folder = invocation.folder_of(job);
    let path = |path: &Path| shell_word(&folder.join(path).to_string_lossy());
    let mut settings = Vec::new();
    let roles = serde_json::to_value(&job.roles).unwrap_or_default();
    for (name, value) in roles.as_object().into_iter().flatten() {
        let texts = Vec::from_iter(
            value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str),
        );
        let words = match &texts[..] {
            [] => Vec::from_iter((*value == json!(true)).then(String::new)),
            _ if PATHS.contains(&name.as_str()) => texts.iter().map(|text| path(text.as_ref())).collect(),
            _ => vec![shell_word(&texts.join(","))],
        };
        settings.extend(words.into_iter().map(|word| (name.clone(), word)));
    }
    settings.extend(job.earlier.as_deref().map(|run| ("model".into(), path(run))));
    if let Some(keep) = job.keep_labels {
        let count = match keep {
            KeepLabels::Count(count) => count.to_string(),
            KeepLabels::Percent(share) => format!("{share}%"),
        };
        settings.extend([("keep_labels".into(), count), ("seed".into(), job.options.seed.to_string())]);
    }
    (path(&job.data), settings)
}
