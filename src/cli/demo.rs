//! `scant demo`.

use serde_json::{Value, json};

use super::console::{Bar, print, print_json};
use super::global::Global;
use crate::Result;
use crate::run::describe;
use crate::runtime::{Demo, DemoKind, Runtime};

/// For each of a demo's methods, its key in the JSON and its caption.
const CAPTIONS: [(&str, &str); 3] = [
    ("without_unlabeled", "without the unlabeled ones"),
    ("with_unlabeled", "with the unlabeled ones"),
    ("default", "the default, with them too"),
];

#[derive(clap::Args)]
pub(super) struct Args {
    /// Which demo to run [default: both]
    #[arg(value_enum, ignore_case = true)]
    kind: Option<DemoKind>,
    /// Decides the split, the labels that are kept, and the training
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Updates in each stage of training
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let runtime = global.runtime()?;
    let kinds = args.kind.map_or(vec![DemoKind::Table, DemoKind::Images], |kind| vec![kind]);
    let results = kinds.into_iter().map(|kind| show(&runtime, kind, args, global)).collect::<Result<Vec<_>>>()?;
    if global.json {
        return print_json(&results);
    }
    print("One split is noisy: try another --seed. On your own table: scant train file.csv --target COLUMN -o run")
}

fn show(runtime: &Runtime, kind: DemoKind, args: &Args, global: &Global) -> Result<Value> {
    let say = |line: String| if global.json { Ok(()) } else { print(line) };
    let demo @ Demo { name, credit, training, test, .. } = &Demo::new(kind, args.seed)?;
    say(format!("{credit}\n{}; {} more held out", describe(training), test.examples.len()))?;
    let mut result =
        json!({ "data": name, "labeled": training.labeled().len(), "unlabeled": training.unlabeled().len() });
    for ((key, caption), method) in CAPTIONS.into_iter().zip(demo.methods) {
        let evaluation = demo.score(runtime, method, args.steps, Bar::observer(global.quiet))?;
        let score = &evaluation.summary.phrase;
        say(format!("  {:41} {score}", format!("{caption} ({method}):")))?;
        result[key] = json!({ "method": method, "held_out": evaluation });
    }
    say(String::new())?;
    Ok(result)
}
