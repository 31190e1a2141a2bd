//! `scant eval`.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;

use super::console::{print, print_json, printable};
use super::global::{Global, probability};
use super::reading::ReaderFlags;
use crate::data::{Reader, ReaderOptions, Source};
use crate::metrics::{ClassificationScores, RegressionScores, rounded};
use crate::model::{Evaluation, Model, Scores};
use crate::run::label_columns;
use crate::{Error, Result};

/// The most classes whose confusion matrix fits a terminal.
const WIDEST_MATRIX: usize = 20;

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
        return if global.json { print_json(&evaluation) } else { print_evaluation(&evaluation, args) };
    }
    if !args.labels.is_empty() {
        return Err(Error::input("--labels cannot tell several targets apart; put their labels in the data"));
    }
    // The data may have labels for only some of the targets.
    let readers = Vec::from_iter(models.iter().map(|model| open(model)));
    if let (Err(cause), true) = (&readers[0], readers.iter().all(Result::is_err)) {
        return Err(cause.clone());
    }
    let (runtime, mut targets) = (global.runtime()?, serde_json::Map::new());
    for (model, reader) in models.iter().zip(readers) {
        let reader = reader.inspect_err(|cause| log::warn!("{:?} is not scored: {cause}", model.target())).ok();
        let evaluation = reader.map(|reader| runtime.evaluate(model, reader, args.interval)).transpose()?;
        if let Some(evaluation) = evaluation.as_ref().filter(|_| !global.json) {
            print(format!("{}{}", if targets.is_empty() { "" } else { "\n" }, printable(model.target())))?;
            print_evaluation(evaluation, args)?;
        }
        targets.insert(model.target().into(), json!(evaluation));
    }
    if global.json { print_json(&json!({ "targets": targets })) } else { Ok(()) }
}

fn print_evaluation(evaluation: &Evaluation, args: &Args) -> Result<()> {
    print(format!("examples           {}", evaluation.n))?;
    match &evaluation.scores {
        Scores::Regression(scores) => print_regression(scores, args.interval),
        Scores::Classification(scores) => print_classification(scores),
    }
}

fn print_scores(scores: &[(&str, Option<f64>)]) -> Result<()> {
    scores
        .iter()
        .try_for_each(|(name, value)| value.map_or(Ok(()), |value| print(format!("{name:18} {}", rounded(value)))))
}

fn print_regression(scores: &RegressionScores, level: f64) -> Result<()> {
    print_scores(&[
        ("rmse", Some(scores.rmse)),
        ("mae", Some(scores.mae)),
        ("bias", Some(scores.bias)),
        ("r2", scores.r2),
        ("nll", Some(scores.nll)),
        (&format!("coverage of {level}"), Some(scores.coverage)),
        ("interval width", Some(scores.width)),
    ])
}

fn print_classification(scores: &ClassificationScores) -> Result<()> {
    print_scores(&[
        ("accuracy", Some(scores.accuracy)),
        ("balanced accuracy", Some(scores.balanced_accuracy)),
        ("top-5 accuracy", scores.top5),
        ("nll", Some(scores.nll)),
        ("calibration error", Some(scores.ece)),
    ])?;
    print(format!("\n{:>8} {:>10} {:>7}  class", "count", "precision", "recall"))?;
    scores.classes.iter().try_for_each(|name| {
        let class = &scores.per_class[name];
        let [precision, recall] =
            [class.precision, class.recall].map(|share| share.map_or("-".into(), |s| format!("{s:.3}")));
        print(format!("{:>8} {precision:>10} {recall:>7}  {}", class.count, printable(name)))
    })?;
    if scores.classes.len() <= WIDEST_MATRIX { print_confusion(scores) } else { print_commonest_mistakes(scores) }
}

fn print_confusion(ClassificationScores { classes, confusion, .. }: &ClassificationScores) -> Result<()> {
    let width = confusion.iter().flatten().max().map_or(0, |most| most.to_string().len()).max(2) + 1;
    let cells = |cells: &mut dyn Iterator<Item = u32>| cells.map(|cell| format!("{cell:width$}")).collect::<String>();
    print("\nA row for each true class, and a column for each predicted one")?;
    print(format!("   {}", cells(&mut (1..=classes.len() as u32))))?;
    (1..).zip(confusion.iter().zip(classes)).try_for_each(|(number, (row, name))| {
        print(format!("{number:2}:{}  {}", cells(&mut row.iter().copied()), printable(name)))
    })
}

fn print_commonest_mistakes(ClassificationScores { classes, confusion, .. }: &ClassificationScores) -> Result<()> {
    let cells = confusion
        .iter()
        .zip(classes)
        .flat_map(|(row, truth)| row.iter().zip(classes).map(move |(&count, predicted)| (count, truth, predicted)));
    let mut mistakes: Vec<_> = cells.filter(|&(count, truth, predicted)| count > 0 && truth != predicted).collect();
    mistakes.sort_by_key(|&(count, ..)| std::cmp::Reverse(count));
    print("\nThe commonest mistakes; --json gives the whole confusion matrix")?;
    mistakes.iter().take(WIDEST_MATRIX).try_for_each(|(count, truth, predicted)| {
        print(format!("{count:8}  {} taken for {}", printable(truth), printable(predicted)))
    })
}
