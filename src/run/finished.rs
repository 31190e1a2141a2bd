//! A run whose training is over.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::folder::RunFolder;
use super::record::{Record, RunResult, damaged};
use super::staging::{self, CONFIG, HELD_OUT, METRICS, current};
use super::{Invocation, Verdict};
use crate::data::{Dataset, Progress};
use crate::files::{folder_of, write_bytes};
use crate::gpu::AdapterInfo;
use crate::metrics::HeldOut;
use crate::migrations::RUN_FORMAT;
use crate::model::{FILE_NAME, Model};
use crate::notices::{command, warning};
use crate::recipes::{Options, Trained};
use crate::{Error, Key, Result};

/// A line of a run's `metrics.jsonl`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Loss {
    pub stage: String,
    pub step: usize,
    pub loss: f32,
}

/// A trained model, with the options, losses and held-out predictions that its report is made from.
#[derive(Clone, Debug)]
pub struct Run {
    model: Arc<Model>,
    pub(crate) config: Record,
    pub(crate) losses: Vec<Loss>,
    pub(crate) verdicts: Vec<Verdict>,
}

impl Run {
    pub(crate) fn new(
        trained: Trained,
        losses: Vec<Loss>,
        data: &Dataset,
        options: &Options,
        device: &AdapterInfo,
    ) -> Self {
        let result = RunResult {
            method: trained.method.to_string(),
            task: Some(data.schema.task()),
            labeled: data.labeled().len(),
            unlabeled: data.unlabeled().len(),
            held_out: trained.held_out.clone(),
            left_out: trained.left_out.iter().map(|&i| data.origin.id(i)).collect(),
            ..RunResult::default()
        };
        let config = Record {
            format_version: RUN_FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            adapter: json!(device),
            data_fingerprint: Some(fingerprint(data)),
            options: json!(options),
            suggested: data.origin.suggested,
            result,
            ..Record::default()
        };
        let held_out = trained.held_out_predictions.iter();
        let verdicts = held_out.flat_map(|(chosen, own)| Verdict::of_dataset(&trained.model, data, chosen, own));
        Self { verdicts: verdicts.collect(), model: trained.model.into(), config, losses }
    }

    /// Reads the folder that [`save`](Self::save) or `scant train` wrote. It gives a run for each target.
    pub fn open(folder: &Path) -> Result<Vec<Self>> {
        let models = Model::load_all(folder)?;
        let config = read_config(folder)?;
        let losses = read_values(&current(folder, METRICS))?;
        let verdicts = read_values(&current(folder, HELD_OUT))?;
        let has_several = models.len() > 1;
        let run = |model: Model| {
            let target = has_several.then(|| model.target());
            Ok(Self {
                config: Record::read(target.map_or(&config, |target| &config["targets"][target]))?,
                losses: lines_of(&losses, target),
                verdicts: lines_of(&verdicts, target),
                model: model.into(),
            })
        };
        models.into_iter().map(run).collect()
    }

    /// Writes the runs of one or more targets as a folder that every command can read. A folder that holds a run
    /// already is refused, unless `overwrite` is set.
    pub fn save(runs: &[Self], folder: &Path, overwrite: bool) -> Result<()> {
        Self::save_in(&mut runs.to_vec(), &RunFolder::lock(folder, overwrite)?)
    }

    /// What `config.json` holds for these runs.
    pub(crate) fn config_of(runs: &[Self]) -> Value {
        let by_target = |part: fn(&Self) -> Value| {
            Value::Object(runs.iter().map(|run| (run.model.target().into(), part(run))).collect())
        };
        match runs {
            [] => Value::Null,
            [only] => json!(only.config),
            [Self { config, .. }, ..] => json!({
                "format_version": RUN_FORMAT,
                "version": config.version,
                "result": {
                    "model": config.result.model,
                    "seconds": config.result.seconds,
                    "targets": by_target(|run| json!(run.config.result)),
                },
                "targets": by_target(|run| json!(run.config)),
            }),
        }
    }

    /// The checkpoint is removed last, so that `resume` can finish a save that failed.
    pub(super) fn save_in(runs: &mut [Self], folder: &RunFolder) -> Result<()> {
        let model_path = folder.path.join(FILE_NAME);
        runs.iter_mut().for_each(|run| run.config.result.model = Some(model_path.to_string_lossy().into()));
        staging::replace(folder.path, |name, path| match name {
            CONFIG => write_bytes(path, format!("{:#}\n", Self::config_of(runs)).as_bytes()),
            METRICS => write_bytes(path, &json_lines(runs, |run| &run.losses)),
            HELD_OUT => write_bytes(path, &json_lines(runs, |run| &run.verdicts)),
            _ => Model::save_all(&Vec::from_iter(runs.iter().map(|run| &*run.model)), path),
        })?;
        folder.remove_checkpoint()
    }

    /// All of the run but its model, as JSON: the `config`, `metrics` and `held_out` that its folder would hold.
    #[doc(hidden)]
    pub fn record(&self) -> Value {
        json!({ "config": self.config, "metrics": self.losses, "held_out": self.verdicts })
    }

    /// The inverse of [`record`](Self::record). A model that was stored alone has a null record.
    #[doc(hidden)]
    pub fn from_record(model: Arc<Model>, record: &Value) -> Result<Self> {
        let losses = Option::deserialize(&record["metrics"]).map_err(damaged)?.unwrap_or_default();
        let verdicts = Option::deserialize(&record["held_out"]).map_err(damaged)?.unwrap_or_default();
        Ok(Self { model, config: Record::read(&record["config"])?, losses, verdicts })
    }

