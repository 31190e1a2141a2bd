//! From a safetensors file to the arrays of an encoder.

use half::{bf16, f16};
use safetensors::{Dtype, SafeTensors};

use super::Pretrained;
use super::files::{Files, damaged};
use crate::Result;
use crate::nn::Array;

/// Opens the weights, converts them, and checks that every converted weight is finite.
pub(super) fn with_tensors(
    files: &mut Files,
    convert: impl FnOnce(&Files, &SafeTensors) -> Result<Pretrained>,
) -> Result<Pretrained> {
    let (path, bytes) = files.weights()?;
    let pretrained = convert(files, &SafeTensors::deserialize(&bytes).map_err(|cause| damaged(&path, cause))?)?;
    let are_finite = pretrained.arrays.values().all(|array| array.values.iter().all(|value| value.is_finite()));
    if are_finite { Ok(pretrained) } else { Err(damaged(&path, "a weight is not finite")) }
}

pub(super) fn floats(tensors: &SafeTensors, name: &str) -> Result<Array, String> {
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

/// Maps index `i` in channels-last filters to the index in PyTorch's channels-first filters.
pub(super) fn channels_first(i: usize, channels: usize, taps: usize) -> usize {
    let filter = i / channels / taps;
    let tap = i / channels % taps;
    let channel = i % channels;
    (filter * channels + channel) * taps + tap
}
