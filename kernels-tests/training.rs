//! What the training loop promises about the device: flat memory, quiet warm steps, and recovery from faults.

use std::cell::Cell;

use scant::autograd::{Faults, GpData, Tensor};
use scant::data::{BatchSize, Dataset, KeepLabels, ReadOptions, Sampler, Source, load};
use scant::gpu::{Counters, Gpu};
use scant::nn::{Arrays, Augmentation, Builder, Clipping, EncoderSpec, NetworkSpec, Pooling, Preprocessing, Rates};
use scant::objectives::{Objective, SquaredError, Step, Targets};
use scant::recipes::{Method, Options, train};
use scant::train::{Checkpoints, Plan, Schedule, Trainer};
use scant::{Error, Key, Result};

use crate::{both_back_ends, native, native_with, wgsl, wgsl_with};

fn asset(name: &str) -> Source {
    Source::path(format!("{}/assets/{name}", env!("CARGO_MANIFEST_DIR")))
}

pub fn digits() -> Result<Dataset> {
    let (labels, keep_labels) = (vec![asset("digits-labels.idx")], Some(KeepLabels::Count(30)));
    load(&asset("digits-images.idx.gz"), &ReadOptions { labels, keep_labels, ..Default::default() })
}

pub fn diabetes() -> Result<Dataset> {
    let (target, keep_labels) = (Some("progression".into()), Some(KeepLabels::Count(20)));
    load(&asset("diabetes.csv"), &ReadOptions { target, keep_labels, ..Default::default() })
}

/// Texts of up to ten sentences, of words from a vocabulary of 400.
pub fn texts() -> Result<Dataset> {
    let word = |row: usize, place: usize| format!("w{} ", Key(3).at(row).at(place).0 % 200 * 2 + row as u64 % 2);
    let sentence = |row, s: usize| format!("So {}. ", (0..3 + s).map(|i| word(row, 20 * s + i)).collect::<String>());
    let row = |row: usize| format!("{},c{}\n", (0..=row % 10).map(|s| sentence(row, s)).collect::<String>(), row % 2);
    let file = format!("text,label\n{}", (0..600).map(row).collect::<String>());
    let (text, target, keep_labels) = (Some("text".into()), Some("label".into()), Some(KeepLabels::Count(30)));
    load(
        &Source::memory("texts.csv", file.into_bytes()),
        &ReadOptions { text, target, keep_labels, ..Default::default() },
    )
}

pub fn options(method: Method, steps: usize) -> Options {
    let mut options = Options::default();
    (options.method, options.steps, options.batch) = (method, Some(steps), Some(4));
    options
}

fn created(counters: Counters) -> [usize; 3] {
    [counters.buffers, counters.pipelines, counters.bind_groups]
}

#[test]
fn a_warm_step_creates_nothing_and_reads_nothing_back() -> Result<()> {
    for (data, method) in [
        (digits()?, Method::Cpc),
        (digits()?, Method::Ccpc),
        (digits()?, Method::Bsvm),
        (digits()?, Method::MeanTeacher),
        (digits()?, Method::CpcFixmatch),
        (digits()?, Method::Supervised),
        (texts()?, Method::Cpc),
        (diabetes()?, Method::Ssdkl),
        (diabetes()?, Method::Gp),
    ] {
        for gpu in both_back_ends() {
            let mut after_step = Vec::new();
            train(&gpu, &data, &options(method, 20), &mut |_| {
                after_step.push(gpu.counters());
                Ok(())
            })?;
            // Steps 12 to 19 lie between two of the host's looks.
            let (before, after) = (after_step[10], after_step[18]);
            assert!(after.dispatches > before.dispatches);
            assert_eq!((created(after), after.read_backs), (created(before), before.read_backs), "{method}");
        }
    }
    Ok(())
}

