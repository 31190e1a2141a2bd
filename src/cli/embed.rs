//! `scant embed`.

use std::path::{PathBuf, absolute};

use npyz::WriterBuilder;
use serde_json::json;

use super::console::{Bar, check_interrupt, print, print_json};
use super::flags::EncoderPrecision;
use super::global::Global;
use super::output::{Kind, Output, Replacing};
use super::reading::ReaderFlags;
use crate::data::{Reader, Resolution, Source};

use crate::model::Model;
use crate::notices::Notice;
use crate::run::{PretrainedChoice, Run};
use crate::runtime::Embedder;
use crate::{Error, Result};

#[derive(clap::Args)]
#[command(override_usage = "scant embed [OPTIONS] --output <FILE> [RUN] <DATA>")]
pub(super) struct Args {
    /// The folder that `train` wrote, or the model file in it; leave it out with --pretrained
    #[arg(value_name = "RUN")]
    first: PathBuf,
    /// Examples of the kind that the model was trained on
    #[arg(value_name = "DATA")]
    second: Option<PathBuf>,
    /// The .npy file to write: a row of float32 for each example, NaN for an unreadable file
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Also write each row's id: .csv, .tsv, .jsonl, .xlsx or .parquet
    #[arg(long, value_name = "FILE")]
    ids: Option<PathBuf>,
    #[command(flatten)]
    replacing: Replacing,
    #[command(flatten)]
    reading: ReaderFlags,
    #[command(flatten)]
    pretrained: PretrainedChoice,
    /// With --pretrained, the size that images are stretched to [default: its own, reduced to suit the device]
    #[arg(long, value_name = "N|WxH", help_heading = "Images")]
    image_size: Option<Resolution>,
    #[command(flatten)]
    encoder: EncoderPrecision,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    if args.ids.as_ref().is_some_and(|ids| absolute(ids).ok() == absolute(&args.output).ok()) {
        return Err(Error::input("-o and --ids name one file; give each its own"));
    }
    let chooses_encoder =
        args.pretrained.name.is_some() || args.image_size.is_some() || args.encoder.precision.is_some();
    if args.second.is_some() && chooses_encoder {
        return Err(Error::input("a RUN has its own encoder; leave out either it, or --pretrained and its flags"));
    }
    let of_run = Run::training_files(&args.first);
    let inputs = args.second.iter().chain(&args.pretrained.name).chain([&args.first]).chain(&of_run);
    let output = Output::reserve(Some(&args.output), Kind::Marked("'descr': '<f4'"), args.replacing, inputs.clone())?;
    let id_output = Output::reserve(args.ids.as_ref(), Kind::Ids, args.replacing, inputs)?;
    if output.is_terminal() {
        return Err(Error::input("a .npy file is not for a terminal; give -o a file, or redirect the output"));
    } else if output.is_named_as_table() {
        log::warn!("{} will hold a .npy array, whatever its name says", args.output.display());
    }
    let runtime = global.runtime()?;
    let source = &Source::path(args.second.as_ref().unwrap_or(&args.first));
    let options = args.reading.options();
    let embedder = match args.second {
        Some(_) => Embedder::Model(Model::load(&args.first)?.into()),
        None => {
            runtime.pretrained_embedder(&args.pretrained, source, &options, args.image_size, args.encoder.precision)?
        }
    };
    let tokens = runtime.tokens_of(&embedder)?;
    let mut partly_read = 0;
    let reader = Reader::open(source, &embedder.schema(source)?, &options)?.for_slow_encoder(tokens.is_some());
    let count = reader.examples();
    let mut ids = Vec::new();
    let mut done = 0;
    let width = runtime.with_embedder(&embedder, count, |width, embed| {
        let written = output.write(|out, name| {
            let failed = |cause| Error::write(name, cause);
            let bar = Bar::new(global.quiet);
            let array = npyz::WriteOptions::<f32>::new().default_dtype().shape(&[count as u64, width as u64]);
            let mut array = array.writer(out).begin_nd().map_err(failed)?;
            for chunk in reader {
                let chunk = chunk?;
                array.extend(embed(&chunk)?.into_iter().flatten()).map_err(failed)?;
                partly_read += tokens.as_ref().map_or(0, |tokens| tokens.count_partly_read(&chunk.examples));
                done += chunk.ids.len();
                ids.extend(chunk.ids.into_iter().filter(|_| args.ids.is_some()));
                bar.advance("features", done, count);
                check_interrupt()?;
            }
            array.finish().map_err(failed)
        });
        written.map(|()| width)
    })?;
    tokens.and_then(|tokens| tokens.partly_read(partly_read)).inspect(Notice::tell);
    if args.ids.is_some() {
        id_output.write_table(vec!["id".into()], false, |write_row| {
            ids.into_iter().try_for_each(|id| write_row(vec![id.into()]))
        })?;
    }
    match output.path() {
        Some(path) if global.json => print_json(&json!({ "file": path.to_string_lossy(), "n": count, "width": width })),
        Some(path) => print(format!("Saved {count} rows of {width} features in {}", path.display())),
        None => Ok(()),
    }
}
