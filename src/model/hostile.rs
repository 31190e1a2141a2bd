//! A model file whose checksum is right may still describe anything. `make fuzz` runs this for longer.

use std::path::PathBuf;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::Model;
use super::format::FILE;
use crate::Result;
use crate::data::{Reader, Source};
use crate::gpu::Gpu;

thread_local! {
    static GPU: Gpu = Gpu::for_native_tests();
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

fn predict(run: &std::path::Path, bytes: &[u8]) -> Result<()> {
    let Ok(model) = Model::from_bytes(bytes) else { return Ok(()) };
    let expected: Value = serde_json::from_slice(&std::fs::read(run.join("expected.json")).unwrap()).unwrap();
    let data = Source::path(stored().join(expected["data"].as_str().unwrap()));
    let predictor = GPU.with(|gpu| model.predictor(gpu))?;
    for chunk in Reader::open(&data, model.schema(), &Default::default())?.take(1) {
        if let super::Predictions::Values(estimates) = predictor.predict(&chunk?.examples.select(&[0]))? {
            assert!(model.interval(estimates[0], 0.9).is_some());
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_description_gives_a_prediction_or_one_line(run in select(runs()), edits in prop::collection::vec(any::<[Index; 2]>(), 1..3)) {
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
        let outcome = predict(&run, &FILE.pack(description.to_string(), views).unwrap());
        prop_assert!(outcome.err().is_none_or(|error| !error.to_string().contains('\n')));
    }

    #[test]
    fn any_changed_byte_is_refused_or_changes_nothing(run in select(runs()), (place, byte, early) in any::<(Index, u8, bool)>()) {
        let mut bytes = std::fs::read(run.join(super::FILE_NAME)).unwrap();
        let (whole, at) = (Model::from_bytes(&bytes).unwrap(), place.index(if early { 3000 } else { bytes.len() }));
        bytes[at] = byte;
        prop_assert!(Model::from_bytes(&bytes).ok().is_none_or(|model| model == whole));
    }
}
