//! The checks that every learner must pass. They find the learners by planning every method on every kind of data, so
//! a new one is checked as soon as a plan names it.

use std::collections::BTreeSet;

use strum::VariantArray;

use crate::data::{Dataset, Labels};
use crate::gpu::{Gpu, GpuOptions};
use crate::model::{Model, Outputs};
use crate::recipes::options::OtherTarget;
use crate::recipes::plan::plain_plan;
use crate::recipes::problem::Problem;
use crate::recipes::toy_data::{KINDS, data, options};
use crate::recipes::validate::{Folds, Validated};
use crate::recipes::{Method, Options, train};
use crate::train::{Checkpoints, Progress};
use crate::{Error, Key};

const LABELS: usize = 12;

/// Prediction pads its examples to a full chunk, which would take most of these tests' time. Small buffers make that chunk
/// short, and `serves_requests` pads only to the next power of two.
fn small_device() -> Gpu {
    let (device, max_buffer_bytes) = (Some("cpu".into()), Some(2 << 20));
    Gpu::open(GpuOptions { device, max_buffer_bytes, serves_requests: true, ..Default::default() }).unwrap()
}

/// Data and options whose plans, between them, name each learner for each kind of data and task.
fn cases(gpu: &Gpu, steps: usize) -> Vec<(String, Dataset, Options)> {
    let (mut cases, mut seen) = (Vec::new(), BTreeSet::new());
    for (kind, has_classes) in KINDS.into_iter().flat_map(|kind| [(kind, true), (kind, false)]) {
        // For numbers, a wide table has the learners of any table.
        if kind == "wide" && !has_classes {
            continue;
        }
        let data = data(kind, has_classes, LABELS, 64);
        // Any time runs out after the first step, so the run is repeatable.
        let encoders = ["", "--encoder small", "--pretrained", "--bert", "--time 1ns"];
        for (encoder, method) in encoders.iter().flat_map(|it| Method::VARIANTS.iter().map(move |method| (it, method)))
        {
            let flags = format!("--method {method} {encoder} --batch 6 --alpha 1 --lr 0.01 --folds 2");
            let options = Options { steps: Some(steps), ..options(&flags) };
            let Ok(plan) = plain_plan(&options, &data, gpu.budget()) else { continue };
            let names = plan.learner_names().into_iter();
            if names.filter(|name| seen.insert((kind, has_classes, name.to_string()))).count() > 0 {
                cases.push((format!("{kind}, {plan}"), data.clone(), options));
            }
        }
    }
    assert!(seen.len() >= 30, "only {seen:?}");
    cases
}

/// A table with a second target that all rows have, so that the plan borrows from it.
fn case_of_two_targets(gpu: &Gpu) -> (String, Dataset, Options) {
    let data = data("table", false, LABELS, 64);
    let values = (0..data.examples.len()).map(|i| Some((i % 3) as f64 + (i % 5) as f64 / 9.0)).collect();
    let other_targets = vec![OtherTarget { name: "other".into(), values }.into()];
    let options = Options { other_targets, ..options("--steps 1 --folds 2") };
    assert!(plain_plan(&options, &data, gpu.budget()).unwrap().learner_names().contains(&"through other"));
    ("two targets".into(), data, options)
}

/// Gives each of these labels the value of the next. The set of values, and so their mean and spread, stays the same.
fn with_rotated_labels(data: &Dataset, labels: &[usize]) -> Dataset {
    let mut changed = data.clone();
    for pair in labels.windows(2) {
        match &mut changed.labels {
            Labels::Classes(all) => all.swap(pair[0], pair[1]),
            Labels::Values(all) => all.swap(pair[0], pair[1]),
            Labels::Tags(all) => all.swap(pair[0], pair[1]),
        }
    }
    assert!(changed.labels != data.labels);
    changed
}

#[test]
fn held_out_predictions_follow_the_training_labels_and_never_their_own() {
    let gpu = &small_device();
    // With a single step there is no stopping step to choose, which the other folds' errors would take part in.
    for (case, mut data, options) in cases(gpu, 1).into_iter().chain([case_of_two_targets(gpu)]) {
        // A label that equals the mean becomes a rounding error when it is standardised. That error depends on the order of
        // the labels, and would decide between a tree's equally good splits.
        if let Labels::Values(values) = &mut data.labels {
            values.iter_mut().flatten().for_each(|value| *value *= *value);
        }
        let plan = plain_plan(&options, &data, gpu.budget()).unwrap();
        let folds = Folds::new(&data, (0..LABELS).collect(), 2, Key(0), |_| false);
        let split = &folds.splits()[0];
        let fit_all = |data: &Dataset| {
            let problem = Problem::new(gpu, data, &options, &plan.featurizer);
            Vec::from_iter(plan.learners.iter().map(|it| it.fit(&problem, &folds, &mut |_| Ok(())).unwrap()))
        };
        let plain = fit_all(&data);
        let [own_changed, others_changed] =
            [&split.held_out, &split.training].map(|it| fit_all(&with_rotated_labels(&data, it)));
        for (index, name) in plan.learner_names().into_iter().enumerate() {
            let Validated { members, folds, held_out, .. } = &plain[index];
            let distance = |other: &Validated| -> f64 {
                let pairs =
                    split.held_out.iter().flat_map(|&label| held_out.of(label).iter().zip(other.held_out.of(label)));
                pairs.map(|(a, b)| (a - b).abs()).sum()
            };
            assert!(distance(&own_changed[index]) < 1e-5, "{name} sees the labels that it is scored on: {case}");
            assert!(distance(&others_changed[index]) > 1e-4, "{name} ignores its training labels: {case}");
            // A learner that goes through another target, or reads two parts, adds two members up. All others average theirs.
            let total = if name.starts_with("through") || name.ends_with("terms and features") { 2.0 } else { 1.0 };
            assert!((members.iter().map(|member| member.weight).sum::<f64>() - total).abs() < 1e-12, "{name}: {case}");
            for label in 0..LABELS {
                let is_predicted = held_out.of(label).iter().all(|value| value.is_finite() && *value != 0.0);
                assert_eq!(is_predicted, folds.fold_of[label].is_some(), "{name}, label {label}: {case}");
            }
        }
    }
}