#[test]
fn a_thousand_steps_with_ragged_evaluations_between_them_stay_flat() -> Result<()> {
    for gpu in both_back_ends() {
        let data = digits()?.select(&Vec::from_iter(0..700));
        let mut options = options(Method::Cpc, 1);
        (options.grid, options.batch) = (Some(2), Some(2));
        let model = train(&gpu, &data, &options, &mut |_| Ok(()))?.model;
        // Scoring a held-out fold would add a few bind groups, once.
        (options.steps, options.folds) = (Some(1000), Some(1));
        let mut seen = Vec::new();
        train(&gpu, &data, &options, &mut |progress| {
            if progress.step % 100 == 0 {
                let ragged = data.examples.select(&Vec::from_iter(0..1 + progress.step / 100 * 7));
                assert_eq!(model.predictor(&gpu)?.predict(&ragged)?.len(), ragged.len());
                seen.push((created(gpu.counters()), gpu.counters().live_bytes));
            }
            Ok(())
        })?;
        assert_eq!(seen[2..], [seen[2]; 8]);
        assert_eq!(gpu.counters().live_bytes, 0);
    }
    Ok(())
}

#[test]
fn a_device_destroyed_in_mid_run_ends_it_at_the_next_step_and_its_checkpoint_resumes() -> Result<()> {
    let (gpu, data, mut last) = (wgsl(), digits()?, 0);
    let folder = tempfile::tempdir().unwrap();
    let (path, mut options) = (&folder.path().join("checkpoint"), options(Method::Cpc, 8));
    let alone = train(&gpu, &data, &options, &mut |_| Ok(()))?;
    let whole_run = gpu.counters().dispatches;
    options.checkpoints = Checkpoints::new(path).every(Some(2));
    let outcome = train(&gpu, &data, &options, &mut |progress| {
        last = progress.step;
        if last == 5 {
            gpu.destroy();
        }
        Ok(())
    });
    assert!(matches!(outcome, Err(Error::DeviceLost(_))) && last == 5, "{:?} after step {last}", outcome.err());

    options.checkpoints = Checkpoints::open(path)?;
    let other = wgsl();
    assert!(train(&other, &data, &options, &mut |_| Ok(()))?.model == alone.model);
    assert!(other.counters().dispatches < whole_run * 3 / 4, "half of the steps were saved");
    assert!(matches!(Tensor::full(&gpu, 0.0, &[1]).and_then(|x| x.to_vec()), Err(Error::DeviceLost(_))));
    Ok(())
}

#[test]
fn with_a_small_binding_limit_prediction_goes_in_chunks_and_too_many_negatives_name_the_limit() -> Result<()> {
    let (gpu, data) = (wgsl_with(|options| options.max_buffer_bytes = Some(1 << 20)), digits()?);
    let mut options = options(Method::Cpc, 2);
    options.batch = Some(1000);
    assert!(matches!(train(&gpu, &data, &options, &mut |_| Ok(())), Err(Error::Limit { limit: 1_048_576, .. })));
    options.batch = Some(4);
    let model = train(&gpu, &data, &options, &mut |_| Ok(()))?.model;
    assert_eq!(model.predictor(&gpu)?.predict(&data.examples)?.len(), 1797);
    Ok(())
}

#[test]
fn with_a_small_binding_limit_the_term_matrix_goes_in_blocks() -> Result<()> {
    // This has room for the topics of about 400 texts.
    let (gpu, data) = (native_with(|options| options.max_buffer_bytes = Some(1 << 19)), texts()?);
    let trained = train(&gpu, &data, &Options::default(), &mut |_| Ok(()))?;
    assert!(trained.held_out.is_some_and(|held_out| held_out.score > 0.9));
    Ok(())
}

/// Squared error, with a fault on the device in its `at`th step.
struct Faulty {
    inner: SquaredError,
    calls: Cell<usize>,
    at: usize,
    fault: fn(Tensor, &Faults) -> Result<Tensor>,
}

impl Objective for Faulty {
    fn batch_size(&self) -> BatchSize {
        self.inner.batch_size()
    }

    fn loss(&self, step: &Step) -> Result<Tensor> {
        self.calls.set(self.calls.get() + 1);
        let loss = self.inner.loss(step)?;
        if self.calls.get() == self.at { (self.fault)(loss, step.faults) } else { Ok(loss) }
    }

    fn stabilise(&mut self) -> Result<()> {
        Ok(())
    }
}

