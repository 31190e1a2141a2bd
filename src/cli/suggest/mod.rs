//! `scant suggest`.

mod goals;

use std::path::{Path, PathBuf};

use self::goals::{GoalFlags, Targets};
use super::console::Bar;
use super::flags::EncoderPrecision;
use super::global::Global;
use super::output::{Kind, Output, Replacing};
use crate::data::{Dataset, KeepLabels, Purpose, Requirements, Space};
use crate::metrics::rounded_for;
use crate::recipes::{Design, Options, Outlook, Request, Round, Standing, design};
use crate::report::{Worksheet, new_rows, prospect_table, random_table, suggestion_table};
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
    /// Draw a random sample, as `estimate` needs
    #[arg(long, conflicts_with_all = ["class", "space", "with_labeled", "maximize", "minimize", "require"])]
    random: bool,
    #[command(flatten)]
    goals: Box<GoalFlags>,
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
    encoder: EncoderPrecision,
    #[command(flatten)]
    roles: Roles,
    /// Hide all other labels, to see what would be suggested with a few
    #[arg(long, value_name = "N|P%", hide_short_help = true)]
    keep_labels: Option<KeepLabels>,
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    let Args { data, model, pretrained, mut roles, keep_labels, seed, goals, .. } = args;
    if args.encoder.precision.is_some() && pretrained.name.is_none() {
        return Err(Error::input("--precision is for the encoder of --pretrained; give that too, or leave it out"));
    }
    let count = args.count.unwrap_or(if goals.are_given() || args.space.is_some() { 10 } else { 50 });
    goals.add_to(&mut roles, model.as_deref())?;
    let job = &mut Job {
        data,
        earlier: model,
        options: Options { seed, precision: args.encoder.precision, ..Default::default() },
        pretrained,
        roles,
        keep_labels,
    };
    let kind = if args.space.is_some() { Kind::Worksheet } else { Kind::Suggestions };
    let of_run = job.earlier.as_deref().map(Run::training_files).unwrap_or_default();
    let output =
        &Output::reserve(args.output.as_ref(), kind, args.replacing, job.files().chain(&args.space).chain(&of_run))?;
    let opened = &job.sources(Path::new(""));
    let requirements = &goals.requirements(job, opened, args.space.as_deref())?;
    let job = &*job;
    let reading = Reading { opened, ..Reading::new(Purpose::Suggesting, global.reading_bar()) };
    if let Some(space) = &requirements.space {
        return make_up_rows((job, reading), (space, requirements), (&goals, count), output, global);
    }
    let runtime = global.runtime()?;
    let targets = &runtime.read_as(job, reading)?;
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
    let mut standing = None;
    let (header, rows) = if goals.are_given() {
        let Targets { goals, outcomes } = &goals.targets(targets, requirements)?;
        let round = Round { goals, requirements: Some(requirements), outcomes, count, pretrained, seed };
        let prospects = runtime.optimise(round, Bar::observer(global.quiet))?;
        standing = Some(prospects.standing.clone());
        prospect_table(round, &prospects, sheet)?
    } else if args.random {
        random_table(targets, count, sheet)?
    } else if targets.len() > 1 {
        return Err(Error::input(
            "without a goal, suggest takes one target at a time; name one, and --ignore the others",
        ));
    } else {
        let request = Request { count, class: args.class.as_deref(), model: from.as_deref(), pretrained, seed };
        let picks = runtime.suggest(data, request, Bar::observer(global.quiet))?;
        suggestion_table(data, &picks, sheet)?
    };
    if goals.are_given() && data.origin.has_decimal_comma() {
        output.write_with_decimal_commas(header, global.json, rows)?;
    } else {
        output.write_label_table(header, global.json, rows)?;
    }

    let file = output.path().map_or("FILE".into(), |path| path.display().to_string());
    let next = if goals.are_given() { "suggest again" } else { "train on the same data" };
    log::info!("fill in the labels, then {next} with --labels {file}, beside all earlier labels");
    if goals.are_given() {
        warn_without_target(job, data);
    } else if !args.random {
        let remedy = "keep some random ones for `scant eval`";
        log::info!("chosen labels are no random sample, so neither is a score on them; {remedy}");
    }
    standing.iter().for_each(print_standing);
    Ok(())
}

fn print_standing(standing: &Standing) {
    standing.summary.iter().for_each(|summary| log::info!("{summary}"));
}

fn warn_without_target(job: &Job, data: &Dataset) {
    if data.schema.target.is_none() && job.roles.labels.is_empty() && job.earlier.is_none() && !job.data.is_dir() {
        log::warn!("no labels were read; if a column holds the results, name it after --maximize or --minimize");
    }
}

/// Designs new rows within a `--space`. This opens no device.
fn make_up_rows(
    (job, reading): (&Job, Reading),
    (space, requirements): (&Space, &Requirements),
    (goals, count): (&GoalFlags, usize),
    output: &Output,
    global: &Global,
) -> Result<()> {
    let targets = &job.read(&Reading { space: Some(space), ..reading }, &Ranks::default())?;
    let data = &targets[0].0;
    let Targets { goals: ref aims, ref outcomes } = goals.targets(targets, requirements)?;
    let seed = job.options.seed;
    let round = Round { goals: aims, requirements: Some(requirements), outcomes, count, pretrained: None, seed };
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
    print_standing(&design.standing);
    Ok(())
}

/// Prints the new rows' predictions to standard error, so that the output has the data's columns and no others.
fn print_outlooks(round: Round, design: &Design) {
    let measured = round.measured();
    for (row, outlooks) in design.outlooks.iter().enumerate().take(MOST_OUTLOOKS) {
        let each = measured.iter().zip(outlooks).filter_map(|(quantity, outlook)| {
            let name = quantity.data.schema.target.as_deref().unwrap_or("label");
            let &Outlook { prediction, interval: [lower, upper] } = outlook.as_ref()?;
            // An exact formula's interval is narrower than any digit that is of interest.
            let spread = (upper - lower).max(1e-4 * prediction.abs());
            let [prediction, lower, upper] = [prediction, lower, upper].map(|it| rounded_for(it, spread));
            Some(format!("{name} {prediction} (90% interval {lower} to {upper})"))
        });
        let predictions = Vec::from_iter(each).join(", ");
        match design.chances.get(row).map(|chance| format!("chance {chance:.2}")) {
            Some(chance) if predictions.is_empty() => log::info!("row {}: {chance}", row + 1),
            Some(chance) => log::info!("row {} should give {predictions}; {chance}", row + 1),
            None if predictions.is_empty() => {}
            None => log::info!("row {} should give {predictions}", row + 1),
        }
    }
}
