//! `scant train`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use serde_json::json;

use super::Global;
use super::console::{Bar, catch_interrupts, print, print_json};
use super::invocation::Invocation;
use super::job::Job;
use super::run_folder::{Records, RunFolder};
use crate::data::Dataset;
use crate::gpu::{Gpu, GpuOptions};
use crate::metrics::{HeldOut, rounded};
use crate::model::FILE_NAME;
use crate::recipes::{Options, Trained, train};
use crate::report::{Loss, Verdict};
use crate::train::Checkpoints;
use crate::{Error, Result};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder to write the model to
    #[arg(short, long, value_name = "RUN")]
    output: PathBuf,
    /// Replace the run that is there, once the new one is whole
    #[arg(long)]
    overwrite: bool,
    /// Save a checkpoint after this many steps, and after each stage [default: about twice a minute]
    #[arg(long, value_name = "STEPS", hide_short_help = true)]
    checkpoint_every: Option<NonZeroUsize>,
    #[command(flatten)]
    pub job: Job,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let gpu = args.job.gpu(global, GpuOptions::default())?;
    let invocation = Invocation::current(args.job.largest_side(&gpu), global.ranks.share().ranks);
    if !global.ranks.is_leader() {
        return follow(args, &gpu, &invocation, global);
    }
    let folder = RunFolder::lock(&args.output)?;
    if !args.overwrite {
        folder.require_unused()?;
    }
    let checkpoints = Checkpoints::new(&folder.checkpoint()).started_by(json!(invocation));
    // Another run's checkpoint stays until this one's data has been read.
    if !folder.checkpoint().exists() {
        checkpoints.save()?;
    }
    let outcome = run_in(&folder, args, &gpu, (&invocation, checkpoints.clone()), global);
    if outcome.as_ref().is_err_and(|error| !matches!(error, Error::Interrupted)) && checkpoints.saved_no_work() {
        drop(std::fs::remove_file(folder.checkpoint()));
    }
    outcome
}

/// The part of a rank other than the leader, which neither prints nor writes.
pub(super) fn follow(args: &Args, gpu: &Gpu, invocation: &Invocation, global: &Global) -> Result<()> {
    let (data, options) = invocation.where_typed(&args.job, || args.job.read(invocation.largest_side, global))?;
    train_with_bar(gpu, &data, &options, global).map(drop)
}

/// Trains from where the checkpoints have got to.
pub(super) fn run_in(
    folder: &RunFolder,
    args: &Args,
    gpu: &Gpu,
    (invocation, checkpoints): (&Invocation, Checkpoints),
    global: &Global,
) -> Result<()> {
    let started = Instant::now();
    let (data, options) = invocation.where_typed(&args.job, || args.job.read(invocation.largest_side, global))?;
    let options = Options { checkpoints: checkpoints.every(args.checkpoint_every.map(Into::into)), ..options };
    let (trained, losses) = train_with_bar(gpu, &data, &options, global).inspect_err(|error| {
        if let Error::Interrupted = error {
            log::warn!("saved a checkpoint; go on with `scant resume {}`", folder.path.display());
        }
    })?;

    let (model_path, seconds) = (folder.path.join(FILE_NAME), started.elapsed().as_secs_f64());
    let mut summary = json!({
        "model": model_path.to_string_lossy(),
        "method": trained.method,
        "task": data.schema.task(),
        "labeled": data.labeled().len(),
        "unlabeled": data.unlabeled().len(),
        "held_out": trained.held_out,
        "seconds": seconds,
    });
    if let Some(traffic) = global.ranks.traffic().filter(|traffic| traffic.steps > 0) {
        let (ranks, share) = (global.ranks.share().ranks, 100.0 * traffic.communication_seconds / traffic.seconds);
        log::info!("averaging the gradients of {ranks} ranks took {share:.1}% of a step");
        summary["traffic"] = json!(traffic);
    }
    let config = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "adapter": gpu.info(),
        "data": args.job.data.to_string_lossy(),
        "invocation": invocation,
        "options": options,
        "suggested": data.origin.suggested,
        "result": summary,
    });
    let verdicts = trained.held_out_predictions.iter().flat_map(|(chosen, predictions)| {
        Verdict::all(&trained.model, (&data.examples, &data.labels), |i| data.origin.id(i), chosen, predictions)
    });
    folder.save(&trained.model, &Records { config, losses, held_out: verdicts.collect() })?;
    if trained.held_out.as_ref().is_some_and(|held_out| !held_out.beats_baseline()) {
        log::warn!(
            "the model does no better than a constant on held-out labels; label more examples, or check the labels"
        );
    }
    if trained.held_out.is_some() && (data.origin.suggested || options.from.is_some()) {
        log::info!("where labels were chosen, the held-out score is not that of a random sample");
    }
    if global.json {
        return print_json(&summary);
    }
    print(format!("Trained {} in {seconds:.0} s, and saved {}", trained.method, model_path.display()))?;
    let none = "No held-out score: score the model on other labels with `scant eval`";
    print(trained.held_out.as_ref().map_or(none.into(), held_out))
}

fn train_with_bar(gpu: &Gpu, data: &Dataset, options: &Options, global: &Global) -> Result<(Trained, Vec<Loss>)> {
    catch_interrupts();
    let (bar, mut losses) = (Bar::new(global.quiet), Vec::new());
    let trained = train(gpu, data, options, &mut |progress| {
        losses.extend(progress.loss.map(|loss| Loss { stage: progress.stage.into(), step: progress.step, loss }));
        bar.show(progress)
    });
    Ok((trained?, losses))
}

fn held_out(HeldOut { metric, score, standard_error, baseline, n }: &HeldOut) -> String {
    let [score, error, baseline] = [score, standard_error, baseline].map(|&value| rounded(value));
    let trivial = if *metric == "rmse" { "the mean" } else { "the commonest class" };
    format!("Held-out {metric} {score} ± {error} on {n} labels; {trivial} would score {baseline}")
}
