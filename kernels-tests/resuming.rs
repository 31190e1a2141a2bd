//! A run that is stopped anywhere, and resumed from its file, ends as one that was left alone.

use std::sync::Arc;

use scant::data::Dataset;
use scant::gpu::Gpu;
use scant::recipes::{EncoderKind, Method, Options, train};
use scant::train::Checkpoints;
use scant::{Error, Result};

use crate::training::{diabetes, digits, options, texts};
use crate::{both_back_ends, native};

/// Stops each attempt at the `stride`th report that it has not made before.
fn assert_resumes(gpu: &Gpu, data: &Dataset, options: &Options, stride: usize) -> Result<()> {
    let alone = train(gpu, data, options, &mut |_| Ok(()))?;
    let folder = tempfile::tempdir().unwrap();
    let (path, mut options) = (&folder.path().join("checkpoint"), options.clone());
    options.checkpoints = Checkpoints::new(path);
    let (mut heard, mut stops, mut steps) = (std::collections::HashSet::new(), 0, 0);
    let resumed = loop {
        let before = gpu.counters().dispatches;
        let outcome = train(gpu, data, &options, &mut |progress| {
            let is_new = heard.insert((progress.stage.to_owned(), progress.step));
            if is_new && heard.len() % stride == 0 { Err(Error::Interrupted) } else { Ok(()) }
        });
        steps = steps.max(gpu.counters().dispatches - before);
        match outcome {
            Err(Error::Interrupted) => (options.checkpoints, stops) = (Checkpoints::open(path)?, stops + 1),
            outcome => break outcome?,
        }
    };
    assert!(stops > 0 && resumed.model == alone.model, "{}, after {stops} stops", options.method);
    assert_eq!(resumed.held_out_predictions, alone.held_out_predictions);

    // No attempt did all the work again.
    let before = gpu.counters().dispatches;
    options.checkpoints = Checkpoints::default();
    train(gpu, data, &options, &mut |_| Ok(()))?;
    assert!(steps < gpu.counters().dispatches - before, "{}", options.method);
    Ok(())
}

#[test]
fn ten_steps_a_stop_and_ten_more_are_twenty() -> Result<()> {
    both_back_ends().iter().try_for_each(|gpu| assert_resumes(gpu, &digits()?, &options(Method::Supervised, 20), 10))
}

#[test]
fn tables_resume_after_any_step() -> Result<()> {
    let (gpu, data) = (native(), diabetes()?);
    assert_resumes(&gpu, &data, &options(Method::Auto, 12), 1)?;
    assert_resumes(&gpu, &data, &options(Method::Ssdkl, 21), 5)?;
    let mut as_published = options(Method::Dkl, 21);
    as_published.as_published = true;
    assert_resumes(&gpu, &data, &as_published, 4)
}

#[test]
fn a_teacher_and_a_held_out_fold_resume_after_any_step() -> Result<()> {
    let mut options = options(Method::MeanTeacher, 24);
    options.folds = Some(2);
    assert_resumes(&native(), &digits()?, &options, 1)
}

#[test]
fn auto_resumes_between_its_stages_and_folds() -> Result<()> {
    let (gpu, mut options) = (native(), options(Method::Auto, 3));
    options.encoder = Some(EncoderKind::Small);
    assert_resumes(&gpu, &digits()?.select(&Vec::from_iter(0..900)), &options, 2)?;
    assert_resumes(&gpu, &texts()?, &options, 3)
}

#[test]
fn a_run_from_an_earlier_model_starts_at_its_weights() -> Result<()> {
    let (gpu, data) = (native(), digits()?);
    let earlier = train(&gpu, &data, &options(Method::Supervised, 30), &mut |_| Ok(()))?.model;
    let mut next = options(Method::Supervised, 1);
    (next.from, next.lr, next.seed, next.folds) = (Some(Arc::new(earlier.clone())), Some(1e-30), 9, Some(5));
    let trained = train(&gpu, &data, &next, &mut |_| Ok(()))?;
    let predict = |model: &scant::model::Model| model.predictor(&gpu)?.features(&data.examples.select(&[0, 1]));
    assert!(trained.held_out.is_none() && predict(&trained.model)? == predict(&earlier)?);
    next.method = Method::Auto;
    assert!(train(&gpu, &diabetes()?, &next, &mut |_| Ok(())).is_err_and(|error| error.to_string().contains("`from`")));
    Ok(())
}
