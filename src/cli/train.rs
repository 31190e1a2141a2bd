//! `scant train`.

use std::path::PathBuf;
use std::time::Instant;

use serde_json::json;

use super::Global;
use super::console::{Bar, catch_interrupts, check_interrupt, print, print_json, rounded};
use super::job::Job;
use super::run_folder::RunFolder;
use crate::Result;
use crate::data::Task;
use crate::metrics::HeldOut;
use crate::model::FILE_NAME;
use crate::recipes::train;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder to write the model to
    #[arg(short, long, value_name = "RUN")]
    output: PathBuf,
    /// Replace the run that is there, once the new one is whole
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    job: Job,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let started = Instant::now();
    let folder = RunFolder::reserve(&args.output, args.overwrite)?;
    let (gpu, data) = args.job.open(global, Default::default())?;

    catch_interrupts();
    let (bar, mut metrics) = (Bar::new(global.quiet), Vec::new());
    let trained = train(&gpu, &data, &args.job.options, &mut |progress| {
        metrics
            .extend(progress.loss.map(|loss| json!({ "stage": progress.stage, "step": progress.step, "loss": loss })));
        bar.show(progress)
    })?;
    drop(bar);

    let model_path = args.output.join(FILE_NAME);
    let summary = json!({
        "model": model_path.to_string_lossy(),
        "method": trained.method,
        "task": if data.schema.classes.is_some() { Task::Classification } else { Task::Regression },
        "labeled": data.labeled().len(),
        "unlabeled": data.unlabeled().len(),
        "held_out": trained.held_out,
        "seconds": started.elapsed().as_secs_f64(),
    });
    let config = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "adapter": gpu.info(),
        "data": args.job.data.to_string_lossy(),
        // A path that is not Unicode has no JSON spelling, which is no reason to lose the run.
        "roles": serde_json::to_value(&args.job.roles).unwrap_or_default(),
        "options": args.job.options,
        "result": summary,
    });
    check_interrupt()?;
    folder.save(&trained.model, &config, &metrics)?;
    if trained.held_out.as_ref().is_some_and(|held_out| !held_out.beats_baseline()) {
        log::warn!(
            "the model does no better than a constant on held-out labels; label more examples, or check the labels"
        );
    }
    if global.json {
        return print_json(&summary);
    }
    print(format!(
        "Trained {} in {:.0} s, and saved {}",
        trained.method,
        started.elapsed().as_secs_f64(),
        model_path.display()
    ))?;
    print(
        trained
            .held_out
            .as_ref()
            .map_or("No held-out score: score the model on other labels with `scant eval`".into(), held_out),
    )
}

fn held_out(HeldOut { metric, score, standard_error, baseline, n }: &HeldOut) -> String {
    let [score, error, baseline] = [score, standard_error, baseline].map(|&value| rounded(value));
    let trivial = if *metric == "rmse" { "the mean" } else { "the commonest class" };
    format!("Held-out {metric} {score} ± {error} on {n} labels; {trivial} would score {baseline}")
}
