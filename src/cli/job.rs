//! The arguments of every command that trains: the data, what is in it, and how to learn from it.

use std::path::PathBuf;
use std::sync::OnceLock;

use super::console::Bar;
use super::{Global, sources};
use crate::Result;
use crate::data::{Dataset, Input, KeepLabels, Progress, ReadOptions, Resolution, Source, Task, load};
use crate::gpu::{Gpu, GpuOptions};
use crate::recipes::Options;

#[derive(clap::Args)]
pub(super) struct Job {
    /// A table (.csv, .tsv, .jsonl, each also .gz; .xlsx; .npy; - for standard input), a folder of images or .txt files
    /// with a folder for each class, or an IDX file of images
    pub data: PathBuf,
    #[command(flatten)]
    pub options: Options,
    #[command(flatten)]
    pub roles: Roles,
}

impl Job {
    /// Opens the adapter, and reads the data.
    pub fn open(&self, global: &Global, options: GpuOptions) -> Result<(Gpu, Dataset)> {
        self.options.check()?;
        let gpu = global.gpu_with(GpuOptions { precision: self.options.precision, ..options })?;
        let data = load(&Source::path(&self.data), &self.roles.read_options(&self.options, &gpu, global.quiet))?;
        log::info!("{}", describe(&data));
        Ok((gpu, data))
    }
}

#[derive(clap::Args, serde::Serialize)]
#[command(next_help_heading = "Data")]
pub(super) struct Roles {
    /// The column to predict; rows where it is blank are unlabeled
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// The column of texts to learn from, in place of all other columns
    #[arg(long, value_name = "COLUMN")]
    text: Option<String>,
    /// Labels in a file of their own: IDX, .npy, or a table with the columns id and label
    #[arg(long, value_name = "FILE")]
    labels: Vec<PathBuf>,
    /// More examples, without labels
    #[arg(long, value_name = "PATH")]
    unlabeled: Vec<PathBuf>,
    /// The column that names the rows
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// Columns to leave out
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    ignore: Vec<String>,
    /// A column such as the patient or the lot; each of its values stays on one side of every split
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    sheet: Option<String>,
    /// regression or classification [default: regression for a numeric target with more than two values]
    #[arg(long, hide_short_help = true)]
    task: Option<Task>,
    /// Hide all other labels, to see what a few can do
    #[arg(long, value_name = "N|P%")]
    keep_labels: Option<KeepLabels>,
    /// The size that images are stretched to [default: their usual size, reduced to suit the adapter]
    #[arg(long, value_name = "N|WxH", help_heading = "Images", hide_short_help = true)]
    image_size: Option<Resolution>,
}

impl Roles {
    fn read_options(&self, options: &Options, gpu: &Gpu, quiet: bool) -> ReadOptions {
        let bar = OnceLock::new();
        let progress = Progress::new(move |done, total| {
            bar.get_or_init(|| Bar::new(quiet)).advance("reading", done, total);
            Ok(())
        });
        ReadOptions {
            target: self.target.clone(),
            text: self.text.clone(),
            labels: sources(&self.labels),
            unlabeled: sources(&self.unlabeled),
            id: self.id.clone(),
            ignore: self.ignore.clone(),
            group: self.group.clone(),
            sheet: self.sheet.clone(),
            task: self.task,
            keep_labels: self.keep_labels,
            seed: options.seed,
            image_size: self.image_size,
            largest_side: Some(options.largest_side(gpu)),
            progress: Some(progress),
        }
    }
}

pub(super) fn describe(data: &Dataset) -> String {
    let kind = match &data.schema.input {
        Input::Table(columns) => format!("rows of {} columns", columns.len()),
        Input::Images(size) => format!("images of {size}"),
        Input::Text { .. } => "texts".into(),
    };
    format!("{} labeled and {} unlabeled {kind}", data.labeled().len(), data.unlabeled().len())
}
