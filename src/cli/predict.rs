//! `scant predict`.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::console::{Bar, check_interrupt};
use super::global::{Global, probability};
use super::output::{Kind, Output, Replacing, SortedFolder};
use super::reading::ReaderFlags;
use crate::data::{Reader, ReaderOptions, Source};
use crate::model::Model;
use crate::report::{CautionCounts, PredictionColumns, PredictionTable, SideBySide};
use crate::run::Run;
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
    #[command(flatten)]
    replacing: Replacing,
    #[command(flatten)]
    columns: ColumnFlags,
    /// Add a last column that says why a prediction is doubtful, such as an input far outside the training data
    #[arg(long)]
    cautions: bool,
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
    let options = args.reading.options();
    let counts = match &models[..] {
        [model] => predict_one(model, columns, (args, &options), (&output, sorted.as_mut()), global)?,
        _ => predict_several(&models, columns, (args, &options), &output, global)?,
    };
    sorted.map_or(Ok(()), |sorted| sorted.write(args.link))?;
    counts.batch_shift(&models[0]).inspect(|warning| log::warn!("{warning}"));
    match counts.summary() {
        Some(summary) if args.cautions => log::info!("{summary}"),
        Some(summary) => log::warn!("{summary}; their status is unfamiliar, and --cautions says why"),
        None => {}
    }
    Ok(())
}

fn predict_one(
    model: &Arc<Model>,
    columns: PredictionColumns,
    (args, options): (&Args, &ReaderOptions),
    (output, mut sorted): (&Output, Option<&mut SortedFolder>),
    global: &Global,
) -> Result<CautionCounts> {
    let layout = PredictionTable::new(columns, model);
    let (tokens, total) = (model.tokens(), AtomicUsize::new(0));
    let open = || {
        let reader = Reader::open(&Source::path(&args.data), model.schema(), options)?;
        total.store(reader.examples(), Ordering::Relaxed);
        Ok(reader.for_slow_encoder(tokens.is_some()))
    };
    let (mut counts, mut done, mut partly_read) = (CautionCounts::default(), 0, 0);
    // On a terminal, the rows themselves show the progress.
    let bar = Bar::new(global.quiet || output.is_terminal());
    read_ahead(open, |chunks| {
        let runtime = global.runtime()?;
        // The first chunk shows how many examples there are, which decides the device.
        let mut chunks = chunks.peekable();
        chunks.peek();
        let total = total.load(Ordering::Relaxed);
        // A model that cannot run is refused before anything is written.
        runtime.with_gpu_and_predictor(model, total, |_, _| Ok(()))?;
        output.write_table(layout.header(), global.json, |write_row| {
            for chunk in chunks {
                let chunk = chunk?;
                let predictions = runtime.predict_chunk(model, &chunk.examples, total)?;
                let readable = predictions.1.iter().zip(&chunk.unreadable).filter(|(_, unreadable)| !**unreadable);
                readable.for_each(|(caution, _)| counts.add(caution.as_ref()));
                counts.watch(model, &chunk, &predictions.1);
                partly_read += tokens.map_or(0, |tokens| tokens.count_partly_read(&chunk.examples));
                done += chunk.ids.len();
                bar.advance("predicting", done, total);
                let learned = sorted.as_ref().map_or(Vec::new(), |_| model.learned_classes(&chunk.examples));
                for (index, row) in layout.rows(chunk, predictions).enumerate() {
                    sorted.iter_mut().for_each(|sorted| sorted.add(learned[index], row[1].as_str()));
                    write_row(row)?;
                }
                check_interrupt()?;
            }
            Ok(())
        })
    })?;
    drop(bar);
    tokens.inspect(|tokens| tokens.note_partly_read(partly_read));
    Ok(counts)
}

/// Each target's model has its own columns, so each reads the data for itself, and all go through it in step.
fn predict_several(
    models: &[Arc<Model>],
    columns: PredictionColumns,
    (args, options): (&Args, &ReaderOptions),
    output: &Output,
    global: &Global,
) -> Result<CautionCounts> {
    let source = Source::path(&args.data);
    let mut readers =
        models.iter().map(|it| Reader::open(&source, it.schema(), options)).collect::<Result<Vec<_>>>()?;
    let total = readers[0].examples();
    if readers.iter().any(|reader| reader.examples() != total) {
        return Err(Error::input("the targets' models find different rows in the data; remove any titles and totals"));
    }
    let layouts = Vec::from_iter(models.iter().map(|model| PredictionTable::new(columns, model)));
    let joined =
        SideBySide::new(models.iter().map(|it| it.target()).zip(layouts.iter().map(|it| it.header())), args.cautions);
    let (runtime, bar) = (global.runtime()?, Bar::new(global.quiet || output.is_terminal()));
    models.iter().try_for_each(|model| runtime.with_gpu_and_predictor(model, total, |_, _| Ok(())))?;
    let (mut counts, mut waiting) = (CautionCounts::default(), vec![VecDeque::new(); models.len()]);
    output.write_table(joined.header(), global.json, |write_row| {
        for done in 0..total {
            for (target, rows) in waiting.iter_mut().enumerate().filter(|(_, rows)| rows.is_empty()) {
                let Some(chunk) = readers[target].next().transpose()? else { continue };
                let (predictions, cautions) = runtime.predict_chunk(&models[target], &chunk.examples, total)?;
                if target == 0 {
                    counts.watch(&models[0], &chunk, &cautions);
                }
                rows.extend(layouts[target].rows(chunk, (predictions, cautions.clone())).zip(cautions));
                bar.advance("predicting", done, total);
                check_interrupt()?;
            }
            let (rows, cautions): (_, Vec<_>) = waiting.iter_mut().filter_map(VecDeque::pop_front).unzip();
            counts.add(cautions.iter().flatten().next());
            write_row(joined.row(rows))?;
        }
        Ok(())
    })?;
    Ok(counts)
}
