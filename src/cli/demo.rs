//! `scant demo`: the same few labels, with and without the unlabeled examples. `assets/README.md` credits the data.

use rand::seq::SliceRandom;
use serde_json::{Value, json};

use super::Global;
use super::console::{Bar, print, print_json};
use super::job::describe;
use crate::data::{Examples, KeepLabels, ReadOptions, Source, load};
use crate::gpu::Gpu;
use crate::metrics::rounded;
use crate::model::Scores;
use crate::recipes::{Method, Options, train};
use crate::{Key, Result};

const LABELS: usize = 50;

/// A run's key in the JSON, and its words.
type Side = (&'static str, &'static str);
const WITHOUT: Side = ("without_unlabeled", "without the unlabeled ones");
const WITH: Side = ("with_unlabeled", "with the unlabeled ones");
const DEFAULT: Side = ("default", "the default, with them too");

#[derive(clap::Args)]
pub(super) struct Args {
    /// Which demo to run [default: both]
    #[arg(value_enum, ignore_case = true)]
    kind: Option<Kind>,
    /// Decides the split, the labels that are kept, and the training
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Updates in each stage of training
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    /// Predict how far diabetes has progressed after a year
    Table,
    /// Recognise handwritten digits
    Images,
}

struct Demo {
    name: &'static str,
    credit: &'static str,
    source: Source,
    options: ReadOptions,
    runs: &'static [(Side, Method)],
}

impl Kind {
    fn demo(self) -> Demo {
        match self {
            Self::Table => Demo {
                name: "diabetes",
                credit: "Progression of diabetes after a year (Efron, Hastie, Johnstone and Tibshirani, 2004)",
                source: Source::memory("diabetes.csv", &include_bytes!("../../assets/diabetes.csv")[..]),
                options: ReadOptions { target: Some("progression".into()), ..Default::default() },
                runs: &[(WITHOUT, Method::Dkl), (WITH, Method::Ssdkl), (DEFAULT, Method::Auto)],
            },
            Self::Images => Demo {
                name: "digits",
                credit: "Handwritten digits of 8 x 8 px (Alpaydin and Kaynak, 1998)",
                source: Source::memory(
                    "digits-images.idx.gz",
                    &include_bytes!("../../assets/digits-images.idx.gz")[..],
                ),
                options: ReadOptions {
                    labels: vec![Source::memory(
                        "digits-labels.idx",
                        &include_bytes!("../../assets/digits-labels.idx")[..],
                    )],
                    ..Default::default()
                },
                runs: &[(WITHOUT, Method::Supervised), (WITH, Method::Cpc), (DEFAULT, Method::Auto)],
            },
        }
    }
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let gpu = global.gpu()?;
    let kinds = args.kind.map_or(vec![Kind::Table, Kind::Images], |kind| vec![kind]);
    let results = kinds.into_iter().map(|kind| compare(&gpu, kind.demo(), args, global)).collect::<Result<Vec<_>>>()?;
    if global.json {
        return print_json(&results);
    }
    print("One split is noisy: try another --seed. On your own table: scant train file.csv --target COLUMN -o run")
}

fn compare(gpu: &Gpu, demo: Demo, args: &Args, global: &Global) -> Result<Value> {
    let say = |line: String| if global.json { Ok(()) } else { print(line) };
    let all = load(&demo.source, &demo.options)?;
    let mut order: Vec<_> = (0..all.examples.len()).collect();
    order.shuffle(&mut Key(args.seed).named("demo").rng());
    let (held_out, rest) = order.split_at(order.len() / 3);
    let (test, mut training) = (all.select(held_out), all.select(rest));
    training.keep_labels(KeepLabels::Count(LABELS), args.seed)?;
    say(format!("{}\n{}; {} more held out", demo.credit, describe(&training), held_out.len()))?;

    let mut result = json!({ "data": demo.name, "labeled": LABELS, "unlabeled": rest.len() - LABELS });
    let labels_alone = training.select(&training.labeled());
    let images = matches!(training.examples, Examples::Images(_));
    for &(side @ (key, words), method) in demo.runs {
        let data = if side == WITHOUT { &labels_alone } else { &training };
        let steps = if images { (method != Method::Auto).then(|| args.steps.unwrap_or(200)) } else { args.steps };
        let options = Options { method, seed: args.seed, steps, no_flip: images, ..Default::default() };
        let bar = Bar::new(global.quiet);
        let model = train(gpu, data, &options, &mut |progress| bar.show(progress))?.model;
        drop(bar);
        let mut evaluator = model.predictor(gpu)?.evaluator(0.9);
        evaluator.add(&test.examples, &test.labels)?;
        let evaluation = evaluator.finish()?;
        let score = match &evaluation.scores {
            Scores::Regression(s) => format!("rmse {}, 90% intervals hold {:.0}%", rounded(s.rmse), 100.0 * s.coverage),
            Scores::Classification(s) => format!("accuracy {:.1}%", 100.0 * s.accuracy),
        };
        say(format!("  {:41} {score}", format!("{words} ({method}):")))?;
        result[key] = json!({ "method": method, "held_out": evaluation });
    }
    say(String::new())?;
    Ok(result)
}
