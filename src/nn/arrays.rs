//! Named arrays on the host: parameters between stages of training, and in a saved model.

use std::collections::BTreeMap;

use crate::Result;
use crate::autograd::Tensor;
use crate::gpu::Gpu;

/// A row-major array on the host.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    /// The size of each axis.
    pub shape: Vec<usize>,
    /// The elements.
    pub values: Vec<f32>,
}

/// Arrays by name.
pub type Arrays = BTreeMap<String, Array>;

impl Array {
    /// Reads a tensor back.
    pub fn download(tensor: &Tensor) -> Result<Self> {
        Ok(Self { shape: tensor.shape().to_vec(), values: tensor.to_vec()? })
    }

    /// Copies the array to the device.
    pub fn upload(&self, gpu: &Gpu) -> Result<Tensor> {
        Tensor::new(gpu, &self.values, &self.shape)
    }
}

/// One member's slice of each array. The arrays' leading axis must be the members.
pub(crate) fn member_of(arrays: &Arrays, member: usize) -> Arrays {
    let share = |array: &Array| {
        let len = array.values.len() / array.shape[0];
        Array { shape: [&[1], &array.shape[1..]].concat(), values: array.values[member * len..][..len].to_vec() }
    };
    arrays.iter().map(|(name, array)| (name.clone(), share(array))).collect()
}

/// Joins members along their leading axis.
pub(crate) fn stack<'a>(members: impl IntoIterator<Item = &'a Arrays>) -> Arrays {
    let mut stacked = Arrays::new();
    for (name, array) in members.into_iter().flatten() {
        let empty = || Array { shape: [&[0], &array.shape[1..]].concat(), values: Vec::new() };
        let all = stacked.entry(name.clone()).or_insert_with(empty);
        all.shape[0] += array.shape[0];
        all.values.extend(&array.values);
    }
    stacked
}

pub(crate) fn prefixed(arrays: Arrays, prefix: &str) -> Arrays {
    arrays.into_iter().map(|(name, array)| (format!("{prefix}{name}"), array)).collect()
}

/// The arrays whose names start with `prefix`, without it.
pub(crate) fn unprefixed(arrays: &Arrays, prefix: &str) -> Arrays {
    arrays.iter().filter_map(|(name, array)| Some((name.strip_prefix(prefix)?.into(), array.clone()))).collect()
}
