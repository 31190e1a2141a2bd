//! `scant resume`.

use std::path::PathBuf;

use super::console::{print, print_json};
use super::global::Global;
use super::train;
use crate::Result;
use crate::gpu::GpuOptions;
use crate::run::{Run, UnfinishedRun};
use crate::runtime::limit_threads;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder of a `train` that did not finish
    run: PathBuf,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    match UnfinishedRun::resume(&args.run, &global.ranks)? {
        Some(unfinished) => {
            let device = global.device.clone().or(unfinished.settings.device.clone());
            limit_threads(device.threads);
            let global = &Global { device, ranks: global.ranks.clone(), ..*global };
            train::finish(&global.runtime_for(&unfinished.settings.job, GpuOptions::default())?, unfinished, global)
        }
        None if !global.ranks.is_leader() => Ok(()),
        None => {
            let result = Run::result_in(&args.run)?;
            if global.json { print_json(&result) } else { print(format!("{} is finished already", args.run.display())) }
        }
    }
}
