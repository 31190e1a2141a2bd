//! A model file whose checksum is right may still describe anything. `make fuzz` runs this for longer.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::{Value, json};

use super::format::FILE;
use super::{Model, Predictions};
use crate::data::{Reader, Source};
use crate::gpu::{Gpu, GpuOptions};

thread_local! {
    /// With `serves_requests`, one example is not padded to a full chunk, which would take most of these tests' time.
    static GPU: Gpu =
        Gpu::open(GpuOptions { device: Some("cpu".into()), serves_requests: true, ..Default::default() }).unwrap();
}

fn stored() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/stored/1")
}

fn runs() -> Vec<PathBuf> {
    let mut runs = Vec::from_iter(stored().read_dir().unwrap().map(|entry| entry.unwrap().path()));
    runs.retain(|run| run.join(super::FILE_NAME).exists());
    runs.sort();
    runs
}

/// The pointers to all values, but for the later ones of a long list.
fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, value)| pointers(value, format!("{at}/{key}"), all)),
        Value::Array(items) => (0..3).zip(items).for_each(|(i, value)| pointers(value, format!("{at}/{i}"), all)),
        _ => {}
    }
    all.push(at);
}

/// Opens `bytes` as a model, and predicts the first example of the data that `run` was trained on.
fn predict(run: &Path, bytes: &[u8]) -> Result<Predictions, String> {
    let model = Model::from_bytes(bytes).map_err(|error| error.to_string())?;
    let expected: Value = serde_json::from_slice(&std::fs::read(run.join("expected.json")).unwrap()).unwrap();
    let data = Source::path(stored().join(expected["data"].as_str().unwrap()));
    let run_model = || {
        let predictor = GPU.with(|gpu| model.predictor(gpu))?;
        let chunk = Reader::open(&data, model.schema(), &Default::default())?.next().expect("the data has examples")?;
        predictor.predict(&chunk.examples.select(&[0]))
    };
    let predictions = run_model().map_err(|error| error.to_string())?;
    assert_eq!(predictions.len(), 1);
    if let Predictions::Values(estimates) = &predictions {
        assert!(model.interval(estimates[0], 0.9).is_some());
    }
    Ok(predictions)
}

/// The model of `run`, with a right checksum. Each edit picks a value of its description, and what replaces it.
fn edited(run: &Path, edits: &[[Index; 2]]) -> Vec<u8> {
    let bytes = std::fs::read(run.join(super::FILE_NAME)).unwrap();
    let (description, views) = FILE.unpack(&bytes).unwrap();
    let mut description: Value = serde_json::from_str(&description).unwrap();
    for [place, choice] in edits {
        let mut all = Vec::new();
        pointers(&description, String::new(), &mut all);
        let target = description.pointer_mut(&all[place.index(all.len())]).unwrap();
        let others = match &*target {
            Value::Number(_) => json!([0, 1, 2, 3, 33, 4097, 1u64 << 31, 1u64 << 32, 1u64 << 63, u64::MAX, -1, 1e308]),
            Value::Array(items) => json!([[], items.get(1..), ([&items[..], items].concat())]),
            Value::Bool(value) => json!([!value]),
            _ => json!([null, "", "grid", "linear", "rbf", "number"]),
        };
        *target = choice.get(others.as_array().unwrap()).clone();
    }
    FILE.pack(description.to_string(), views).unwrap()
}

fn config() -> ProptestConfig {
    let usual = ProptestConfig { failure_persistence: None, ..Default::default() };
    // `make fuzz` gives a seed of its own.
    if usual.rng_seed == RngSeed::Random { ProptestConfig { rng_seed: RngSeed::Fixed(0), ..usual } } else { usual }
}

#[test]
fn a_model_that_is_packed_again_without_edits_predicts() {
    assert!(runs().len() >= 9);
    for run in runs() {
        predict(&run, &edited(&run, &[])).unwrap_or_else(|error| panic!("{}: {error}", run.display()));
    }
}

#[test]
fn any_description_gives_a_prediction_or_one_line() {
    let predicted = Cell::new(0);
    let cases = (select(runs()), prop::collection::vec(any::<[Index; 2]>(), 1..3));
    let outcome = TestRunner::new(config()).run(&cases, |(run, edits)| {
        match predict(&run, &edited(&run, &edits)) {
            Ok(_) => predicted.set(predicted.get() + 1),
            Err(error) => prop_assert!(!error.contains('\n'), "{error}"),
        }
        Ok(())
    });
    outcome.unwrap();
    // If nearly all were refused, this test would say nothing about the code that runs a model.
    let (predicted, cases) = (predicted.get(), config().cases);
    assert!(predicted >= cases / 10, "only {predicted} of {cases} edited models ran");
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_changed_byte_is_refused_or_changes_nothing(run in select(runs()), (place, byte, early) in any::<(Index, u8, bool)>()) {
        let mut bytes = std::fs::read(run.join(super::FILE_NAME)).unwrap();
        let (whole, at) = (Model::from_bytes(&bytes).unwrap(), place.index(if early { 3000 } else { bytes.len() }));
        bytes[at] = byte;
        prop_assert!(Model::from_bytes(&bytes).ok().is_none_or(|model| model == whole));
    }
}