    /// The model.
    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    /// The model's score on labels that it held out, if it held out any.
    pub fn held_out(&self) -> Option<HeldOut> {
        self.config.result.held_out.clone()
    }

    /// The options that it was trained with, apart from its earlier model and its pretrained encoder.
    pub(crate) fn options(&self) -> Options {
        Options::deserialize(&self.config.options).unwrap_or_default()
    }

    /// Whether its data was read with the setting `ignore`.
    pub(crate) fn ignores_columns(&self) -> bool {
        let settings = Invocation::from_json(&self.config.invocation).and_then(|invocation| invocation.settings());
        settings.is_ok_and(|settings| !settings.job.roles.ignore.is_empty())
    }

    /// Reads the training data again, from where the run found it, and warns if it has changed since.
    #[doc(hidden)]
    pub fn training_data(&self, progress: Progress) -> Result<Dataset> {
        let data = Invocation::from_json(&self.config.invocation)?.read_again(self.model.schema(), progress)?;
        if !self.was_trained_on(&data) {
            let effect = "the scores are from before, and the parts that show examples use it as it is now";
            let finding = format!("the training data has changed since the model was trained: {effect}");
            warning!("data_changed", finding, "train again");
        }
        Ok(data)
    }

    /// Whether the data is as it was in training.
    pub(crate) fn was_trained_on(&self, data: &Dataset) -> bool {
        let stored = self.config.data_fingerprint.as_deref();
        stored.map_or_else(|| self.may_have_learned(data), |stored| stored == fingerprint(data))
    }

    /// The examples of its training data whose labels looked mistyped.
    pub(crate) fn left_out(&self, data: &Dataset) -> Vec<usize> {
        let ids = HashSet::<&String>::from_iter(&self.config.result.left_out);
        data.labeled().into_iter().filter(|&i| !ids.is_empty() && ids.contains(&data.origin.id(i))).collect()
    }

    /// Whether the data has as many examples as the run counted, and only labels that the model has learned.
    #[doc(hidden)]
    pub fn may_have_learned(&self, data: &Dataset) -> bool {
        let result = &self.config.result;
        let labeled = data.labeled();
        let is_learned = |&i: &usize| {
            let own = data.examples.labeled_fingerprint(&data.labels, i);
            own.is_some_and(|own| self.model.trained_on.binary_search(&own).is_ok())
        };
        result.labeled == labeled.len() && result.unlabeled == data.unlabeled().len() && labeled.iter().all(is_learned)
    }

    /// The files that the run at `path` was trained on. A model without its run's folder has none that are known.
    pub(crate) fn training_files(path: &Path) -> Vec<PathBuf> {
        let folder = if path.ends_with(FILE_NAME) { folder_of(path) } else { path };
        let config = read_config(folder).unwrap_or_default();
        let of_first_target = config["targets"].as_object().and_then(|targets| targets.values().next());
        let invocation = Invocation::from_json(&of_first_target.unwrap_or(&config)["invocation"]);
        invocation.and_then(|invocation| invocation.files()).unwrap_or_default()
    }

    /// The result that `train` prints as JSON, for the run in this folder.
    pub(crate) fn result_in(folder: &Path) -> Result<Value> {
        Ok(read_config(folder)?["result"].clone())
    }
}

/// A hash of the examples and their labels. It leaves out the schema, which says more when it is worked out for
/// training than when it is taken from a model. It is text because many readers of JSON round large numbers.
fn fingerprint(data: &Dataset) -> String {
    let example =
        |key: Key, i| Key(key.0 ^ data.examples.fingerprint(i)).at(0).named(&data.label(i).unwrap_or_default());
    format!("{:016x}", (0..data.examples.len()).fold(Key(0), example).0)
}

/// A line of `metrics.jsonl` or `held_out.jsonl`. It names its target if the run has several.
#[derive(Serialize, Deserialize)]
struct Line<T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<String>,
    #[serde(flatten)]
    content: T,
}

fn json_lines<T: Serialize>(runs: &[Run], lines: impl Fn(&Run) -> &Vec<T>) -> Vec<u8> {
    let target = |run: &Run| (runs.len() > 1).then(|| run.model.target().into());
    let lines = runs.iter().flat_map(|run| lines(run).iter().map(|content| Line { target: target(run), content }));
    lines.flat_map(|line| serde_json::to_vec(&line).unwrap_or_default().into_iter().chain([b'\n'])).collect()
}

fn lines_of<T: Clone>(lines: &[Line<T>], target: Option<&str>) -> Vec<T> {
    lines.iter().filter(|line| line.target.as_deref() == target).map(|line| line.content.clone()).collect()
}

fn read_config(folder: &Path) -> Result<Value> {
    Ok(read_values(&current(folder, CONFIG))?.pop().unwrap_or_default())
}

fn read_values<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let failed = |cause: &dyn std::fmt::Display| {
        let remedy = format!("give the whole folder that `{}` wrote", command("train"));
        Error::input(format!("cannot read {}: {cause}; {remedy}", path.display()))
    };
    let bytes = std::fs::read(path).map_err(|cause| failed(&cause))?;
    serde_json::Deserializer::from_slice(&bytes).into_iter().collect::<Result<_, _>>().map_err(|cause| failed(&cause))
}
