//! `--pretrained`, for every command that takes it.

use std::path::PathBuf;

use super::Global;
use crate::Result;
use crate::data::ReadOptions;
use crate::gpu::Gpu;
use crate::model::Pretrained;
use crate::recipes::Options;

/// For a device without an ample budget, where 224 px would take three times as long.
const MODEST_SIDE: usize = 128;
const FULL_SIDE: usize = 1024;

#[derive(clap::Args)]
pub(super) struct PretrainedFlag {
    /// For images: a ResNet of timm's to build on, as a safetensors file or a name like timm/resnet18.a1_in1k, which is downloaded
    #[arg(long, value_name = "NAME|FILE", help_heading = "Images")]
    pub pretrained: Option<PathBuf>,
}

impl PretrainedFlag {
    pub fn largest_side(&self, options: &Options, gpu: &Gpu) -> usize {
        match self.pretrained {
            None => options.largest_side(gpu),
            Some(_) if gpu.budget().is_ample => FULL_SIDE,
            Some(_) => MODEST_SIDE,
        }
    }

    /// Also has images read at the size that it expects, within the options' largest side.
    pub fn open(&self, reading: &mut ReadOptions, global: &Global) -> Result<Option<Pretrained>> {
        let Some(name) = &self.pretrained else { return Ok(None) };
        let pretrained = global.ranks.in_turns(|| Pretrained::open(name))?;
        reading.usual_image_size = Some(pretrained.image_size(reading.largest_side.unwrap_or(FULL_SIDE)));
        Ok(Some(pretrained))
    }
}
