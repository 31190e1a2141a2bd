//! A runtime, as a front end uses it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use assert_cmd::Command;
use scant::Error;
use scant::data::{Cells, Dataset, ReadOptions, Source, load};
use scant::gpu::GpuOptions;
use scant::model::Model;
use scant::recipes::{Method, Options};
use scant::run::Run;
use scant::runtime::Runtime;

fn open(device: &str, cache: &tempfile::TempDir) -> scant::Result<Runtime> {
    let mut options = GpuOptions::default();
    (options.device, options.cache) = (Some(device.into()), Some(cache.path().into()));
    Runtime::open(options)
}

/// Every other plot has been measured.
fn plots() -> Dataset {
    let rain = |i: i32| f64::from(i * 7 % 40) / 10.0;
    let harvest = (0..60).map(|i| (i % 2 == 0).then(|| rain(i).sqrt() + f64::from(i % 3)));
    let soil = Cells::categories((0..60).map(|i| ["clay", "loam", "sand"][i % 3]));
    let columns =
        [("rain", Cells::numbers((0..60).map(|i| Some(rain(i))))), ("soil", soil), ("yield", Cells::numbers(harvest))];
    let options = ReadOptions { target: Some("yield".into()), ..Default::default() };
    load(&Source::table("plots", columns).unwrap(), &options).unwrap()
}

fn train(runtime: &Runtime, data: &Dataset) -> Run {
    let mut options = Options::default();
    options.method = Method::Gp;
    runtime.train(data, &options, |_| Ok(())).unwrap()
}

#[test]
fn a_run_made_in_memory_has_a_report_and_a_folder_that_the_commands_read() {
    let (folder, data) = (tempfile::tempdir().unwrap(), plots());
    let runtime = open("cpu", &folder).unwrap();
    let run = train(&runtime, &data);
    assert!(run.held_out().is_some_and(|it| it.n == 30 && it.score < 0.2 * it.baseline), "{:?}", run.held_out());
    let page = runtime.report(&run, Some(&data), None).unwrap();
    assert!(["rain", "soil: ", "data in memory", "<svg"].iter().all(|part| page.contains(part)));

    let path = folder.path().join("run");
    let save = |overwrite| Run::save(std::slice::from_ref(&run), &path, overwrite);
    save(false).unwrap();
    assert!(save(false).is_err_and(|error| error.is_input()) && save(true).is_ok());
    let opened = Run::open(&path).unwrap().remove(0);
    assert!(opened.model() == run.model() && opened.held_out() == run.held_out());
    assert_eq!(runtime.report(&opened, Some(&data), None).unwrap(), page);

    let mut command = Command::new(env!("CARGO_BIN_EXE_scant"));
    let output = command.args(["report", "--device", "cpu"]).arg(&path).assert().success().get_output().clone();
    assert!(String::from_utf8_lossy(&output.stderr).contains("without the training data"));
    assert!(std::fs::read_to_string(path.join("report.html")).unwrap().contains("<svg"));
}

#[test]
fn a_model_converts_to_the_bytes_of_its_file_and_back() {
    let folder = tempfile::tempdir().unwrap();
    let (run, path) = (train(&open("cpu", &folder).unwrap(), &plots()), folder.path().join("model"));
    let bytes = run.model().to_bytes().unwrap();
    run.model().save(&path).unwrap();
    assert!(bytes == std::fs::read(path).unwrap() && Model::from_bytes(&bytes).unwrap() == **run.model());
    assert!(Model::from_bytes(&bytes[..bytes.len() - 1]).is_err_and(|error| error.is_input()));
}

#[test]
fn threads_share_a_runtime_which_keeps_each_model_while_they_hold_it() {
    let (folder, data) = (tempfile::tempdir().unwrap(), plots());
    // The native back end, and the best adapter.
    for device in ["cpu", "0"] {
        let runtime = open(device, &folder).unwrap();
        assert_eq!(runtime.device().is_native(), device == "cpu");
        let halves = [0, 30].map(|first| data.select(&Vec::from_iter(first..first + 30)));
        let models = halves.map(|half| Arc::clone(train(&runtime, &half).model()));
        let alone =
            models.each_ref().map(|it| runtime.with_gpu(|gpu| it.predictor(gpu)?.predict(&data.examples)).unwrap());
        assert!(alone[0] != alone[1]);
        std::thread::scope(|scope| {
            for i in 0..6 {
                let (runtime, models, data, alone) = (&runtime, &models, &data, &alone);
                scope.spawn(move || assert!(runtime.predict(&models[i % 2], &data.examples).unwrap() == alone[i % 2]));
            }
        });

        let dispatches = || runtime.with_gpu(|gpu| Ok(gpu.counters().dispatches)).unwrap();
        let cost = |model: &Arc<Model>| {
            let before = dispatches();
            runtime.predict(model, &data.examples).unwrap();
            dispatches() - before
        };
        // A model that is on the device already is not loaded again, as its copy is.
        let loaded = cost(&models[0]);
        assert!(cost(&models[0]) == loaded && cost(&Arc::new((*models[0]).clone())) > loaded);
        assert_eq!(Arc::strong_count(&models[0]), 1);
    }
}

#[test]
fn work_can_use_rayon_while_every_thread_of_its_global_pool_waits_for_the_runtime() {
    let folder = tempfile::tempdir().unwrap();
    let runtime = open("cpu", &folder).unwrap();
    let sums = rayon::broadcast(|_| runtime.with_gpu(|_| Ok(rayon::join(|| 1, || 2))).unwrap());
    assert!(!sums.is_empty() && sums.iter().all(|&parts| parts == (1, 2)));
}

#[test]
fn errors_and_panics_reach_the_caller_and_leave_the_runtime_usable() {
    let (folder, data) = (tempfile::tempdir().unwrap(), plots());
    assert!(open("no such device", &folder).is_err());
    let runtime = open("cpu", &folder).unwrap();
    assert!(matches!(runtime.train(&data, &Options::default(), |_| Err(Error::Interrupted)), Err(Error::Interrupted)));
    assert!(runtime.with_gpu(|_| runtime.with_gpu(|_| Ok(()))).is_err_and(|it| it.to_string().contains("forever")));
    let panic = catch_unwind(AssertUnwindSafe(|| runtime.with_gpu::<()>(|_| panic!("in the work")))).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"in the work"));
    assert!(train(&runtime, &data).held_out().is_some());
}
