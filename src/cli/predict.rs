//! `scant predict`.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::console::{Bar, check_interrupt};
use super::explain;
use super::global::{Global, probability};
use super::output::{Kind, Output, Replacing, SortedFolder};
use super::reading::ReaderFlags;
use crate::data::{Reader, Source};
use crate::model::Model;
use crate::notices::Notice;
use crate::report::{Chunks, PredictionColumns, PredictionTable};
use crate::run::Run;
use crate::runtime::read_ahead;
use crate::{Error, Result};

/// The progress bar moves, and Ctrl-C takes effect, once in this many rows.
const ROWS_PER_UPDATE: usize = 64;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder that `train` wrote, or the model file in it
    run: PathBuf,
    /// Examples of the kind that the model was trained on
    data: PathBuf,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    replacing: Replacing,
    #[command(flatten)]
    columns: ColumnFlags,
    /// Add a last column that says why a prediction is doubtful, such as an input far outside the training data
    #[arg(long)]
    cautions: bool,
    /// Add the N columns or words that moved each prediction most, and similar labeled examples
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    explain: Option<u16>,
    /// Also copy the files of DATA into this new folder, with a folder in it for each class
    #[arg(long, value_name = "FOLDER")]
    sort_into: Option<PathBuf>,
    /// For --sort-into: hard links in place of copies. They take no room, but editing one edits its original too
    #[arg(long, requires = "sort_into", hide_short_help = true)]
    link: bool,
    /// For --sort-into: labels that win over the predictions, as those that the model was trained on do
    #[arg(long, value_name = "FILE", requires = "sort_into", hide_short_help = true)]
    labels: Vec<PathBuf>,
    #[command(flatten)]
    reading: ReaderFlags,
}

// The flags that `serve` has too.
#[derive(Clone, Copy, clap::Args)]
pub(super) struct ColumnFlags {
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
    /// Leave a prediction blank where its example is unlike those of training
    #[arg(long)]
    abstain_unfamiliar: bool,
}

impl ColumnFlags {
    pub fn columns(self, cautions: bool) -> PredictionColumns {
        let Self { interval, top, probabilities, abstain_below, abstain_unfamiliar } = self;
        PredictionColumns { interval, top, probabilities, abstain_below, cautions, abstain_unfamiliar }
    }
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let models = Vec::from_iter(Model::load_all(&args.run)?.into_iter().map(Arc::new));
    let columns = args.columns.columns(args.cautions);
    columns.require_suited(&models)?;
    let of_run = Run::training_files(&args.run);
    let inputs = [&args.data, &args.run].into_iter().chain(&args.labels).chain(&of_run);
    let output = Output::reserve(args.output.as_ref(), Kind::Predictions, args.replacing, inputs)?;
    let sort_into = |folder| SortedFolder::reserve(folder, (&args.data, &args.labels), &models);
    let mut sorted = args.sort_into.as_deref().map(sort_into).transpose()?;
    let notices = write_rows(PredictionTable { columns, models: &models }, args, &output, sorted.as_mut(), global)?;
    sorted.map_or(Ok(()), |sorted| sorted.write(args.link))?;
    for notice in notices {
        match notice.code {
            "doubtful_predictions" if args.cautions => log::info!("{notice}"),
            "doubtful_predictions" => log::warn!("{notice}; their status is unfamiliar, and --cautions says why"),
            _ => notice.tell(),
        }
    }
    Ok(())
}

fn write_rows(
    table: PredictionTable,
    args: &Args,
    output: &Output,
    mut sorted: Option<&mut SortedFolder>,
    global: &Global,
) -> Result<Vec<Notice>> {
    let source = &Source::path(&args.data);
    let open = |model: &Model| {
        Ok(Reader::open(source, model.schema(), &args.reading.options())?.for_slow_encoder(model.is_slow_on_texts()))
    };
    let total = OnceLock::new();
    let open_first = || open(&table.models[0]).inspect(|reader| _ = total.set(reader.examples()));
    read_ahead(open_first, |first| {
        // The number of examples decides the device.
        let total = total.get().copied().unwrap_or_default();
        let mut sources: Vec<Chunks> = vec![Box::new(first)];
        for model in &table.models[1..] {
            let reader = open(model)?;
            if reader.examples() != total {
                let remedy = "remove any titles and totals";
                return Err(Error::input(format!("the targets' models find different rows in the data; {remedy}")));
            }
            sources.push(Box::new(reader));
        }
        let runtime = global.runtime()?;
        let mut rows = runtime.predict_rows(table.models, sources, total)?;
        // On a terminal, the rows themselves show the progress.
        let bar = Bar::new(global.quiet || output.is_terminal());
        let known = args.explain.map_or(Vec::new(), |_| explain::training_data(&args.run, global));
        let columns = |count: u16| explain::columns(&runtime, (table.models, &known), count.into(), global.json);
        let explained = args.explain.map_or(Ok(Vec::new()), columns)?;
        let header = Vec::from_iter(table.header().into_iter().chain(explained.iter().flat_map(|it| it.header())));
        let batch_len = if explained.is_empty() { ROWS_PER_UPDATE } else { explain::ROWS_AT_ONCE };
        output.write_table(header.clone(), global.json, |write_row| {
            for done in (0..total).step_by(batch_len) {
                bar.advance("predicting", done, total);
                check_interrupt()?;
                let batch = rows.by_ref().take(batch_len).map(|row| row.map(|row| (table.cells(&row), row)));
                let mut batch = batch.collect::<Result<Vec<_>>>()?;
                explain::append(&explained, &header, &mut batch)?;
                for (cells, row) in batch {
                    if let Some(sorted) = &mut sorted {
                        sorted.add(table.models[0].learned_class(row.answers[0].fingerprint()), cells[1].as_str());
                    }
                    write_row(cells)?;
                }
            }
            Ok(())
        })?;
        Ok(rows.notices())
    })
}
