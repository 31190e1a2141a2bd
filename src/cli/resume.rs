//! `scant resume`.

use std::path::PathBuf;

use super::console::{print, print_json};
use super::global::Global;
use super::train;
use crate::Result;
use crate::gpu::GpuOptions;
use crate::run::{DeviceChoice, Run, UnfinishedRun};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder of a `train` that did not finish
    run: PathBuf,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    match UnfinishedRun::resume(&args.run, &global.ranks)? {
        Some(unfinished) => {
            let (now, then) = (global.device.clone(), unfinished.settings.device.clone());
            let device = DeviceChoice { device: now.device.or(then.device), threads: now.threads.or(then.threads) };
            let global = &Global { device, ranks: global.ranks.clone(), ..*global };
            train::finish(&global.runtime_for(&unfinished.settings.job, GpuOptions::default())?, unfinished, global)
        }
        None if !global.ranks.is_leader() => Ok(()),
        None if global.json => print_json(&Run::open(&args.run)?.config["result"]),
        None => print(format!("{} is finished already", args.run.display())),
    }
}
