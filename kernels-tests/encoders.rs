//! The image encoders: their sizes, their gradients, and batches that go in pieces.

use scant::autograd::{Tape, Tensor};
use scant::cases::relative_error;
use scant::data::{BatchSize, Examples, ImageSize, Images};
use scant::gpu::{Gpu, GpuOptions};
use scant::nn::{
    Arrays, Augment, Augmentation, Builder, EncoderSpec, NetworkSpec, Pooling, Preprocessing, ResidualSpec,
};
use scant::objectives::Head;
use scant::objectives::{ClassifierSettings, ContextSettings, Cpc, Targets};
use scant::{Key, Result};

use crate::{both_back_ends, native, native_with, wgsl, wgsl_with};

const SIZE: ImageSize = ImageSize { height: 24, width: 20, channels: 3 };
const IMAGES: usize = 7;

fn spec(size: ImageSize, encoder: EncoderSpec) -> NetworkSpec {
    NetworkSpec { preprocessing: Preprocessing::Pixels { size, mean: 0.5, std: 0.3 }, encoder, pooling: Pooling::Mean }
}

fn encoders() -> [EncoderSpec; 4] {
    let basic = ResidualSpec { blocks: vec![1, 2], filters: 8, bottleneck: false, large_stem: false, norm: true };
    let bottleneck = ResidualSpec { bottleneck: true, large_stem: true, norm: false, filters: 16, ..basic.clone() };
    let [basic, bottleneck] = [basic, bottleneck].map(|layers| EncoderSpec::Residual { grid: 2, layers });
    [
        EncoderSpec::Conv { grid: 2, filters: vec![8, 8], width: 4 },
        basic,
        bottleneck,
        EncoderSpec::Strided { grid: 2, filters: vec![8, 8], width: 16 },
    ]
}

/// The cpc loss of a batch that is partly jittered and partly augmented strongly, the parameters, and their gradients in the same order.
fn loss_and_gradients(gpu: &Gpu, encoder: &EncoderSpec, start: &Arrays) -> Result<(f32, Arrays, Vec<Vec<f32>>)> {
    let pixels: Vec<_> = (0..IMAGES * 24 * 20 * 3).map(|i| Key(3).at(i).0 as u8).collect();
    let examples = Examples::Images(Images { size: SIZE, pixels: pixels.into() });
    let mut builder = Builder::random(1, Key(1)).starting_from(start);
    let network = spec(SIZE, encoder.clone()).build(gpu, &mut builder)?;
    let (labels, batch) = (Targets::single(vec![0, 1], 1), BatchSize { labeled: 2, unlabeled: IMAGES - 2 });
    let settings = ClassifierSettings {
        parts: network.encoder.shape(),
        pooling: Pooling::Mean,
        classes: 2,
        labels,
        batch,
        head: Head::Softmax,
    };
    let cpc =
        Cpc::new(&mut builder, settings, ContextSettings { parts: 1, skipped: 0, units: 4, reduced_width: None }, 2.0)?;
    let (parameters, tape) = (builder.build(gpu)?, Tape::new());
    let weights = parameters.watch(&tape, |_| true);
    let views =
        Augmentation { strength: Augment::Jitter, flip: true, key: Key(2), strong_from: 3, ..Augmentation::NONE };
    let parts = network.parts(&weights, &examples, &Vec::from_iter(0..IMAGES), views)?;
    let loss = cpc.terms(&weights, &parts, &[0, 1], &Tensor::normal(gpu, Key(4), &[2 * IMAGES, 4])?)?.loss;
    let (gradients, arrays) = (tape.backward(&loss)?, parameters.download()?);
    let gradient = |name: &String| gradients.of(&weights[parameters.find(name).unwrap()]).unwrap().to_vec();
    let gradients = arrays.keys().map(gradient).collect::<Result<_>>()?;
    Ok((loss.to_vec()?[0], arrays, gradients))
}

#[test]
fn a_batch_that_does_not_fit_goes_in_pieces_and_gets_the_same_gradient_in_less_memory() -> Result<()> {
    for encoder in encoders() {
        let (roomy, cramped) = (wgsl(), wgsl_with(|options| options.max_buffer_bytes = Some(1 << 16)));
        let (loss, _, whole) = loss_and_gradients(&roomy, &encoder, &Arrays::new())?;
        let (pieced_loss, _, pieced) = loss_and_gradients(&cramped, &encoder, &Arrays::new())?;
        assert!(relative_error(&[pieced_loss], &[loss.into()]) < 1e-5);
        let whole: Vec<f64> = whole.concat().into_iter().map(f64::from).collect();
        assert!(relative_error(&pieced.concat(), &whole) < 1e-5, "{encoder:?}");
        assert!(cramped.counters().peak_bytes < roomy.counters().peak_bytes, "{encoder:?}");
    }
    Ok(())
}

