//! An unfinished run's checkpoint.
//!
//! The run keeps its folds, and every network keeps its weights, its step and its optimiser's state. Today's code
//! finishes it, under the defaults that it began with. That takes two steps, as some defaults depended on the options
//! and the data, which a checkpoint does not hold.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::defaults::is_unset;
use super::run::spell_out_reading;
use crate::data::{Dataset, Sets};
use crate::notices::warning;

/// Releases 0.1 and 0.2 both wrote format 1. Only 0.2 gave it a `revision`.
pub(crate) const CHECKPOINT_FORMAT: u32 = 2;

/// The methods that trained a single network on every label, unless `--folds` was given.
const CLASSIFIERS: [&str; 7] = ["supervised", "cpc", "ccpc", "mean-teacher", "fixmatch", "cpc+fixmatch", "bsvm"];

/// What a run keeps from the release that began it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Kept {
    /// Values for the options that the user left unset.
    pub options: Map<String, Value>,
    /// For each label, the first label that must share its fold. `None` if today's rule assigned the folds.
    pub clusters: Option<Vec<usize>>,
    /// Whether each cluster went to the smallest fold, whatever classes that fold held.
    #[serde(default)]
    pub balances_fold_sizes_alone: bool,
    /// Set if the run's classifier trains in one cycle of the learning rate, not two. It is the share of the steps for
    /// which a fold is held out.
    pub held_out_share_of_cycle: Option<f32>,
    /// The most labels at which `auto` blends in a deep kernel, where that differs from today's limit.
    #[serde(default)]
    pub most_labels_for_deep_kernel: Option<usize>,
}

/// What the second step needs to know of the old checkpoint.
#[derive(Serialize, Deserialize)]
pub(crate) struct Unfinished {
    is_of_first_release: bool,
    data_hash: Option<u64>,
    /// The stages that train a single classifier, and not a network for each fold.
    classifiers: BTreeSet<String>,
    /// Whether one of the `classifiers` has the small encoder of images, which was the default.
    has_small_encoder: bool,
    /// Whether one of the `classifiers` reads texts.
    reads_sentences: bool,
}

/// The first step: a checkpoint's description in today's format. `tensors` are the names and shapes of its tensors.
pub(crate) fn checkpoint(mut description: Value, tensors: &[(&str, &[usize])]) -> Value {
    let Some(fields) = description.as_object_mut().filter(|it| it.get("format_version") == Some(&json!(1))) else {
        return description;
    };
    let is_of_first_release = fields.remove("revision").is_none_or(|revision| revision == 1);
    let data_hash = description["identity"][0].as_u64();
    let single_networks = tensors.iter().filter(|(_, shape)| shape.first() == Some(&1));
    let stages = single_networks.filter_map(|(name, _)| name.strip_suffix(":weights.head.weight"));
    let is_classifier = |stage: &&str| CLASSIFIERS.contains(&stage.rsplit('/').next().unwrap_or(stage));
    let classifiers = BTreeSet::from_iter(stages.filter(is_classifier).map(String::from));
    let has_weights = |layer: &str| {
        let suffix = format!(":weights.encoder.{layer}");
        tensors.iter().filter_map(|(name, _)| name.strip_suffix(&suffix)).any(|stage| classifiers.contains(stage))
    };
    let has_small_encoder = has_weights("output.weight");
    let reads_sentences = has_weights("embeddings");

    spell_out_reading(&mut description["invocation"]);
    description["format_version"] = CHECKPOINT_FORMAT.into();
    // The old hash of the options covered the `--from` model in its old format, so the hash is computed again. No
    // setting reproduces how release 0.1 read some files, so the second step checks the hash of its data.
    description["identity"] = json!([data_hash.filter(|_| !is_of_first_release), null]);
    description["kept"] = json!(Kept::default());
    description["migration"] =
        json!(Unfinished { is_of_first_release, data_hash, classifiers, has_small_encoder, reads_sentences });
    description
}

