//! The safetensors file that holds a model or a checkpoint: a description in JSON, tensors, and a checksum of both.

use std::collections::{BTreeMap, HashMap};

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use serde::Deserialize;

use crate::nn::Array;

const CHECKSUM: &str = "checksum";

pub(crate) type Views<'a> = BTreeMap<String, TensorView<'a>>;

/// One kind of file.
pub(crate) struct Container {
    /// The only metadata key: safetensors writes several in no fixed order, and the same model should be the same
    /// bytes.
    pub key: &'static str,
    /// What error messages call the file.
    pub name: &'static str,
    /// The newest `format_version` that can be read.
    pub version: u32,
}

impl Container {
    pub fn pack(&self, description: String, views: Views) -> Result<Vec<u8>, SafeTensorError> {
        let sum = checksum(&description, &views);
        // Rebinding shortens the lifetime of the views, so that the checksum can join them.
        let mut views: Views = views;
        views.insert(CHECKSUM.into(), TensorView::new(Dtype::U32, vec![1], &sum)?);
        safetensors::serialize(views, Some(HashMap::from([(self.key.into(), description)])))
    }

    /// The description and the tensors, or what is wrong with the file.
    pub fn unpack<'a>(&self, bytes: &'a [u8]) -> Result<(String, Views<'a>), String> {
        let (description, mut views) = self.split(bytes)?;
        self.verify(&description, &mut views)?;
        Ok((description, views))
    }

    /// The first half of [`Self::unpack`]: nothing in its result can be trusted yet.
    pub fn split<'a>(&self, bytes: &'a [u8]) -> Result<(String, Views<'a>), String> {
        let (header_len, header) = SafeTensors::read_metadata(bytes).map_err(|cause| self.damaged(cause))?;
        let description = header.metadata().as_ref().and_then(|entries| entries.get(self.key));
        let description = description.ok_or_else(|| self.damaged("no description"))?;
        // `read_metadata` has checked that the tensors fill the rest of the file. `SafeTensors::deserialize` would
        // parse the header again, and a vocabulary makes that megabytes long.
        let data = &bytes[size_of::<u64>() + header_len..];
        let views = header.tensors().into_iter().map(|(name, info)| {
            let (start, end) = info.data_offsets;
            TensorView::new(info.dtype, info.shape.clone(), &data[start..end]).map(|view| (name, view))
        });
        Ok((description.clone(), views.collect::<Result<_, _>>().map_err(|cause| self.damaged(cause))?))
    }

    /// The second half of [`Self::unpack`]: checks the version and the checksum, and removes the checksum from `views`.
    pub fn verify(&self, description: &str, views: &mut Views) -> Result<(), String> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u32,
        }
        let Versioned { format_version } = serde_json::from_str(description).map_err(|cause| self.damaged(cause))?;
        if format_version > self.version {
            let newest = self.version;
            return Err(format!("it has format {format_version}, and this scant reads up to {newest}; upgrade scant"));
        }
        if views.remove(CHECKSUM).is_none_or(|stored| stored.data() != checksum(description, views)) {
            return Err(self.damaged("its checksum does not match"));
        }
        Ok(())
    }

    pub fn damaged(&self, cause: impl std::fmt::Display) -> String {
        format!("it is cut, damaged or not a scant {} ({cause}); copy it again, or train again", self.name)
    }
}

pub(crate) fn view_of(array: &Array) -> Result<TensorView<'_>, SafeTensorError> {
    TensorView::new(Dtype::F32, array.shape.clone(), bytemuck::cast_slice(&array.values))
}

pub(crate) fn array_of(view: &TensorView) -> Option<Array> {
    let values = match view.dtype() {
        Dtype::F32 => bytemuck::pod_collect_to_vec(view.data()),
        Dtype::I8 => view.data().iter().map(|&byte| byte.cast_signed().into()).collect(),
        _ => return None,
    };
    Some(Array { shape: view.shape().to_vec(), values })
}

/// CRC-32 of the description, then of each tensor's name, shape and bytes, in order of name.
fn checksum(description: &str, views: &Views) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(description.as_bytes());
    for (name, view) in views {
        hasher.update(name.as_bytes());
        view.shape().iter().for_each(|&size| hasher.update(&(size as u64).to_le_bytes()));
        hasher.update(view.data());
    }
    hasher.finalize().to_le_bytes()
}
