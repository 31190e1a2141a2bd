//! Faults that users of other engines have met, beyond those that the catalogue covers.

use scant::autograd::{Activation, Correlation, Fault, Faults, GpData, Sliding, Tape, Tensor, Transpose};
use scant::gpu::{Gpu, Shader};
use scant::{Error, Key, Result};

use crate::{both_back_ends, every_path, wgsl, wgsl_with};

const MANY: usize = 200_000;

fn ones(gpu: &Gpu, shape: &[usize]) -> Tensor {
    Tensor::full(gpu, 1.0, shape).unwrap()
}

fn gradient(of: &Tensor, op: impl FnOnce(&Tensor) -> Result<Tensor>) -> Vec<f32> {
    let tape = Tape::new();
    let watched = tape.watch(of);
    let loss = op(&watched).unwrap().sum().unwrap();
    tape.backward(&loss).unwrap().of(&watched).unwrap().to_vec().unwrap()
}

#[test]
fn two_hundred_thousand_ones_add_up_exactly() -> Result<()> {
    for gpu in every_path(|_| {}) {
        let (column, row, one, single) =
            (ones(&gpu, &[MANY, 1]), ones(&gpu, &[1, MANY]), ones(&gpu, &[1]), ones(&gpu, &[1, 1]));
        let (image, filter) = (ones(&gpu, &[1, 400, 500, 1]), ones(&gpu, &[1, 1, 1, 1]));
        let (deep, many_filters) = (ones(&gpu, &[1, 1, 1, MANY]), ones(&gpu, &[MANY, 1, 1, 1]));
        let (points, zero) = (ones(&gpu, &[1, MANY, 1]), Tensor::full(&gpu, 0.0, &[1])?);
        let conv = |x: &Tensor, w: &Tensor, b: &Tensor| {
            x.conv2d(w, b, Sliding { stride: 1, padding: [0, 0] }, Activation::Identity)
        };
        let totals = [
            column.sum()?.to_vec()?,
            row.sum_axis(1)?.to_vec()?,
            row.matmul(&column, Transpose::Neither)?.to_vec()?,
            column.matmul(&column, Transpose::Left)?.to_vec()?,
            conv(&deep, &deep, &zero)?.to_vec()?,
            gradient(&one, |x| column.mul(x)),
            gradient(&single, |w| column.linear(w, &one, Activation::Relu)),
            gradient(&one, |b| column.linear(&single, b, Activation::Relu)),
            gradient(&filter, |w| conv(&image, w, &one)),
            gradient(&one, |b| conv(&image, &filter, b)),
            gradient(&filter, |x| conv(x, &many_filters, &ones(&gpu, &[MANY]))),
            gradient(&one, |b| image.layer_norm(&one, b, 1e-5, Activation::Identity)),
            gradient(&one, |v| points.covariance(&ones(&gpu, &[1, 1, 1]), v, Correlation::Rbf)),
        ];
        assert_eq!(totals, [[MANY as f32]; 13], "{}, {:?}", gpu.info(), gpu.family());

        // These sums are seen only through a later function of them.
        let uniform = row.cross_entropy(&[Some(MANY as u32 - 1)], None)?.to_vec()?;
        assert!((uniform[0] - (MANY as f32).ln()).abs() < 1e-5, "{uniform:?}");
        assert!(image.layer_norm(&one, &zero, 1e-5, Activation::Identity)?.to_vec()?.iter().all(|y| y.abs() < 1e-4));
        let pull = gradient(&zero.reshape(&[1, 1, 1])?, |a| a.covariance(&points, &one, Correlation::Rbf));
        assert!((pull[0] / (MANY as f32 * (-0.5f32).exp()) - 1.0).abs() < 1e-4, "{pull:?}");
    }
    Ok(())
}

#[test]
fn pixels_that_no_window_reads_get_a_gradient_of_exactly_zero() {
    for gpu in every_path(|options| options.poison_buffers = true) {
        let sliding = Sliding { stride: 4, padding: [0, 0] };
        let (weights, bias) = (ones(&gpu, &[1, 2, 2, 1]), ones(&gpu, &[1]));
        let got = gradient(&ones(&gpu, &[1, 9, 7, 1]), |x| x.conv2d(&weights, &bias, sliding, Activation::Identity));
        let expected: Vec<_> = (0..63).map(|i| f32::from(i / 7 % 4 < 2 && i / 7 < 8 && i % 7 % 4 < 2)).collect();
        assert_eq!(got, expected);
    }
}

#[test]
fn a_small_binding_limit_is_named_and_the_device_still_works() -> Result<()> {
    for gpu in every_path(|options| options.max_buffer_bytes = Some(1 << 20)) {
        let column = ones(&gpu, &[600, 1]);
        let error = column.matmul(&column, Transpose::Right).unwrap_err();
        assert!(matches!(error, Error::Limit { needed: 1_440_000, limit: 1_048_576, .. }));
        assert!(error.to_string().contains("1440000") && error.to_string().contains("1048576"), "{error}");
        assert_eq!(ones(&gpu, &[1 << 18]).sum()?.to_vec()?, [262_144.0]);
    }
    Ok(())
}