impl Unfinished {
    /// The second step. It removes the `entries` that today's code would misread, which are then computed again.
    pub fn finish<E>(self, options: &Value, data: &Dataset, entries: &mut BTreeMap<String, E>) -> Kept {
        let mut defaults = json!({
            "split": if data.groups.is_some() { "group" } else { "random" },
            "range": [null, null],
            "class_shares": "labels",
            "no_calendar": true,
            "flip": is_unset(&options["no_flip"]),
        });
        if !self.classifiers.is_empty() && options["method"] != "auto" {
            defaults["folds"] = 1.into();
        }
        if options["method"] == "dkl" {
            defaults["start_from_nn"] = true.into();
        }
        self.spell_out_classifier(options, data, &mut defaults);
        let mut clusters = None;
        if self.is_of_first_release {
            defaults["scale"] = "linear".into();
            defaults["trust_labels"] = true.into();
            if options["method"] == "cpc" || options["method"] == "ccpc" {
                // These methods predicted patches downward only, as the paper does. Unlike the paper, they did not pool
                // the patches' features.
                defaults["as_published"] = true.into();
                defaults["pool"] = if options["encoder"] == "paper" { "mean" } else { "grid" }.into();
            }
            // Today, other learners keep their work under these names.
            entries.retain(|name, _| name.split('/').next() != Some("linear"));
            clusters = Some(first_release_clusters(data));
            if self.data_hash.is_some_and(|hash| !reads_as_before(data, hash)) {
                clusters = self.go_on_with_other_data(data, entries);
            }
        }
        let Value::Object(mut defaults) = defaults else { return Kept::default() };
        defaults.retain(|name, _| is_unset(&options[name]));
        Kept {
            options: defaults,
            clusters,
            balances_fold_sizes_alone: true,
            held_out_share_of_cycle: (!self.classifiers.is_empty()).then_some(0.6),
            most_labels_for_deep_kernel: Some(1000),
        }
    }

    /// The defaults under which a classifier of images or texts began to train.
    fn spell_out_classifier(&self, options: &Value, data: &Dataset, defaults: &mut Value) {
        let Some(method) = self.classifiers.first().and_then(|stage| stage.rsplit('/').next()) else { return };
        let is_papers_method = matches!(method, "cpc" | "ccpc");
        if is_papers_method {
            defaults["alpha"] = (data.unlabeled().len() as f32 / data.labeled().len() as f32).max(1.0).into();
        }
        if self.reads_sentences {
            return;
        }
        if self.has_small_encoder {
            defaults["encoder"] = "small".into();
        }
        if is_papers_method && options["encoder"] != "paper" {
            defaults["labeled_batch"] = options["batch"].as_u64().unwrap_or(32).div_ceil(2).into();
        }
        defaults["augment"] = if is_papers_method || method == "bsvm" { "none" } else { "weak" }.into();
        defaults["head"] = if method == "bsvm" { "margin" } else { "softmax" }.into();
    }

    /// With changed data, it is unknown which labels each fold's network has learned, so only a single classifier
    /// resumes. All labels then form one cluster, which no fold can hold out.
    fn go_on_with_other_data<E>(&self, data: &Dataset, entries: &mut BTreeMap<String, E>) -> Option<Vec<usize>> {
        entries.retain(|name, _| self.classifiers.contains(name));
        let effect = match entries.is_empty() {
            true => "training starts again",
            false => "its network goes on from its step, and gets no held-out score",
        };
        warning!(
            "data_changed",
            format!("the data has changed since release 0.1 began this run, or is read more exactly now; {effect}")
        );
        (!entries.is_empty()).then(|| vec![0; data.labeled().len()])
    }
}

/// Whether the data still has the stored `hash`. Release 0.1 stored no units in a schema, so they are left out.
fn reads_as_before(data: &Dataset, hash: u64) -> bool {
    let mut schema = data.schema.clone();
    schema.style = Default::default();
    data.fingerprint_with(&schema) == hash
}

/// Without groups, release 0.1 kept copies in one fold only if their labels were equal too, and only if that left at
/// least ten clusters.
fn first_release_clusters(data: &Dataset) -> Vec<usize> {
    let labeled = data.labeled();
    let clusters = Sets::by_key(labeled.iter().map(|&i| match &data.groups {
        Some(groups) => Some(groups[i].into()),
        None => data.examples.labeled_fingerprint(&data.labels, i),
    }));
    let are_normal = data.groups.is_none() && clusters.members().len() < 10;
    if are_normal { Sets::singles(labeled.len()) } else { clusters }.firsts()
}
