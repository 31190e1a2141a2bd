//! `scant train`.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Instant;

use serde_json::json;

use super::console::{Bar, catch_interrupts, check_interrupt, print, print_json, rounded};
use super::run_folder::RunFolder;
use super::{Global, sources};
use crate::Result;
use crate::data::{Dataset, Input, KeepLabels, Progress, ReadOptions, Resolution, Source, Task, load};
use crate::gpu::Gpu;
use crate::metrics::HeldOut;
use crate::model::FILE_NAME;
use crate::recipes::{Options, train};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A table (.csv, .tsv, .jsonl, each also .gz; .xlsx; .npy; - for standard input), a folder of images or .txt files
    /// with a folder for each class, or an IDX file of images
    data: PathBuf,
    /// The folder to write the model to
    #[arg(short, long, value_name = "RUN")]
    output: PathBuf,
    /// Replace the run that is there, once the new one is whole
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    roles: Roles,
}

#[derive(clap::Args, serde::Serialize)]
#[command(next_help_heading = "Data")]
struct Roles {
    /// The column to predict; rows where it is blank are unlabeled
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// The column of texts to learn from, in place of all other columns
    #[arg(long, value_name = "COLUMN")]
    text: Option<String>,
    /// Labels in a file of their own: IDX, .npy, or a table with the columns id and label
    #[arg(long, value_name = "FILE")]
    labels: Vec<PathBuf>,
    /// More examples, without labels
    #[arg(long, value_name = "PATH")]
    unlabeled: Vec<PathBuf>,
    /// The column that names the rows
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// Columns to leave out
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    ignore: Vec<String>,
    /// A column such as the patient or the lot; each of its values stays on one side of every split
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    sheet: Option<String>,
    /// regression or classification [default: regression for a numeric target with more than two values]
    #[arg(long, hide_short_help = true)]
    task: Option<Task>,
    /// Hide all other labels, to see what a few can do
    #[arg(long, value_name = "N|P%")]
    keep_labels: Option<KeepLabels>,
    /// The size that images are stretched to [default: their usual size, reduced to suit the adapter]
    #[arg(long, value_name = "N|WxH", help_heading = "Images", hide_short_help = true)]
    image_size: Option<Resolution>,
}

impl Roles {
    fn read_options(&self, options: &Options, gpu: &Gpu, quiet: bool) -> ReadOptions {
        let bar = OnceLock::new();
        let progress = Progress::new(move |done, total| {
            bar.get_or_init(|| Bar::new(quiet)).advance("reading", done, total);
            Ok(())
        });
        ReadOptions {
            target: self.target.clone(),
            text: self.text.clone(),
            labels: sources(&self.labels),
            unlabeled: sources(&self.unlabeled),
            id: self.id.clone(),
            ignore: self.ignore.clone(),
            group: self.group.clone(),
            sheet: self.sheet.clone(),
            task: self.task,
            keep_labels: self.keep_labels,
            seed: options.seed,
            image_size: self.image_size,
            largest_side: Some(options.largest_side(gpu)),
            progress: Some(progress),
        }
    }
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let started = Instant::now();
    args.options.check()?;
    let folder = RunFolder::reserve(&args.output, args.overwrite)?;
    let gpu = global.gpu()?;
    let data = load(&Source::path(&args.data), &args.roles.read_options(&args.options, &gpu, global.quiet))?;
    log::info!("{}", describe(&data));

    catch_interrupts();
    let (bar, mut metrics) = (Bar::new(global.quiet), Vec::new());
    let trained = train(&gpu, &data, &args.options, &mut |progress| {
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
        "data": args.data.to_string_lossy(),
        // A path that is not Unicode has no JSON spelling, which is no reason to lose the run.
        "roles": serde_json::to_value(&args.roles).unwrap_or_default(),
        "options": args.options,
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

pub(super) fn describe(data: &Dataset) -> String {
    let kind = match &data.schema.input {
        Input::Table(columns) => format!("rows of {} columns", columns.len()),
        Input::Images(size) => format!("images of {size}"),
        Input::Text { .. } => "texts".into(),
    };
    format!("{} labeled and {} unlabeled {kind}", data.labeled().len(), data.unlabeled().len())
}

fn held_out(HeldOut { metric, score, standard_error, baseline, n }: &HeldOut) -> String {
    let [score, error, baseline] = [score, standard_error, baseline].map(|&value| rounded(value));
    let trivial = if *metric == "rmse" { "the mean" } else { "the commonest class" };
    format!("Held-out {metric} {score} ± {error} on {n} labels; {trivial} would score {baseline}")
}