#[test]
fn a_small_step_along_the_gradient_changes_the_loss_as_the_gradient_says() -> Result<()> {
    const CHANGE: f32 = 0.01;
    let gpu = native();
    for encoder in encoders() {
        let (_, arrays, gradients) = loss_and_gradients(&gpu, &encoder, &Arrays::new())?;
        let squared_norm: f32 = gradients.concat().iter().map(|g| g * g).sum();
        let loss_at = |change: f32| {
            let mut moved = arrays.clone();
            let values = moved.values_mut().flat_map(|array| &mut array.values);
            values.zip(gradients.concat()).for_each(|(value, g)| *value += change * g / squared_norm);
            loss_and_gradients(&gpu, &encoder, &moved).map(|(loss, ..)| loss)
        };
        let ratio = (loss_at(CHANGE)? - loss_at(-CHANGE)?) / (2.0 * CHANGE);
        assert!((ratio - 1.0).abs() < 0.02, "{ratio} for {encoder:?}");
    }
    Ok(())
}

#[test]
fn the_papers_encoder_has_the_convolutions_of_three_stages_of_resnet_101() -> Result<()> {
    let layers = ResidualSpec { blocks: vec![3, 4, 23], filters: 64, bottleneck: true, large_stem: true, norm: false };
    let size = ImageSize { height: 256, width: 256, channels: 3 };
    let (gpu, mut builder) = (native(), Builder::random(1, Key(0)));
    let network = spec(size, EncoderSpec::Residual { grid: 7, layers }).build(&gpu, &mut builder)?;
    assert_eq!(network.encoder.shape(), [7, 7, 1024]);
    let arrays = builder.build(&gpu)?.download()?;
    let weights: usize = arrays.values().filter(|array| array.shape.len() == 5).map(|array| array.values.len()).sum();
    // ResNet-101 has 42,394,816 weights in convolutions, of which its fourth stage has 14,942,208.
    assert_eq!(weights, 42_394_816 - 14_942_208);
    Ok(())
}

#[test]
fn both_kinds_of_pretrained_block_give_timms_features() -> Result<()> {
    ["tiny_basic", "tiny_bottleneck"].into_iter().try_for_each(|name| {
        let file = format!("{}/kernels-tests/golden/{name}.safetensors", env!("CARGO_MANIFEST_DIR"));
        let pretrained = scant::model::Pretrained::open(file)?;
        both_back_ends()
            .iter()
            .try_for_each(|gpu| crate::reference_features::assert_matches(gpu, &pretrained, name, 1e-4))
    })
}

#[test]
fn members_of_a_narrowed_encoder_have_the_features_that_each_would_have_alone() -> Result<()> {
    let cramp = |options: &mut GpuOptions| options.max_buffer_bytes = Some(1 << 16);
    [wgsl_with(cramp), native_with(cramp)].into_iter().try_for_each(assert_members_are_independent)
}

fn assert_members_are_independent(gpu: Gpu) -> Result<()> {
    let [base, ..] = encoders();
    let spec = spec(SIZE, EncoderSpec::Narrowed { base: base.into(), width: 2 });
    let examples = Examples::images(SIZE, (0..IMAGES * 24 * 20 * 3).map(|i| Key(3).at(i).0 as u8).collect())?;
    let features = |mut builder: Builder| {
        let (network, parameters) = (spec.build(&gpu, &mut builder)?, builder.build(&gpu)?);
        let all = network.features(parameters.weights(), &examples, &Vec::from_iter(0..IMAGES), Augmentation::NONE)?;
        Ok::<_, scant::Error>((all.to_vec()?, parameters.download()?))
    };
    let (both, mut second) = features(Builder::random(2, Key(1)))?;
    for array in second.values_mut() {
        (array.shape[0], array.values) = (1, array.values.split_off(array.values.len() / 2));
    }
    let alone = Vec::from_iter(features(Builder::stored(1, &second))?.0.into_iter().map(f64::from));
    assert!(relative_error(&both[2 * IMAGES..], &alone) < 1e-5 && relative_error(&both[..2 * IMAGES], &alone) > 0.1);
    Ok(())
}
