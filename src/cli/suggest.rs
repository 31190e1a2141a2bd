//! `scant suggest`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::Global;
use super::console::Bar;
use super::job::{Roles, describe};
use super::output::Output;
use super::pretrained::PretrainedFlag;
use crate::data::{Dataset, EXACT_ID, Examples, KeepLabels, Purpose, ReadOptions, Source, exact_prefix, load};
use crate::model::Model;
use crate::recipes::{Options, Request, suggest};
use crate::{Error, Result};

const EXCERPT_CHARS: usize = 300;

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
    /// The file to write [default: standard output]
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
    pretrained: PretrainedFlag,
    #[command(flatten)]
    roles: Roles,
    /// Hide all other labels, to see what would be suggested with a few
    #[arg(long, value_name = "N|P%", hide_short_help = true)]
    keep_labels: Option<KeepLabels>,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let output = Output::reserve(
        args.output.as_ref(),
        args.roles.files().chain([&args.data]).chain(&args.model).chain(&args.pretrained.pretrained),
    )?;
    if let Some(path) = output.path().filter(|&path| !args.overwrite && holds_labels(path)) {
        let remedy = "pass it to --labels and give -o another name, or add --overwrite";
        return Err(Error::input(format!("{} may hold labels that were filled in; {remedy}", path.display())));
    }
    let (model, gpu) = (args.model.as_deref().map(Model::load).transpose()?, global.gpu()?);
    let mut options = ReadOptions {
        purpose: Purpose::Suggesting,
        like: model.as_ref().map(|model| model.schema().clone()),
        keep_labels: args.keep_labels,
        seed: args.seed,
        largest_side: Some(args.pretrained.largest_side(&Options::default(), &gpu)),
        ..args.roles.read_options(global)
    };
    let pretrained = args.pretrained.open(&mut options, global)?;
    let data = &load(&Source::path(&args.data), &options)?;
    log::info!("{}", describe(data));
    let request = Request {
        count: args.count,
        class: args.class.as_deref(),
        model: model.as_ref(),
        pretrained: pretrained.as_ref(),
        seed: args.seed,
    };
    let bar = Bar::new(global.quiet);
    let picks = suggest(&gpu, data, request, &mut |progress| bar.show(progress))?;
    drop(bar);

    let labeled = data.labeled().into_iter().filter(|_| args.with_labeled).map(|i| (i, None));
    let listed = Vec::from_iter(picks.iter().map(|pick| (pick.example, Some(pick.score))).chain(labeled));
    let prefix =
        exact_prefix(data, listed.iter().map(|&(i, _)| i), !options.ignore.is_empty()).filter(|_| !global.json);
    let is_text = matches!(data.examples, Examples::Texts(_));
    let header =
        ["id", "label", "score"].into_iter().chain(is_text.then_some("excerpt")).chain(prefix.map(|_| EXACT_ID));
    let rows = listed.into_iter().map(|(i, score)| row(data, i, score, prefix));
    output.write_table(header.map(String::from).collect(), rows, global.json)?;

    let file = output.path().map_or("FILE".into(), |path| path.display().to_string());
    log::info!("fill in the labels, then train on the same data with --labels {file}, beside all earlier labels");
    if args.data.is_dir() && args.roles.labels.is_empty() && !args.with_labeled && !data.labeled().is_empty() {
        log::warn!("--labels replaces folder names; to keep their labels too, add --with-labeled here");
    }
    log::info!(
        "chosen labels are no random sample, so neither is a score on them; keep some random ones for `scant eval`"
    );
    Ok(())
}

/// Whether a file is there that is more than an untouched list of suggestions.
fn holds_labels(path: &std::path::Path) -> bool {
    let Ok(mut reader) = csv::ReaderBuilder::new().has_headers(false).from_path(path) else { return false };
    let is_untouched = |(line, row): (usize, csv::Result<csv::StringRecord>)| {
        row.is_ok_and(|row| row.get(1) == Some(if line == 0 { "label" } else { "" }))
    };
    !reader.records().enumerate().all(is_untouched)
}

fn row(data: &Dataset, i: usize, score: Option<f64>, prefix: Option<&str>) -> Vec<Value> {
    let (id, score) = (data.origin.id(i), score.map(|score| (score * 1e6).round() / 1e6));
    let mut row = vec![json!(id), json!(data.label(i)), json!(score)];
    if let Examples::Texts(texts) = &data.examples {
        row.push(texts.excerpt(i, EXCERPT_CHARS).into());
    }
    row.extend(prefix.map(|prefix| format!("{prefix}{id}").into()));
    row
}
