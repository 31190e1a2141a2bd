//! `scant resume`.

use std::path::PathBuf;

use super::console::{print, print_json};
use super::invocation::Invocation;
use super::run_folder::{self, CHECKPOINT, RunFolder};
use super::{Global, train};
use crate::gpu::GpuOptions;
use crate::model::FILE_NAME;
use crate::train::Checkpoints;
use crate::{Error, Result};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder of a `train` that did not finish
    run: PathBuf,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let (checkpoint, shown) = (args.run.join(CHECKPOINT), args.run.display());
    if !checkpoint.exists() && !args.run.join(FILE_NAME).exists() {
        return Err(Error::input(format!(
            "{shown} holds no checkpoint; give the folder of an interrupted `scant train`"
        )));
    }
    let folder = RunFolder::lock(&args.run)?;
    if !checkpoint.exists() {
        let result = &run_folder::read(&args.run)?.config["result"];
        return if global.json { print_json(result) } else { print(format!("{shown} is finished already")) };
    }
    let checkpoints = Checkpoints::open(&checkpoint)?;
    let invocation = Invocation::from_json(&checkpoints.invocation())?;
    let (train, then) = invocation.parse()?;
    log::info!("going on with `{invocation}`");
    let global = &Global { device: global.device.clone().or(then.device), ..*global };
    let gpu = train.job.gpu(global, GpuOptions::default())?;
    train::run_in(&folder, &train, &gpu, (&invocation, checkpoints), global)
}
