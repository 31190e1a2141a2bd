//! `scant embed`.

use std::path::{PathBuf, absolute};

use npyz::WriterBuilder;
use serde_json::json;

use super::Global;
use super::console::{Bar, check_interrupt, print, print_json};
use super::output::Output;
use crate::data::{Reader, ReaderOptions, Source};
use crate::model::Model;
use crate::{Error, Result};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder that `train` wrote, or the model file in it
    run: PathBuf,
    /// Examples of the kind that the model was trained on
    data: PathBuf,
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
}

pub(super) fn run(args: &Args, global: &Global) -> Result<()> {
    let model = Model::load(&args.run)?;
    if args.ids.as_ref().is_some_and(|ids| absolute(ids).ok() == absolute(&args.output).ok()) {
        return Err(Error::input("-o and --ids name one file; give each its own"));
    }
    let [output, id_output] =
        [Some(&args.output), args.ids.as_ref()].map(|path| Output::reserve(path, [&args.data, &args.run]));
    let (output, id_output) = (output?, id_output?);
    let options = ReaderOptions { sheet: args.sheet.clone(), text: args.text.clone(), ..Default::default() };
    let reader = Reader::open(&Source::path(&args.data), model.schema(), &options)?;
    let predictor = model.predictor(&global.gpu()?)?;
    let (count, width, mut ids, mut done) = (reader.examples(), predictor.width(), Vec::new(), 0);
    output.write(|out, name| {
        let (failed, bar) = (|cause| Error::write(name, cause), Bar::new(global.quiet));
        let array = npyz::WriteOptions::<f32>::new().default_dtype().shape(&[count as u64, width as u64]);
        let mut array = array.writer(out).begin_nd().map_err(failed)?;
        for chunk in reader {
            let chunk = chunk?;
            for (row, &unreadable) in predictor.features(&chunk.examples)?.into_iter().zip(&chunk.unreadable) {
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