fn train_with_fault(
    gpu: &Gpu,
    at: usize,
    fault: fn(Tensor, &Faults) -> Result<Tensor>,
) -> Result<(Result<()>, Arrays)> {
    let (data, mut builder) = (diabetes()?, Builder::random(1, Key(0)));
    let (preprocessing, encoder) = (Preprocessing::fit(&data)?, EncoderSpec::Mlp { widths: vec![4] });
    let network = NetworkSpec { preprocessing, encoder, pooling: Pooling::Mean }.build(gpu, &mut builder)?;
    let inner = SquaredError::new(&mut builder, 4, Targets::single(vec![1.0; 20], 1), 4)?;
    let rates = Rates { network: 0.01, kernel: 0.0, weight_decay: 0.0, clipping: Clipping::None };
    let plan = Plan {
        stage: "test".into(),
        steps: 15,
        time: None,
        rates,
        schedule: Schedule::OneCycle,
        precision: Default::default(),
        augmentation: Augmentation::NONE,
        key: Key(0),
    };
    let objective = Box::new(Faulty { inner, calls: Cell::new(0), at, fault });
    let sampler = Sampler::new(data.labeled(), Vec::new(), Key(0));
    let mut trainer = Trainer::new(network, objective, builder.build(gpu)?, &data.examples, sampler, plan)?;
    Ok((trainer.run(&mut |_| Ok(())), trainer.download()?))
}

#[test]
fn after_a_failed_factorisation_the_step_is_repeated_and_the_run_ends_on_the_same_bits() -> Result<()> {
    for gpu in both_back_ends() {
        let (outcome, recovered) = train_with_fault(&gpu, 6, |loss, faults| {
            let (covariance, one) =
                (&Tensor::full(loss.gpu(), -2.0, &[1, 1, 1])?, &Tensor::full(loss.gpu(), 1.0, &[1, 1])?);
            GpData { covariance, noise: one, targets: covariance, mask: one }.posterior(faults).map(|_| loss)
        })?;
        outcome?;
        assert_eq!(recovered, train_with_fault(&gpu, 0, |loss, _| Ok(loss))?.1);
    }
    Ok(())
}

#[test]
fn a_nan_names_its_step_and_never_reaches_the_weights() -> Result<()> {
    for gpu in both_back_ends() {
        let (outcome, arrays) = train_with_fault(&gpu, 6, |loss, _| loss.scale(f32::NAN))?;
        assert!(matches!(outcome, Err(Error::Diverged { step: 6 })), "{outcome:?}");
        assert!(arrays.values().flat_map(|array| &array.values).all(|value| value.is_finite()));
    }
    Ok(())
}

#[test]
fn past_the_devices_limit_a_gp_takes_in_all_labels_through_inducing_points() -> Result<()> {
    // This has room for a covariance matrix of 362 rows, and there are 442.
    let small = native_with(|options| options.max_buffer_bytes = Some(1 << 19));
    let data = load(&asset("diabetes.csv"), &ReadOptions { target: Some("progression".into()), ..Default::default() })?;
    for method in [Method::Auto, Method::Gp, Method::Ssdkl] {
        let mut options = options(method, 20);
        options.folds = Some(2);
        let [exact, through] = [&native(), &small].map(|gpu| train(gpu, &data, &options, &mut |_| Ok(())).unwrap());
        let ratio = through.held_out.unwrap().score / exact.held_out.unwrap().score;
        assert!(through.method == method && (0.9..1.1).contains(&ratio), "{method}: {ratio}");
        assert_eq!(through.model.predictor(&small)?.predict(&data.examples)?.len(), 442);
    }
    Ok(())
}

#[test]
fn the_unlabeled_rows_are_all_that_sets_ssdkl_apart_from_dkl() -> Result<()> {
    let (gpu, data) = (native(), diabetes()?);
    let model = |method, alpha| {
        let mut options = options(method, 12);
        options.alpha = alpha;
        train(&gpu, &data, &options, &mut |_| Ok(())).map(|trained| trained.model)
    };
    let dkl = model(Method::Dkl, None)?;
    assert!(model(Method::Ssdkl, Some(0.0))? == dkl && model(Method::Ssdkl, Some(1.0))? != dkl);
    Ok(())
}
