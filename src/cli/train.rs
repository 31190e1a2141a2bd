//! `scant train`.

use std::path::PathBuf;

use super::console::{Bar, catch_interrupts, print, print_json, printable, warnings};
use super::global::Global;
use crate::Result;
use crate::gpu::GpuOptions;
use crate::metrics::{HeldOut, rounded};
use crate::report::{against_baselines, how_held_out, remarks};
use crate::run::{Run, RunResult, TrainSettings, UnfinishedRun};
use crate::runtime::Runtime;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder to write the model to
    #[arg(short, long, value_name = "RUN")]
    output: PathBuf,
    /// Replace the run that is there, once the new one is whole
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    settings: TrainSettings,
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    let settings = TrainSettings { device: global.device.clone(), ..args.settings };
    let runtime = global.runtime_for(&settings.job, GpuOptions::default())?;
    let largest_side = runtime.largest_side(&settings.job)?;
    finish(&runtime, UnfinishedRun::start(&args.output, args.overwrite, settings, largest_side, &global.ranks)?, global)
}

/// Trains from where the run has got to, and prints the result.
pub(super) fn finish(runtime: &Runtime, unfinished: UnfinishedRun, global: &Global) -> Result<()> {
    let runs = runtime.finish(unfinished, global.reading_bar(), warnings, || {
        catch_interrupts();
        Bar::observer(global.quiet)
    })?;
    let result = &Run::config_of(&runs)["result"];
    if !global.ranks.is_leader() {
        return Ok(());
    } else if global.json {
        return print_json(result);
    }
    let RunResult { method, seconds, model, .. } = &runs[0].config.result;
    print(format!("Trained {method} in {seconds:.1} s, and saved {}", model.as_deref().unwrap_or_default()))?;
    for run in &runs {
        if runs.len() > 1 {
            print(format!("\n{}", printable(run.model().target())))?;
        }
        let Some(score) = &run.held_out() else {
            print("No held-out score: score the model on other labels with `scant eval`")?;
            continue;
        };
        print(held_out(score))?;
        print(printable(&how_held_out(score, rounded)))?;
        remarks(score, rounded)
            .chain(against_baselines(score, &run.model().schema().input, rounded))
            .try_for_each(print)?;
    }
    Ok(())
}

fn held_out(HeldOut { metric, score, standard_error, baseline, n, balanced_accuracy, .. }: &HeldOut) -> String {
    let [score, error, baseline] = [score, standard_error, baseline].map(|&value| rounded(value));
    let trivial = metric.constant();
    // The balanced accuracy differs from the accuracy only where the classes are of unequal size.
    let balanced = balanced_accuracy.map(rounded).filter(|balanced| *balanced != score);
    let balanced = balanced
        .map_or(String::new(), |it| format!("\nWith each class counted equally, the balanced accuracy is {it}"));
    format!("Held-out {metric} {score} ± {error} on {n} labels; {trivial} would score {baseline}{balanced}")
}
