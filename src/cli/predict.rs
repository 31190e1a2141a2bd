//! `scant predict`.

use std::path::PathBuf;
use std::sync::Arc;

use super::console::check_interrupt;
use super::global::{Global, probability};
use super::output::{Output, Table};
use crate::data::{Reader, ReaderOptions, Source};
use crate::model::Model;
use crate::report::{PredictionColumns, PredictionTable};
use crate::runtime::read_ahead;
use crate::{Error, Result};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder that `train` wrote, or the model file in it
    run: PathBuf,
    /// Examples of the kind that the model was trained on
    data: PathBuf,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The share of truths that intervals should hold
    #[arg(long, default_value = "0.9", value_parser = probability, value_name = "P")]
    interval: f64,
    /// Also give the next likeliest classes, up to this rank
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(1..))]
    top: Option<u32>,
    /// Also give each class's probability
    #[arg(long)]
    probabilities: bool,
    /// Leave the predicted class blank where its confidence is lower
    #[arg(long, value_parser = probability, value_name = "P")]
    abstain_below: Option<f64>,
    /// The column of texts [default: the one that was trained on]
    #[arg(long, value_name = "COLUMN")]
    text: Option<String>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let model = &Arc::new(Model::load(&args.run)?);
    let Args { interval, top, probabilities, abstain_below, .. } = *args;
    let layout = PredictionTable::new(PredictionColumns { interval, top, probabilities, abstain_below }, model)?;
    let output = Output::reserve(args.output.as_ref(), [&args.data, &args.run])?;
    let options = ReaderOptions { sheet: args.sheet.clone(), text: args.text.clone(), ..Default::default() };
    let open = || Reader::open(&Source::path(&args.data), model.schema(), &options);
    read_ahead(open, |chunks| {
        let runtime = global.runtime()?;
        // A model that cannot run is refused before anything is written.
        runtime.with_predictor(model, |_| Ok(()))?;
        output.write(|out, name| {
            let failed = |cause| Error::write(name, cause);
            let mut table = Table::start(out, layout.header(), global.json).map_err(failed)?;
            for chunk in chunks {
                let chunk = chunk?;
                let predictions = runtime.predict(model, &chunk.examples)?;
                layout.rows(chunk, predictions).try_for_each(|row| table.write(row)).map_err(failed)?;
                check_interrupt()?;
            }
            table.finish().map_err(failed)
        })
    })
}
