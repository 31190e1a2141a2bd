//! `scant eval`.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;

use super::console::{print, print_json, printable};
use super::flags::label_columns;
use super::global::{Global, probability};
use super::reading::ReaderFlags;
use crate::data::{Reader, ReaderOptions, Source};
use crate::model::{Evaluation, Model};
use crate::{Error, Result};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder that `train` wrote, or the model file in it
    run: PathBuf,
    /// Labeled examples of the kind that the model was trained on
    data: PathBuf,
    /// Labels in a file of their own: IDX, .npy, or a table with the columns id and label
    #[arg(long, value_name = "FILE")]
    labels: Vec<PathBuf>,
    /// The columns of ids and of labels in that file; 0,1 if it has no header
    #[arg(long, value_name = "ID,LABEL", value_parser = label_columns, hide_short_help = true)]
    label_columns: Option<[String; 2]>,
    /// The share of truths that intervals should hold
    #[arg(long, default_value = "0.9", value_parser = probability, value_name = "P")]
    interval: f64,
    #[command(flatten)]
    reading: ReaderFlags,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let models = Vec::from_iter(Model::load_all(&args.run)?.into_iter().map(Arc::new));
    let labels = args.labels.iter().map(Source::path).collect();
    let label_columns = args.label_columns.clone();
    let options = ReaderOptions { with_labels: true, labels, label_columns, ..args.reading.options() };
    let source = Source::path(&args.data);
    let open =
        |model: &Model| Ok(Reader::open(&source, model.schema(), &options)?.for_slow_encoder(model.is_slow_on_texts()));
    if let [model] = &models[..] {
        let reader = open(model)?;
        let evaluation = global.runtime()?.evaluate(model, reader, args.interval)?;
        return if global.json { print_json(&evaluation) } else { print_evaluation(&evaluation) };
    }
    if !args.labels.is_empty() {
        return Err(Error::input("--labels cannot tell several targets apart; put their labels in the data"));
    }
    // The data may have labels for only some of the targets.
    let readers = Vec::from_iter(models.iter().map(|model| open(model)));
    if let (Err(cause), true) = (&readers[0], readers.iter().all(Result::is_err)) {
        return Err(cause.clone());
    }
    let runtime = global.runtime()?;
    let mut targets = serde_json::Map::new();
    for (model, reader) in models.iter().zip(readers) {
        let reader = reader.inspect_err(|cause| log::warn!("{:?} is not scored: {cause}", model.target())).ok();
        let evaluation = reader.map(|reader| runtime.evaluate(model, reader, args.interval)).transpose()?;
        if let Some(evaluation) = evaluation.as_ref().filter(|_| !global.json) {
            print(format!("{}{}", if targets.is_empty() { "" } else { "\n" }, printable(model.target())))?;
            print_evaluation(evaluation)?;
        }
        targets.insert(model.target().into(), json!(evaluation));
    }
    if global.json { print_json(&json!({ "targets": targets })) } else { Ok(()) }
}

fn print_evaluation(evaluation: &Evaluation) -> Result<()> {
    print(format!("examples           {}", evaluation.n))?;
    evaluation.summary.lines.iter().map(|line| printable(line)).try_for_each(print)
}
