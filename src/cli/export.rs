//! `scant export`.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;

use super::console::{print, print_json};
use super::global::{Global, probability};
use super::output::{Kind, Output, Replacing};
use crate::model::Model;
use crate::onnx::PRODUCER_MARK;
use crate::run::Run;
use crate::runtime::require_onnx_name;
use crate::{Error, Result};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder that `train` wrote, or the model file in it
    run: PathBuf,
    /// The file to write, like model.onnx
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    replacing: Replacing,
    /// The share of truths that intervals should hold
    #[arg(long, default_value = "0.9", value_parser = probability, value_name = "P")]
    interval: f64,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let models = Vec::from_iter(Model::load_all(&args.run)?.into_iter().map(Arc::new));
    let of_run = Run::training_files(&args.run);
    let inputs = of_run.iter().chain([&args.run]);
    let output = Output::reserve(Some(&args.output), Kind::Marked(PRODUCER_MARK), args.replacing, inputs)?;
    require_onnx_name(&args.output)?;
    if output.is_terminal() {
        return Err(Error::input("an ONNX file is not for a terminal; give -o the name of a file"));
    }
    let bytes = global.runtime()?.export(&models, args.interval)?;
    output.write(|out, name| out.write_all(&bytes).map_err(|cause| Error::write(name, cause)))?;
    match output.path() {
        Some(path) if global.json => print_json(&json!({ "file": path.to_string_lossy(), "bytes": bytes.len() })),
        Some(path) => print(format!("Saved {}", path.display())),
        None => Ok(()),
    }
}