#[test]
fn an_upload_does_not_overtake_recorded_work_on_a_reused_buffer() -> Result<()> {
    let gpu = wgsl();
    let doubled: Vec<_> = (0..5).map(|i| Tensor::new(&gpu, &[i as f32], &[1])?.scale(2.0)).collect::<Result<_>>()?;
    assert_eq!(doubled.iter().map(|x| x.to_vec().unwrap()[0]).collect::<Vec<_>>(), [0.0, 2.0, 4.0, 6.0, 8.0]);
    Ok(())
}

#[test]
fn a_transfer_larger_than_the_staging_buffer_arrives_whole() -> Result<()> {
    let (gpu, words) = (wgsl(), (0..9_000_001u32).collect::<Vec<_>>());
    let small = gpu.upload(&[7u32])?;
    assert!(gpu.upload(&words)?.read::<u32>()? == words);
    assert_eq!(small.read::<u32>()?, [7]);
    Ok(())
}

#[test]
fn a_rejected_shader_or_command_is_an_error_and_the_device_still_works() -> Result<()> {
    static BROKEN: Shader = Shader::new("broken", "fn main( {", &[]);
    static COPY: Shader = Shader::new(
        "copy",
        "@group(0) @binding(0) var<storage, read> a: array<f32>;
         @group(0) @binding(1) var<storage, read_write> b: array<f32>;
         @compute @workgroup_size(1) fn main() { b[0] = a[0]; }",
        &[],
    );
    let gpu = wgsl();
    let x = gpu.upload(&[1f32])?;
    assert!(matches!(gpu.launch(&BROKEN).groups(1), Err(Error::Device(_))));
    assert!(gpu.launch(&COPY).buffer("a", &x).groups(1).unwrap_err().to_string().contains("b was not given"));
    let aliased = gpu.launch(&COPY).buffer("a", &x).buffer("b", &x).groups(1).and_then(|()| gpu.wait());
    assert!(matches!(aliased, Err(Error::Device(_))), "{aliased:?}");
    assert_eq!(ones(&gpu, &[3]).sum()?.to_vec()?, [3.0]);
    Ok(())
}

#[test]
fn a_failed_factorisation_sets_its_flag() -> Result<()> {
    for gpu in both_back_ends() {
        for (off_diagonal, fault) in
            [(0.5, None), (2.0, Some(Fault::NotPositiveDefinite)), (f32::NAN, Some(Fault::NotFinite))]
        {
            let covariance = &Tensor::new(&gpu, &[1.0, off_diagonal, off_diagonal, 1.0], &[1, 2, 2])?;
            let (noise, faults) = (&Tensor::full(&gpu, 0.0, &[1])?, Faults::new(&gpu)?);
            GpData { covariance, noise, targets: &ones(&gpu, &[1, 2, 1]), mask: &ones(&gpu, &[1, 2]) }
                .posterior(&faults)?;
            assert_eq!(faults.read()?, fault);
        }
    }
    Ok(())
}

#[test]
fn backward_frees_activations_as_it_goes_and_without_a_tape_none_is_kept() -> Result<()> {
    for gpu in both_back_ends() {
        let bytes = 4 << 16;
        let (x, tape) = (Tensor::uniform(&gpu, Key(0), &[1 << 16])?, Tape::new());
        let chain = |x: Tensor| (0..20).try_fold(x, |x, _| x.tanh())?.sum();
        chain(x.clone())?;
        assert!(gpu.counters().peak_bytes < 4 * bytes);
        let gradients = chain(tape.watch(&x)).and_then(|loss| tape.backward(&loss))?;
        assert!((21 * bytes..24 * bytes).contains(&gpu.counters().peak_bytes));
        assert_eq!(gpu.counters().live_bytes, 2 * bytes);
        drop(gradients);
    }
    Ok(())
}

#[test]
fn each_dispatch_can_be_timed() -> Result<()> {
    for gpu in both_back_ends() {
        let x = ones(&gpu, &[128, 128]);
        let timings = gpu.time_kernels(|| x.matmul(&x, Transpose::Neither)?.tanh().map(drop))?;
        let [product, tanh] = &timings.kernels[..] else { panic!("{timings:?}") };
        assert!(product.name.starts_with("gemm/matmul") && tanh.name.contains("tanh"));
        assert!(
            product.flops == 2 << 21
                && product.bytes == 12 << 14
                && product.shape == [128; 3]
                && !product.duration.is_zero()
        );
    }
    Ok(())
}

#[test]
fn tuning_changes_no_bit_even_where_products_add_to_their_result() -> Result<()> {
    let posterior = |gpu: Gpu| {
        let (n, faults) = (600, Faults::new(&gpu)?);
        let points = Tensor::uniform(&gpu, Key(0), &[1, n, 16])?;
        let (covariance, noise) = (&points.matmul(&points, Transpose::Right)?, &ones(&gpu, &[1]));
        let (targets, mask) = (&Tensor::uniform(&gpu, Key(1), &[1, n, 1])?, &ones(&gpu, &[1, n]));
        let posterior = GpData { covariance, noise, targets, mask }.posterior(&faults)?;
        let [means, variances] = posterior.predict(covariance)?;
        Ok::<_, Error>(([means.to_vec()?, variances.to_vec()?], gpu.counters().dispatches))
    };
    let (plain, tuned) = (posterior(wgsl())?, posterior(wgsl_with(|options| options.tune_at_once = true))?);
    assert!(tuned.0 == plain.0 && tuned.1 > plain.1);
    Ok(())
}
