//! `scant predict`.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::console::check_interrupt;
use super::output::{Output, Table};
use super::read_ahead::read_ahead;
use super::{Global, probability};
use crate::data::{Chunk, Reader, ReaderOptions, Source};
use crate::metrics::{Estimate, ranked};
use crate::model::{Model, Predictions};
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
    let model = Model::load(&args.run)?;
    let layout = Layout::new(args, &model)?;
    let output = Output::reserve(args.output.as_ref(), [&args.data, &args.run])?;
    let options = ReaderOptions { sheet: args.sheet.clone(), text: args.text.clone(), ..Default::default() };
    let open = || Reader::open(&Source::path(&args.data), model.schema(), &options);
    read_ahead(global, open, |chunks| predict(chunks, &layout, &output, global))
}

fn predict(
    chunks: impl Iterator<Item = Result<Chunk>>,
    layout: &Layout,
    output: &Output,
    global: &Global,
) -> Result<()> {
    let mut chunks = chunks.peekable();
    if let Some(Err(error)) = chunks.peek() {
        return Err(error.clone());
    }
    let predictor = layout.model.predictor(&global.gpu()?)?;
    let write = |out: &mut dyn Write, name: &Path| {
        let mut table = Table::start(out, layout.header(), global.json).map_err(|cause| Error::write(name, cause))?;
        for chunk in chunks {
            let chunk = chunk?;
            let rows = layout.rows(chunk.ids, predictor.predict(&chunk.examples)?);
            for (row, unreadable) in rows.into_iter().zip(chunk.unreadable) {
                table
                    .write(if unreadable { layout.blanked(row) } else { row })
                    .map_err(|cause| Error::write(name, cause))?;
            }
            check_interrupt()?;
        }
        table.finish().map_err(|cause| Error::write(name, cause))
    };
    output.write(write)
}

/// The float that is nearest to `value` with so many `decimals`, and so prints with no more.
fn rounded(value: f64, decimals: i32) -> f64 {
    // These powers of ten and these whole numbers are exact, so their quotient is rounded only once.
    let power = 10f64.powi(decimals);
    let whole = (value * power).round();
    if (0..=20).contains(&decimals) && whole.abs() < (1u64 << 53) as f64 { whole / power } else { value }
}

/// Which columns are written.
struct Layout<'a> {
    args: &'a Args,
    model: &'a Model,
    classes: &'a [String],
    ranks: usize,
}

impl<'a> Layout<'a> {
    fn new(args: &'a Args, model: &'a Model) -> Result<Self> {
        let classes = model.schema().classes.as_deref().unwrap_or_default();
        if classes.is_empty() && (args.top.is_some() || args.probabilities || args.abstain_below.is_some()) {
            return Err(Error::input(
                "this model predicts a number; leave out --top, --probabilities and --abstain-below",
            ));
        }
        Ok(Self { args, model, classes, ranks: classes.len().min(args.top.unwrap_or(1) as usize) })
    }

    fn header(&self) -> Vec<String> {
        if self.classes.is_empty() {
            return ["id", "prediction", "std", "lower", "upper", "status"].map(String::from).into();
        }
        let mut header = Vec::from(["id", "prediction", "confidence", "status"].map(String::from));
        header.extend((2..=self.ranks).flat_map(|rank| [format!("prediction_{rank}"), format!("confidence_{rank}")]));
        header.extend(self.classes.iter().filter(|_| self.args.probabilities).map(|name| format!("p_{name}")));
        header
    }

    fn rows(&self, ids: Vec<String>, predictions: Predictions) -> Vec<Vec<Value>> {
        match predictions {
            Predictions::Values(all) => ids.into_iter().zip(all).map(|(id, each)| self.value_row(id, each)).collect(),
            Predictions::Classes(all) => ids.into_iter().zip(all).map(|(id, each)| self.class_row(id, &each)).collect(),
        }
    }

    /// The row of a file that could not be read.
    fn blanked(&self, mut row: Vec<Value>) -> Vec<Value> {
        row[1..].fill(Value::Null);
        row[if self.classes.is_empty() { 5 } else { 3 }] = "unreadable".into();
        row
    }

    fn value_row(&self, id: String, estimate: Estimate) -> Vec<Value> {
        // Digits far below the error are noise. A target's offset does not count against them.
        let decimals = 6i32.saturating_sub(estimate.std.log10().floor() as i32);
        let tidy = |value: f64| json!(rounded(value, decimals));
        let [lower, upper] = self.model.interval(estimate, self.args.interval).unwrap_or_default();
        vec![id.into(), tidy(estimate.mean), tidy(estimate.std), tidy(lower), tidy(upper), "ok".into()]
    }

    fn class_row(&self, id: String, probabilities: &[f64]) -> Vec<Value> {
        let share = |class: usize| json!((probabilities[class] * 1e8).round() / 1e8);
        let (order, name) = (ranked(probabilities), |class: usize| json!(self.classes[class]));
        let mut row = match self.args.abstain_below {
            Some(least) if probabilities[order[0]] < least => {
                vec![id.into(), Value::Null, share(order[0]), "abstained".into()]
            }
            _ => vec![id.into(), name(order[0]), share(order[0]), "ok".into()],
        };
        row.extend(order[1..self.ranks].iter().flat_map(|&class| [name(class), share(class)]));
        row.extend((0..self.classes.len()).filter(|_| self.args.probabilities).map(share));
        row
    }
}
