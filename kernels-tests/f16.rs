//! Products, convolutions and training in f16. An adapter without cooperative matrices fails these tests.

use scant::autograd::{Tensor, Transpose};
use scant::cases::{checks, for_f16};
use scant::data::{Dataset, KeepLabels, ReadOptions, Source, load};
use scant::gpu::{Gpu, GpuOptions, Precision};
use scant::recipes::{EncoderKind, Method, Options, train};
use scant::{Error, Result};

fn gpu_with(change: impl FnOnce(&mut GpuOptions)) -> Gpu {
    let mut options = GpuOptions::default();
    options.precision = Precision::F16;
    change(&mut options);
    Gpu::open(options).expect("`make test-f16` installs an adapter with cooperative matrices")
}

fn assert_cases_pass(change: impl FnOnce(&mut GpuOptions)) {
    let (gpu, cases) = (gpu_with(change), for_f16(checks()));
    let failures: Vec<_> =
        cases.iter().filter_map(|case| gpu.with_precision(Precision::F16, || case.check(&gpu)).err()).collect();
    assert!(cases.len() > 40 && failures.is_empty(), "{failures:#?}");
}

#[test]
fn products_and_convolutions_match_the_references_in_slices_and_over_stale_buffers() {
    assert_cases_pass(|options| (options.max_workgroups, options.poison_buffers) = (Some(3), true));
}

#[test]
fn so_they_do_with_spare_subgroups_and_bounds_checks() {
    assert_cases_pass(|options| (options.tile, options.checked_shaders) = (Some(1), true));
}

/// conda-forge's lavapipe allocates in the runtime folder if one is named, and crashes if that does not exist.
#[test]
fn the_binary_passes_its_selftest_on_a_machine_without_a_desktop() {
    let mut scant = assert_cmd::Command::new(env!("CARGO_BIN_EXE_scant"));
    scant.env_remove("XDG_RUNTIME_DIR").env_remove("WAYLAND_DISPLAY").env("SCANT_CACHE", "");
    scant.args(["selftest", "linear", "--precision", "f16", "--device", "0", "--quiet"]).assert().success().stderr("");
}

#[test]
fn operands_are_rounded_and_sums_are_not() -> Result<()> {
    let (gpu, just_above_one) = (gpu_with(|_| {}), 1.0 + 2f32.powi(-13));
    let (x, ones) = (Tensor::full(&gpu, just_above_one, &[1, 5001])?, Tensor::full(&gpu, 1.0, &[5001, 1])?);
    let product = || Ok(x.matmul(&ones, Transpose::Neither)?.to_vec()?[0]);
    assert_eq!(gpu.with_precision(Precision::F16, product)?, 5001.0);
    assert!(product()? > 5001.5);
    Ok(())
}

fn digits() -> Result<Dataset> {
    let asset = |name| Source::path(format!("{}/assets/{name}", env!("CARGO_MANIFEST_DIR")));
    let (labels, keep_labels) = (vec![asset("digits-labels.idx")], Some(KeepLabels::Count(50)));
    load(&asset("digits-images.idx.gz"), &ReadOptions { labels, keep_labels, ..Default::default() })
}

/// The loss of each step of a short cpc run, and whether a step was repeated.
fn losses(precision: Precision, change: impl Fn(&mut Options)) -> Result<(Vec<f32>, bool)> {
    let (mut options, mut losses, mut reports) = (Options::default(), Vec::new(), 0);
    (options.method, options.steps, options.batch, options.precision) =
        (Method::Cpc, Some(6), Some(8), Some(precision));
    // At the high learning rate of the quick encoder, a rounding error grows severalfold with each step.
    options.encoder = Some(EncoderKind::Small);
    change(&mut options);
    train(&gpu_with(|_| {}), &digits()?, &options, &mut |progress| {
        losses.extend(progress.loss);
        reports += 1;
        Ok(())
    })?;
    Ok((losses, reports > 6))
}

#[test]
fn training_follows_f32_even_where_the_first_loss_scale_overflows() -> Result<()> {
    for (alpha, overflows) in [(0.0, false), (1e5, true)] {
        let [full, half] = [Precision::F32, Precision::F16].map(|p| losses(p, |options| options.alpha = Some(alpha)));
        let ((full, _), (half, repeated)) = (full?, half?);
        assert!(half.len() == 6 && half != full && repeated == overflows, "{half:?}");
        assert!(half.iter().zip(&full).all(|(half, full)| (half / full - 1.0).abs() < 0.01), "{half:?} {full:?}");
    }
    Ok(())
}

#[test]
fn a_diverging_run_still_stops() {
    assert!(matches!(losses(Precision::F16, |options| options.lr = Some(1e6)), Err(Error::Diverged { .. })));
}
