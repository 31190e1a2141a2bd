//! `scant report`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::console::{print, print_json};
use super::invocation::Invocation;
use super::job::Job;
use super::output::Output;
use super::run_folder::{self, Records};
use super::{Global, sources};
use crate::data::{Dataset, Purpose, ReadOptions, Reader, ReaderOptions, Source, load};
use crate::model::Model;
use crate::report::{Run, page};
use crate::{Error, Result};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder that `train` wrote
    run: PathBuf,
    /// The file to write [default: report.html in RUN]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Labeled examples to score on, in place of the held-out labels
    #[arg(long, value_name = "DATA")]
    test: Option<PathBuf>,
    /// The test labels, where they are in a file of their own
    #[arg(long, value_name = "FILE", requires = "test")]
    test_labels: Vec<PathBuf>,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let model = &Model::load(&args.run)?;
    let Records { config, losses, held_out } = run_folder::read(&args.run)?;
    let path = args.output.clone().unwrap_or_else(|| args.run.join("report.html"));
    let invocation = Invocation::from_json(&config["invocation"])?;
    let job = invocation.parse()?.0.job;
    let stored = run_folder::FILES.map(|name| args.run.join(name)).into_iter();
    let stored = Vec::from_iter(stored.chain(job.files().map(|file| invocation.folder(&job).join(file))));
    let output = Output::reserve(Some(&path), stored.iter().chain(&args.test).chain(&args.test_labels))?;
    let options = ReaderOptions { with_labels: true, labels: sources(&args.test_labels), ..Default::default() };
    let test =
        args.test.as_ref().map(|test| Reader::open(&Source::path(test), model.schema(), &options)).transpose()?;
    let predictor = model.predictor(&global.gpu()?)?;
    let data = invocation.where_typed(&job, || training_data(&job, model, global));
    let data = data.inspect_err(|cause| log::warn!("the report goes without the training data: {cause}")).ok();
    output.write_text(&page(Run { model, config, losses, held_out, data }, &predictor, test)?)?;
    match output.path() {
        Some(path) if global.json => print_json(&json!({ "report": path.to_string_lossy() })),
        Some(path) => print(format!("Saved {}", path.display())),
        None => Ok(()),
    }
}

fn training_data(job: &Job, model: &Model, global: &Global) -> Result<Dataset> {
    if job.data == Path::new("-") {
        return Err(Error::input("it came from standard input"));
    }
    let like = Some(model.schema().clone());
    load(&Source::path(&job.data), &ReadOptions { like, purpose: Purpose::Checking, ..job.read_options(global) })
}
