//! `scant profile`.

use std::path::PathBuf;

use super::console::{Bar, catch_interrupts, print, print_json};
use super::global::Global;
use super::output::{Kind, Output, Replacing};
use crate::Result;
use crate::data::Purpose;
use crate::gpu::GpuOptions;
use crate::profile::profile;
use crate::run::Job;
use crate::runtime::Demand;

#[derive(clap::Args)]
#[command(mut_arg("steps", |steps| steps.help("Steps to profile in each stage [default: 20]")))]
#[command(mut_arg("time", |time| time.hide(true)))]
pub(super) struct Args {
    /// Also write the steps as a Chrome trace, which ui.perfetto.dev opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    replacing: Replacing,
    #[command(flatten)]
    job: Job,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let trace = Output::reserve(args.trace.as_ref(), Kind::Marked("traceEvents"), args.replacing, args.job.files())?;
    let runtime = global.runtime_for(&args.job, GpuOptions { tune_at_once: true, ..Default::default() })?;
    // Several targets take the same steps, so the first stands for all.
    let (data, options) = &runtime.read(&args.job, Purpose::Training, global.reading_bar())?[0];
    catch_interrupts();
    let profile = runtime.with_device(&Demand::of_training(data, options), |gpu| {
        profile(gpu, data, options, &mut Bar::observer(global.quiet))
    })?;
    // Attempt both outputs, even if one fails.
    let traced = args.trace.as_ref().map_or(Ok(()), |_| trace.write_text(&profile.trace().to_string()));
    let printed = if global.json { print_json(&profile) } else { print(&profile) };
    traced.and(printed)
}
