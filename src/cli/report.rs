//! `scant report`.

use std::path::PathBuf;

use serde_json::{Map, json};

use super::console::{print, print_json};
use super::global::{Global, TestData};
use super::output::{Kind, Output, Replacing};
use crate::Result;
use crate::run::{REPORT, Run};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder that `train` wrote
    run: PathBuf,
    /// The file to write [default: report.html in RUN]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    replacing: Replacing,
    #[command(flatten)]
    test: TestData,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let runs = Run::open(&args.run)?;
    let path = args.output.clone().unwrap_or_else(|| args.run.join(REPORT));
    let kind = Kind::Marked("<title>scant report");
    let inputs = Run::training_files(&args.run);
    let output = Output::reserve(Some(&path), kind, args.replacing, inputs.iter().chain(args.test.files()))?;
    let tests = runs.iter().map(|run| args.test.open(run.model().schema(), None)).collect::<Result<Vec<_>>>()?;
    let runtime = global.runtime()?;
    let data = Vec::from_iter(runs.iter().map(|run| {
        let data = run.training_data(global.reading_bar());
        data.inspect_err(|cause| log::warn!("the report goes without the training data: {cause}")).ok()
    }));
    let targets = runs.iter().zip(&data).zip(tests).map(|((run, data), test)| (run, data.as_ref(), test));
    let (page, facts) = runtime.report_on(targets.collect())?;
    output.write_text(&page)?;
    match output.path() {
        Some(path) if global.json => {
            let by_target = runs.iter().map(|run| run.model().target().to_owned()).zip(facts.iter().cloned());
            let more =
                if let [only] = &facts[..] { only.clone() } else { json!({ "targets": Map::from_iter(by_target) }) };
            let mut all = Map::from_iter([("report".into(), path.to_string_lossy().into())]);
            all.extend(more.as_object().cloned().unwrap_or_default());
            print_json(&all)
        }
        Some(path) => print(format!("Saved {}", path.display())),
        None => Ok(()),
    }
}