#[test]
fn a_gp_that_is_fitted_by_halves_is_as_good_and_never_sees_its_own_labels() {
    let gpu = &small_device();
    let labels = super::MOST_WITHOUT_HALVES + 10;
    let data = data("table", false, labels, 0);
    let folds = Folds::new(&data, (0..labels).collect(), 5, Key(0), |_| false);
    let fit = |data: &Dataset, flags: &str| {
        let options = options(&format!("--method gp --scale linear {flags}"));
        let plan = plain_plan(&options, data, gpu.budget()).unwrap();
        let problem = Problem::new(gpu, data, &options, &plan.featurizer);
        let mut used_halves = false;
        let observer = &mut |progress: Progress| {
            used_halves |= progress.stage.ends_with("halves");
            Ok(())
        };
        let held_out = plan.learners[0].fit(&problem, &folds, observer).unwrap().held_out;
        assert_eq!(used_halves, flags.is_empty());
        let targets = problem.standard_targets();
        let error = (0..labels).map(|label| targets.squared_error(held_out.of(label), label)).sum::<f64>();
        (held_out, error / labels as f64)
    };
    let (plain, error) = fit(&data, "");
    let (_, error_in_full) = fit(&data, "--batch 512");
    assert!(error < 1.2 * error_in_full + 0.005, "{error}, and {error_in_full} with all folds fitted in full");

    // Whether the folds are refined depends on all errors together. With noisy labels, a few more do not change that.
    let held_out = &folds.splits()[3].held_out;
    let noisy = with_rotated_labels(&data, &Vec::from_iter((0..labels).step_by(2)));
    let (before, _) = fit(&noisy, "");
    let (after, _) = fit(&with_rotated_labels(&noisy, held_out), "");
    let distance = |a: &Outputs, b: &Outputs| held_out.iter().map(|&it| (a.of(it)[0] - b.of(it)[0]).abs()).sum::<f64>();
    assert!(distance(&before, &after) < 1e-4 && distance(&before, &plain) > 0.1);
}

#[test]
fn a_run_that_is_stopped_and_resumed_gives_the_same_model_and_that_model_predicts() {
    let (gpu, folder) = (&small_device(), tempfile::tempdir().unwrap());
    for (case, data, options) in cases(gpu, 3) {
        let mut reports = 0usize;
        let count = &mut |_: Progress| {
            reports += 1;
            Ok(())
        };
        let alone = train(gpu, &data, &options, count).unwrap().model;

        let (path, mut left) = (folder.path().join("checkpoint"), reports * 2 / 3);
        let stop = &mut |_: Progress| left.checked_sub(1).map(|rest: usize| left = rest).ok_or(Error::Interrupted);
        let stopped = train(gpu, &data, &Options { checkpoints: Checkpoints::new(&path), ..options.clone() }, stop);
        assert!(matches!(stopped, Err(Error::Interrupted)), "{case}");
        let options = Options { checkpoints: Checkpoints::open(&path).unwrap(), ..options };
        assert!(train(gpu, &data, &options, &mut |_| Ok(())).unwrap().model == alone, "{case}");

        let stored = Model::from_bytes(&alone.to_bytes().unwrap()).unwrap();
        let predictions = stored.predictor(gpu).unwrap().predict(&data.examples.select(&[0, 1])).unwrap();
        assert!(stored == alone && predictions.len() == 2, "{case}");
    }
}

#[test]
fn as_published_dkl_is_ssdkl_without_its_unlabeled_term() {
    let gpu = &small_device();
    let data = data("table", false, 30, 64);
    let members = |flags: &str| {
        let options = options(&format!("--as-published --steps 8 {flags}"));
        train(gpu, &data, &options, &mut |_| Ok(())).unwrap().model.members
    };
    let twin = members("--method dkl");
    assert!(twin == members("--method ssdkl --alpha 0"));
    assert!(twin != members("--method ssdkl --alpha 1") && twin != members("--method dkl --start-from-nn"));
}
