//! `scant suggest`.

use std::path::PathBuf;

use super::console::Bar;
use super::global::Global;
use super::output::Output;
use crate::data::{KeepLabels, Purpose};
use crate::recipes::{Options, Request, suggest};
use crate::report::{holds_labels, suggestion_table};
use crate::run::{Job, PretrainedChoice, Roles};
use crate::{Error, Result};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The data, as `train` takes it; it need not have labels yet
    data: PathBuf,
    /// How many examples to suggest
    #[arg(short = 'n', long, default_value_t = 50, value_name = "N")]
    count: usize,
    /// The last round's run: suggests where it is in doubt, and nothing that it has learned
    #[arg(long, value_name = "RUN")]
    model: Option<PathBuf>,
    /// Hunt for more examples of this class
    #[arg(long, value_name = "NAME")]
    class: Option<String>,
    /// The file to write: .csv, .tsv, .jsonl or .xlsx [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace that file, with any labels that were filled in
    #[arg(long)]
    overwrite: bool,
    /// End with the examples that have a label, so that this one file holds all labels
    #[arg(long)]
    with_labeled: bool,
    /// Decides every random draw
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    #[command(flatten)]
    pretrained: PretrainedChoice,
    #[command(flatten)]
    roles: Roles,
    /// Hide all other labels, to see what would be suggested with a few
    #[arg(long, value_name = "N|P%", hide_short_help = true)]
    keep_labels: Option<KeepLabels>,
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    let Args { data, model, pretrained, roles, keep_labels, seed, count, .. } = args;
    let job =
        &Job { data, earlier: model, options: Options { seed, ..Default::default() }, pretrained, roles, keep_labels };
    let output = Output::reserve_table(args.output.as_ref(), global.json, job.files())?;
    if let Some(path) = output.path().filter(|&path| !args.overwrite && holds_labels(path)) {
        let remedy = "pass it to --labels and give -o another name, or add --overwrite";
        return Err(Error::input(format!("{} may hold labels that were filled in; {remedy}", path.display())));
    }
    let runtime = global.runtime()?;
    let [(data, Options { from, pretrained, .. })] = &runtime.read(job, Purpose::Suggesting, global.reading_bar())?[..]
    else {
        return Err(Error::input("suggest takes one target at a time; name one, and --ignore the others"));
    };
    let request = Request {
        count,
        class: args.class.as_deref(),
        model: from.as_deref(),
        pretrained: pretrained.as_deref(),
        seed,
    };
    let picks = runtime.with_gpu_retrying(|gpu| suggest(gpu, data, request, &mut Bar::observer(global.quiet)))?;
    let (header, rows) =
        suggestion_table(data, &picks, [args.with_labeled, !global.json, !job.roles.ignore.is_empty()]);
    output.write_label_table(header, global.json, rows)?;

    let file = output.path().map_or("FILE".into(), |path| path.display().to_string());
    log::info!("fill in the labels, then train on the same data with --labels {file}, beside all earlier labels");
    if job.data.is_dir() && job.roles.labels.is_empty() && !args.with_labeled && !data.labeled().is_empty() {
        log::warn!("--labels replaces folder names; to keep their labels too, add --with-labeled here");
    }
    log::info!(
        "chosen labels are no random sample, so neither is a score on them; keep some random ones for `scant eval`"
    );
    Ok(())
}
