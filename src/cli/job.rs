//! The arguments of every command that trains: the data, what is in it, and how to learn from it.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::console::Bar;
use super::pretrained::PretrainedFlag;
use super::{Global, sources};
use crate::Result;
use crate::data::{Dataset, KeepLabels, Progress, ReadOptions, Resolution, Source, Task, load};
use crate::gpu::{Gpu, GpuOptions};
use crate::model::Model;
use crate::recipes::Options;

#[derive(clap::Args)]
pub(super) struct Job {
    /// A table (.csv, .tsv, .jsonl, each also .gz; .xlsx; .npy; - for standard input), a folder of images or .txt files
    /// with a folder for each class, or an IDX file of images
    pub data: PathBuf,
    /// Start from this run's model, with its columns and roles; only labels that are new to it are held out
    #[arg(long = "from", value_name = "RUN")]
    earlier: Option<PathBuf>,
    #[command(flatten)]
    pub options: Options,
    #[command(flatten)]
    pretrained: PretrainedFlag,
    #[command(flatten)]
    roles: Roles,
    /// Hide all other labels, to see what a few can do
    #[arg(long, value_name = "N|P%", help_heading = "Data")]
    keep_labels: Option<KeepLabels>,
}

impl Job {
    pub fn gpu(&self, global: &Global, options: GpuOptions) -> Result<Gpu> {
        self.options.check()?;
        global.gpu_with(GpuOptions { precision: self.options.precision, ..options })
    }

    pub fn largest_side(&self, gpu: &Gpu) -> usize {
        self.pretrained.largest_side(&self.options, gpu)
    }

    /// The data, and the options with the model to start from.
    pub fn read(&self, largest_side: Option<usize>, global: &Global) -> Result<(Dataset, Options)> {
        let from = self.earlier.as_deref().map(Model::load).transpose()?.map(Arc::new);
        let like = from.as_ref().map(|model| model.schema().clone());
        let mut reading = ReadOptions { largest_side, like, ..self.read_options(global) };
        let pretrained = self.pretrained.open(&mut reading, global)?.map(Arc::new);
        let data = load(&Source::path(&self.data), &reading)?;
        log::info!("{}", describe(&data));
        Ok((data, Options { from, pretrained, ranks: global.ranks.clone(), ..self.options.clone() }))
    }

    pub fn read_options(&self, global: &Global) -> ReadOptions {
        ReadOptions { keep_labels: self.keep_labels, seed: self.options.seed, ..self.roles.read_options(global) }
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.roles.files().chain([&self.data]).chain(&self.earlier).chain(&self.pretrained.pretrained)
    }
}

#[derive(clap::Args)]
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
    pub labels: Vec<PathBuf>,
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
    /// The size that images are stretched to [default: their usual size or that of --pretrained, reduced to suit the device]
    #[arg(long, value_name = "N|WxH", help_heading = "Images", hide_short_help = true)]
    image_size: Option<Resolution>,
}

impl Roles {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.labels.iter().chain(&self.unlabeled)
    }

    pub fn read_options(&self, global: &Global) -> ReadOptions {
        let (bar, quiet) = (OnceLock::new(), global.quiet);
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
            image_size: self.image_size,
            progress: Some(progress),
            ..Default::default()
        }
    }
}

pub(super) fn describe(data: &Dataset) -> String {
    format!("{} labeled and {} unlabeled {}", data.labeled().len(), data.unlabeled().len(), data.schema.input)
}
