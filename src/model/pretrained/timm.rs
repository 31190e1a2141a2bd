//! timm's checkpoints: their `config.json`, and their tensors as our encoder wants them.

use std::path::Path;

use half::{bf16, f16};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use super::{Pretrained, USUAL_PRETRAINED};
use crate::data::ImageSize;
use crate::nn::{Array, Arrays, Builder, PretrainedSpec};
use crate::{Error, Result};

const ARCHITECTURES: [&str; 5] = ["resnet18", "resnet34", "resnet50", "resnet101", "resnet152"];
/// PyTorch's, in batch norm.
const EPSILON: f64 = 1e-5;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Config {
    architecture: Option<String>,
    pretrained_cfg: Pixels,
}

#[derive(Deserialize)]
#[serde(default)]
struct Pixels {
    input_size: [usize; 3],
    mean: [f32; 3],
    std: [f32; 3],
}

impl Default for Pixels {
    /// ImageNet's, which timm assumes too.
    fn default() -> Self {
        Self { input_size: [3, 224, 224], mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] }
    }
}

impl Config {
    /// The defaults, where there is no file.
    pub fn read(path: &Path) -> Result<Self> {
        let Ok(bytes) = std::fs::read(path) else { return Ok(Self::default()) };
        let config: Self = serde_json::from_slice(&bytes).map_err(|cause| {
            let remedy = "download it again, or move the weights into a folder without it";
            Error::input(format!("{} is not timm's description of the weights ({cause}); {remedy}", path.display()))
        })?;
        match &config.architecture {
            // Some variants have the same tensors, and differ in what they do with them.
            Some(other) if !ARCHITECTURES.contains(&other.as_str()) => {
                Err(foreign(path.display(), &format!("it describes a {other:?}")))
            }
            _ => Ok(config),
        }
    }

    pub fn require_timm(&self, repository: &str) -> Result<()> {
        self.architecture.as_ref().map(drop).ok_or_else(|| foreign(repository, "its config.json is not timm's"))
    }
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    let problem = format!("{} is cut, damaged or in another format ({cause})", path.display());
    Error::input(format!("{problem}; delete it and download it again, with the weights as safetensors"))
}

fn foreign(source: impl std::fmt::Display, cause: &str) -> Error {
    let remedy = format!("use ResNet-18, -34 or -50, such as {USUAL_PRETRAINED}");
    Error::input(format!("{source} is of another architecture than timm's plain ResNet: {cause}; {remedy}"))
}

pub(super) fn read(path: &Path, Config { pretrained_cfg: pixels, .. }: Config) -> Result<Pretrained> {
    let bytes =
        std::fs::read(path).map_err(|cause| Error::input(format!("cannot read {}: {cause}", path.display())))?;
    let tensors = SafeTensors::deserialize(&bytes).map_err(|cause| damaged(path, cause))?;
    let pretrained = convert(&tensors, pixels).map_err(|cause| foreign(path.display(), &cause))?;
    let mut values = pretrained.arrays.values().flat_map(|array| &array.values);
    if values.all(|value| value.is_finite()) { Ok(pretrained) } else { Err(damaged(path, "a weight is not finite")) }
}

fn convert(tensors: &SafeTensors, Pixels { input_size, mean, std }: Pixels) -> Result<Pretrained, String> {
    let has = |name: &str| tensors.tensor(name).is_ok();
    let count = |stage| (0..).take_while(|index| has(&format!("layer{stage}.{index}.conv1.weight"))).count();
    let (blocks, bottleneck) = ((1..=4).map(count).collect(), has("layer1.0.conv3.weight"));
    let filters = floats(tensors, "bn1.bias")?.values.len();
    let layers = PretrainedSpec { blocks, filters, bottleneck, mean, std };

    let (mut arrays, mut names) = (Arrays::new(), tensors.names());
    names.sort_unstable();
    for name in names.into_iter().filter(|name| !name.starts_with("fc.")) {
        let (layer, kind) = name.rsplit_once('.').unwrap_or_default();
        let norm = layer.replace("conv", "bn").replace("downsample.0", "downsample.1");
        let conv = layer.replace("bn", "conv").replace("downsample.1", "downsample.0");
        if kind == "weight" && norm != layer {
            let [weight, bias] = folded(tensors, layer, &norm)?;
            arrays.extend([(format!("encoder.{layer}.weight"), weight), (format!("encoder.{layer}.bias"), bias)]);
        } else if conv == layer {
            return Err(format!("it has a tensor {name}"));
        }
    }
    let pretrained = Pretrained { layers, arrays, side: input_size[1].max(1) };
    let network = pretrained.network(ImageSize { height: 1, width: 1, channels: 3 }, 1, 4);
    let mut builder = Builder::stored(1, &pretrained.arrays);
    network.encoder.build(&mut builder, &network.preprocessing).map_err(|error| error.to_string())?;
    if builder.declared() < pretrained.arrays.len() { Err("it has further layers".into()) } else { Ok(pretrained) }
}

/// The filters, channels last, and the bias of one convolution that does what `conv` and then `norm` did.
fn folded(tensors: &SafeTensors, conv: &str, norm: &str) -> Result<[Array; 2], String> {
    let Array { shape, values } = floats(tensors, &format!("{conv}.weight"))?;
    let [gain, bias, mean, variance] =
        ["weight", "bias", "running_mean", "running_var"].map(|kind| floats(tensors, &format!("{norm}.{kind}")));
    let norms = [gain?, bias?, mean?, variance?];
    let (&[filters, channels, height, width], true) = (&shape[..], norms.iter().all(|it| shape.starts_with(&it.shape)))
    else {
        return Err(format!("{conv} does not fit {norm}"));
    };
    let at = |which: usize, filter: usize| norms[which].values.get(filter).map_or(f64::NAN, |&value| value.into());
    let scale = |filter| at(0, filter) / (at(3, filter) + EPSILON).sqrt();
    let taps = height * width;
    let weight = |i: usize| {
        let (filter, tap, channel) = (i / channels / taps, i / channels % taps, i % channels);
        (f64::from(values[(filter * channels + channel) * taps + tap]) * scale(filter)) as f32
    };
    let biases = (0..norms[1].values.len()).map(|filter| (at(1, filter) - at(2, filter) * scale(filter)) as f32);
    Ok([
        Array { shape: vec![1, filters, height, width, channels], values: (0..values.len()).map(weight).collect() },
        Array { shape: vec![1, filters], values: biases.collect() },
    ])
}

fn floats(tensors: &SafeTensors, name: &str) -> Result<Array, String> {
    let view = tensors.tensor(name).map_err(|_| format!("it has no tensor {name}"))?;
    let halves = view.data().as_chunks().0.iter();
    let values = match view.dtype() {
        Dtype::F32 => bytemuck::pod_collect_to_vec(view.data()),
        Dtype::F16 => halves.map(|&bytes| f16::from_le_bytes(bytes).into()).collect(),
        Dtype::BF16 => halves.map(|&bytes| bf16::from_le_bytes(bytes).into()).collect(),
        other => return Err(format!("{name} holds {other:?}")),
    };
    Ok(Array { shape: view.shape().to_vec(), values })
}
