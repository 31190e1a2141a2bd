//! `scant suggest`.

mod goals;

use std::path::PathBuf;

use self::goals::GoalFlags;
use super::console::Bar;
use super::global::Global;
use super::output::{Kind, Output, Replacing};
use crate::data::{Dataset, KeepLabels, Purpose, Source, Space};
use crate::metrics::rounded_for;
use crate::recipes::{Design, Options, Request, Round, design};
use crate::report::{Worksheet, new_rows, prospect_table, suggestion_table};
use crate::run::{Job, PretrainedChoice, Reading, Roles, Run, describe};
use crate::train::Ranks;
use crate::{Error, Result};

/// The most new rows whose predictions are printed.
const MOST_OUTLOOKS: usize = 50;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The data, as `train` takes it; it need not have labels yet
    data: PathBuf,
    /// How many examples to suggest [default: 50, or 10 with a goal or a space]
    #[arg(short = 'n', long, value_name = "N")]
    count: Option<usize>,
    /// The last round's run: suggests where it is in doubt, and nothing that it has learned
    #[arg(long, value_name = "RUN")]
    model: Option<PathBuf>,
    /// Hunt for more examples of this class
    #[arg(long, value_name = "NAME")]
    class: Option<String>,
    #[command(flatten)]
    goals: GoalFlags,
    /// Make up new rows, within the bounds, levels and sums of this TOML file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["class", "with_labeled"])]
    space: Option<PathBuf>,
    /// The file to write: .csv, .tsv, .jsonl, .xlsx or .parquet [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    replacing: Replacing,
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
    let Args { data, model, pretrained, mut roles, keep_labels, seed, goals, .. } = args;
    let count = args.count.unwrap_or(if goals.are_given() || args.space.is_some() { 10 } else { 50 });
    goals.add_to(&mut roles, model.as_deref())?;
    let job =
        &Job { data, earlier: model, options: Options { seed, ..Default::default() }, pretrained, roles, keep_labels };
    let kind = if args.space.is_some() { Kind::Worksheet } else { Kind::Suggestions };
    let of_run = job.earlier.as_deref().map(Run::training_files).unwrap_or_default();
    let output =
        &Output::reserve(args.output.as_ref(), kind, args.replacing, job.files().chain(&args.space).chain(&of_run))?;
    if let Some(space) = args.space {
        return make_up_rows(job, &Space::read(&Source::path(space))?, (&goals, count), output, global);
    }
    let runtime = global.runtime()?;
    let targets = &runtime.read(job, Purpose::Suggesting, global.reading_bar())?;
    let (data, Options { from, pretrained, .. }) = &targets[0];
    targets.iter().for_each(|(data, _)| log::info!("{}", describe(data)));
    data.origin.fingerprints(&[])?;
    let pretrained = pretrained.as_deref();
    let sheet = Worksheet {
        with_labeled: args.with_labeled,
        for_spreadsheet: !global.json,
        is_text: output.is_text(global.json),
        ignores_columns: !job.roles.ignore.is_empty(),
    };
    let (header, rows) = if goals.are_given() {
        let round = Round { goals: &goals.goals(targets)?, count, pretrained, seed };
        let picks = runtime.optimise(round, Bar::observer(global.quiet))?;
        prospect_table(round.goals, &picks, sheet)?
    } else if targets.len() > 1 {
        return Err(Error::input(
            "without a goal, suggest takes one target at a time; name one, and --ignore the others",
        ));
    } else {
        let request = Request { count, class: args.class.as_deref(), model: from.as_deref(), pretrained, seed };
        let picks = runtime.suggest(data, request, Bar::observer(global.quiet))?;
        suggestion_table(data, &picks, sheet)?
    };
    output.write_label_table(header, global.json, rows)?;

    let file = output.path().map_or("FILE".into(), |path| path.display().to_string());
    let next = if goals.are_given() { "suggest again" } else { "train on the same data" };
    log::info!("fill in the labels, then {next} with --labels {file}, beside all earlier labels");
    if goals.are_given() {
        warn_without_target(job, data);
    } else {
        let remedy = "keep some random ones for `scant eval`";
        log::info!("chosen labels are no random sample, so neither is a score on them; {remedy}");
    }
    Ok(())
}

fn warn_without_target(job: &Job, data: &Dataset) {
    if data.schema.target.is_none() && job.roles.labels.is_empty() && job.earlier.is_none() && !job.data.is_dir() {
        log::warn!("no labels were read; if a column holds the results, name it after --maximize or --minimize");
    }
}

/// Designs new rows within a `--space`. This opens no device.
fn make_up_rows(
    job: &Job,
    space: &Space,
    (goals, count): (&GoalFlags, usize),
    output: &Output,
    global: &Global,
) -> Result<()> {
    let reading = Reading { space: Some(space), ..Reading::new(Purpose::Suggesting, global.reading_bar()) };
    let targets = &job.read(&reading, &Ranks::default())?;
    let data = &targets[0].0;
    let round = Round { goals: &goals.goals(targets)?, count, pretrained: None, seed: job.options.seed };
    targets.iter().for_each(|(data, _)| log::info!("{}", describe(data)));
    let form = data.origin.form.as_deref().ok_or(Error::input("--space is for a table with named columns"))?;
    let design = &design(data, space, round, &mut Bar::observer(global.quiet))?;
    output.write_in_form(form, global.json, |separator| new_rows(form, design, separator))?;
    print_outlooks(round, design);
    if goals.are_given() {
        warn_without_target(job, data);
    } else if !data.labeled().is_empty() {
        log::info!("these rows fill the gaps between those at hand; add --maximize or --minimize to seek the best");
    }
    log::info!("measure these rows, fill in the results, append them to {}, and suggest again", job.data.display());
    Ok(())
}

/// Prints the new rows' predictions to standard error, so that the output has the data's columns and no others.
fn print_outlooks(round: Round, design: &Design) {
    for (row, outlooks) in design.outlooks.iter().enumerate().take(MOST_OUTLOOKS).filter(|it| !it.1.is_empty()) {
        let each = round.goals.iter().zip(outlooks).map(|(goal, outlook)| {
            let name = goal.data.schema.target.as_deref().unwrap_or("label");
            let [lower, upper] = outlook.interval;
            let [prediction, lower, upper] =
                [outlook.prediction, lower, upper].map(|it| rounded_for(it, upper - lower));
            format!("{name} {prediction} (roughly {lower} to {upper})")
        });
        log::info!("row {} should give {}", row + 1, Vec::from_iter(each).join(", "));
    }
}
