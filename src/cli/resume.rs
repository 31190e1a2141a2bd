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
    let unfinished = if global.ranks.is_leader() { open(args, global)? } else { None };
    let typed = global.ranks.leaders(unfinished.as_ref().map(|(_, checkpoints)| [checkpoints.invocation()]))?;
    let Some([typed]) = typed else { return Ok(()) };
    let invocation = Invocation::from_json(&typed)?;
    let (train, then) = invocation.parse()?;
    log::info!("going on with `{invocation}`");
    let [before, now] = [invocation.ranks.unwrap_or(1), global.ranks.share().ranks];
    if before != now {
        log::warn!("the run began on {before} ranks; on {now} it will not end on the bits of a run left alone");
    }
    let device = global.device.clone().or(then.device);
    let global = &Global { device, threads: global.threads.or(then.threads), ranks: global.ranks.clone(), ..*global };
    global.limit_reading_threads();
    let gpu = train.job.gpu(global, GpuOptions::default())?;
    match unfinished {
        Some((folder, checkpoints)) => train::run_in(&folder, &train, &gpu, (&invocation, checkpoints), global),
        None => train::follow(&train, &gpu, &invocation, global),
    }
}

/// None for a finished run, whose result it prints.
fn open<'a>(args: &'a Args, global: &Global) -> Result<Option<(RunFolder<'a>, Checkpoints)>> {
    let (checkpoint, shown) = (args.run.join(CHECKPOINT), args.run.display());
    if !checkpoint.exists() && !args.run.join(FILE_NAME).exists() {
        return Err(Error::input(format!(
            "{shown} holds no checkpoint; give the folder of an interrupted `scant train`"
        )));
    }
    let folder = RunFolder::lock(&args.run)?;
    if !checkpoint.exists() {
        let result = &run_folder::read(&args.run)?.config["result"];
        let printed = if global.json { print_json(result) } else { print(format!("{shown} is finished already")) };
        return printed.map(|()| None);
    }
    Ok(Some((folder, Checkpoints::open(&checkpoint)?)))
}
