//! timm's checkpoints: their `config.json`, and their tensors as our encoder wants them.

use safetensors::SafeTensors;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::files::Files;
use super::tensors::{channels_first, floats, with_tensors};
use super::{Family, Pretrained};
use crate::Result;
use crate::data::ImageSize;
use crate::model::Frozen;
use crate::nn::{Array, Arrays, Builder, PretrainedSpec};

/// The arguments of a ResNet that do not change its features.
const HARMLESS_ARGUMENTS: [&str; 5] =
    ["num_classes", "drop_rate", "drop_path_rate", "drop_block_rate", "zero_init_last"];
const ARCHITECTURES: [&str; 5] = ["resnet18", "resnet34", "resnet50", "resnet101", "resnet152"];
/// The epsilon of PyTorch's batch norm.
const EPSILON: f64 = 1e-5;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    architecture: Option<String>,
    /// Changes to the architecture, some of which leave the tensors as they are.
    model_args: Map<String, Value>,
    pretrained_cfg: Option<Pixels>,
    /// Older files have the fields of `pretrained_cfg` at the top.
    #[serde(flatten)]
    flat: Pixels,
}

#[derive(Deserialize)]
#[serde(default)]
struct Pixels {
    input_size: [usize; 3],
    mean: [f32; 3],
    std: [f32; 3],
}

impl Default for Pixels {
    /// ImageNet's size and statistics, which timm assumes too.
    fn default() -> Self {
        Self { input_size: [3, 224, 224], mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] }
    }
}

pub(super) fn read(files: &mut Files) -> Result<Pretrained> {
    let config: Config = files.optional_settings("config.json")?.unwrap_or_default();
    // Check the name, because some variants have the same tensors as a plain ResNet but compute something else.
    match &config.architecture {
        Some(other) if !ARCHITECTURES.contains(&other.as_str()) => {
            return Err(files.foreign(format!("it is a {other:?}")));
        }
        None if files.is_on_hub() => return Err(files.foreign("its config.json names no architecture")),
        Some(_) | None => {}
    }
    if let Some(argument) = config.model_args.keys().find(|name| !HARMLESS_ARGUMENTS.contains(&name.as_str())) {
        return Err(files.foreign(format!("its model_args change {argument:?}")));
    }
    let pixels = config.pretrained_cfg.unwrap_or(config.flat);
    with_tensors(files, |files, tensors| convert(tensors, pixels).map_err(|cause| files.foreign(cause)))
}

fn convert(tensors: &SafeTensors, Pixels { input_size, mean, std }: Pixels) -> Result<Pretrained, String> {
    let has = |name: &str| tensors.tensor(name).is_ok();
    let count = |stage| (0..).take_while(|index| has(&format!("layer{stage}.{index}.conv1.weight"))).count();
    let blocks = (1..=4).map(count).collect();
    let bottleneck = has("layer1.0.conv3.weight");
    let filters =
        floats(tensors, "bn1.bias").map_err(|_| "it is no ResNet, and no config.json says what it is")?.values.len();
    let layers = PretrainedSpec { blocks, filters, bottleneck, mean, std };

    let mut arrays = Arrays::new();
    let mut names = tensors.names();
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
    let pretrained = Pretrained { family: Family::Resnet { layers, side: input_size[1].max(1) }, arrays };
    let pixel = ImageSize { height: 1, width: 1, channels: 3 };
    let Frozen { network, arrays } = pretrained.for_size(pixel, 1, 4).map_err(|error| error.to_string())?;
    let mut builder = Builder::stored(1, &arrays);
    network.encoder.build(&mut builder, &network.preprocessing).map_err(|error| error.to_string())?;
    if builder.declared() < arrays.len() {
        Err("it has more layers than a plain ResNet".into())
    } else {
        Ok(pretrained)
    }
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
    let weight = |i: usize| (f64::from(values[channels_first(i, channels, taps)]) * scale(i / channels / taps)) as f32;
    let biases = (0..norms[1].values.len()).map(|filter| (at(1, filter) - at(2, filter) * scale(filter)) as f32);
    Ok([
        Array { shape: vec![1, filters, height, width, channels], values: (0..values.len()).map(weight).collect() },
        Array { shape: vec![1, filters], values: biases.collect() },
    ])
}
