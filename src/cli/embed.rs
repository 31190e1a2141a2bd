//! `scant embed`.

use std::path::{PathBuf, absolute};

use npyz::WriterBuilder;
use serde_json::json;

use super::Global;
use super::console::{Bar, check_interrupt, print, print_json};
use super::output::Output;
use super::pretrained::PretrainedFlag;
use crate::data::{Examples, Input, ReadOptions, Reader, ReaderOptions, Resolution, Schema, Source};
use crate::model::Model;
use crate::{Error, Result};

#[derive(clap::Args)]
#[command(override_usage = "scant embed [OPTIONS] --output <FILE> [RUN] <DATA>")]
pub(super) struct Args {
    /// The folder that `train` wrote, or the model file in it; leave it out with --pretrained
    #[arg(value_name = "RUN")]
    first: PathBuf,
    /// Examples of the kind that the model was trained on
    #[arg(value_name = "DATA", conflicts_with_all = ["pretrained", "image_size"])]
    second: Option<PathBuf>,
    /// The .npy file to write: a row of float32 for each example, NaN for an unreadable file
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Also write each row's id, as CSV
    #[arg(long, value_name = "FILE")]
    ids: Option<PathBuf>,
    /// The column of texts [default: the one that was trained on]
    #[arg(long, value_name = "COLUMN")]
    text: Option<String>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    #[command(flatten)]
    pretrained: PretrainedFlag,
    /// With --pretrained, the size that images are stretched to [default: its own, reduced to suit the device]
    #[arg(long, value_name = "N|WxH", help_heading = "Images")]
    image_size: Option<Resolution>,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    if args.second.is_some() {
        let model = Model::load(&args.first)?;
        let predictor = model.predictor(&global.gpu()?)?;
        return write(args, model.schema(), predictor.width(), |examples| predictor.features(examples), global);
    }
    let gpu = global.gpu()?;
    let largest_side = Some(args.pretrained.largest_side(&Default::default(), &gpu));
    let mut reading = ReadOptions { largest_side, ..Default::default() };
    let (Some(pretrained), Some(usual)) = (args.pretrained.open(&mut reading, global)?, reading.usual_image_size)
    else {
        return Err(Error::input("embed needs a model; give RUN before DATA, or --pretrained"));
    };
    let size = args.image_size.unwrap_or(usual).with_channels(3);
    let extractor = pretrained.extractor(&gpu, size)?;
    write(
        args,
        &Schema::new(Input::Images(size), None),
        extractor.width(),
        |examples| extractor.features(examples),
        global,
    )
}

fn write(
    args: &Args,
    schema: &Schema,
    width: usize,
    features: impl Fn(&Examples) -> Result<Vec<Vec<f32>>>,
    global: &Global,
) -> Result<()> {
    if args.ids.as_ref().is_some_and(|ids| absolute(ids).ok() == absolute(&args.output).ok()) {
        return Err(Error::input("-o and --ids name one file; give each its own"));
    }
    let [output, id_output] = [Some(&args.output), args.ids.as_ref()]
        .map(|path| Output::reserve(path, args.second.iter().chain(&args.pretrained.pretrained).chain([&args.first])));
    let (output, id_output) = (output?, id_output?);
    let options = ReaderOptions { sheet: args.sheet.clone(), text: args.text.clone(), ..Default::default() };
    let reader = Reader::open(&Source::path(args.second.as_ref().unwrap_or(&args.first)), schema, &options)?;
    let (count, mut ids, mut done) = (reader.examples(), Vec::new(), 0);
    output.write(|out, name| {
        let (failed, bar) = (|cause| Error::write(name, cause), Bar::new(global.quiet));
        let array = npyz::WriteOptions::<f32>::new().default_dtype().shape(&[count as u64, width as u64]);
        let mut array = array.writer(out).begin_nd().map_err(failed)?;
        for chunk in reader {
            let chunk = chunk?;
            for (row, &unreadable) in features(&chunk.examples)?.into_iter().zip(&chunk.unreadable) {
                array.extend(row.into_iter().map(|value| if unreadable { f32::NAN } else { value })).map_err(failed)?;
            }
            done += chunk.ids.len();
            ids.extend(chunk.ids.into_iter().filter(|_| args.ids.is_some()));
            bar.advance("features", done, count);
            check_interrupt()?;
        }
        array.finish().map_err(failed)
    })?;
    if args.ids.is_some() {
        id_output.write_table(vec!["id".into()], ids.into_iter().map(|id| vec![id.into()]), false)?;
    }
    match output.path() {
        Some(path) if global.json => print_json(&json!({ "file": path.to_string_lossy(), "n": count, "width": width })),
        Some(path) => print(format!("Saved {count} rows of {width} features in {}", path.display())),
        None => Ok(()),
    }
}
