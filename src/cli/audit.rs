//! `scant audit`.

use std::num::NonZero;
use std::path::PathBuf;

use super::console::Bar;
use super::global::Global;
use super::output::{Kind, Output, Replacing};
use crate::report::{Worksheet, suspect_table};
use crate::run::Run;
use crate::{Error, Result};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder that `train` wrote
    run: PathBuf,
    /// How many labels to list
    #[arg(short = 'n', long, default_value = "20", value_name = "N")]
    count: NonZero<usize>,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    replacing: Replacing,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let runs = Run::open(&args.run)?;
    let inputs = Run::training_files(&args.run);
    let output = Output::reserve(args.output.as_ref(), Kind::Worksheet, args.replacing, &inputs)?;
    let runtime = global.runtime()?;
    let audit = |run: &Run| {
        let data = run.training_data(global.reading_bar()).map_err(|cause| {
            Error::input(format!("audit needs the data that the run was trained on, and cannot read it: {cause}"))
        })?;
        data.origin.fingerprints(&[])?;
        runtime.audit(run, &data, Bar::observer(global.quiet)).map(|suspects| (data, suspects))
    };
    let targets = runs.iter().map(audit).collect::<Result<Vec<_>>>()?;
    let sheet = Worksheet {
        with_labeled: false,
        for_spreadsheet: !global.json,
        is_text: output.is_text(global.json),
        ignores_columns: runs[0].ignores_columns(),
    };
    let (header, rows) = suspect_table(&targets, args.count.get(), sheet)?;
    output.write_label_table(header, global.json, rows)?;

    log::info!("these are the least plausible labels, and some may be right; check each against its example");
    log::info!("correct or delete the wrong ones in the column label, and train again with --corrections FILE");
    Ok(())
}
