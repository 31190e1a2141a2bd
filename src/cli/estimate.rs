//! `scant estimate`.

use std::path::PathBuf;

use super::console::Bar;
use super::global::{Global, probability};
use super::output::{Kind, Output, Replacing};
use crate::answers::{Parts, Question};
use crate::report::estimate_table;
use crate::run::Run;
use crate::{Error, Result};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder that `train` wrote
    run: PathBuf,
    /// Also estimate for each value of this column
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
    /// Count the further labels that it would take to be this close, like 0.02 for a share
    #[arg(long, value_name = "ERROR")]
    within: Option<f64>,
    /// The share of intervals that should hold the truth
    #[arg(long, default_value = "0.9", value_parser = probability, value_name = "P")]
    interval: f64,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    replacing: Replacing,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let runs = Run::open(&args.run)?;
    let output =
        Output::reserve(args.output.as_ref(), Kind::Estimates, args.replacing, &Run::training_files(&args.run))?;
    let runtime = global.runtime()?;
    let mut question = Question { level: args.interval, within: args.within, ..Question::default() };
    let mut targets = Vec::new();
    for run in &runs {
        let data = run.training_data(global.reading_bar()).map_err(|cause| {
            Error::input(format!("estimate needs the data that the run was trained on, and cannot read it: {cause}"))
        })?;
        if runs.len() > 1 {
            log::info!("target {:?}:", run.model().target());
        }
        question.by = args.by.as_deref().map(|name| Parts::by_column(&data, name)).transpose()?;
        targets.push((run.model().target(), runtime.estimate(run, &data, &question, Bar::observer(global.quiet))?));
    }
    let (header, rows) = estimate_table(&targets, &question);
    output.write_table(header, global.json, |write_row| rows.into_iter().try_for_each(write_row))
}
