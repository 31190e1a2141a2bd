//! A job: which files to learn from, what is in them, and how to learn. The command line parses one from its flags.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use walkdir::WalkDir;

use crate::data::{
    Dataset, KeepLabels, Listing, NameIndex, Progress, Purpose, ReadOptions, Resolution, Schema, Source, Space, Task,
    check_before_training, for_each_target, load, load_for_space, load_listing,
};
use crate::gpu::Gpu;
use crate::migrations::{fill_in, require_same_rows};
use crate::model::{AUTO_IMAGE_PATCH, AUTO_IMAGE_SIDE, Model, Pretrained};
use crate::notices::{note, warning};
use crate::recipes::Options;
use crate::settings::IGNORE;
use crate::train::Ranks;
use crate::{Error, Result};

/// The largest side of images for a pretrained encoder, on a device with an ample budget and on one without. On the
/// latter, the usual 224 px would take three times as long.
const AMPLE_SIDE: usize = 1024;
const MODEST_SIDE: usize = 128;
/// A transformer loses more on small images than a ResNet does. This side keeps two thirds of what 224 px would gain.
const MODEST_TRANSFORMER_SIDE: usize = 168;

#[derive(Clone, Serialize, Deserialize, clap::Args)]
#[serde(deny_unknown_fields)]
pub(crate) struct Job {
    /// A table (.csv, .tsv, .jsonl, each also .gz; .xlsx; .parquet; .npy; - for standard input), a folder of images or .txt files
    /// with a folder for each class, or an IDX file of images
    pub data: PathBuf,
    /// Start from this run's model, with its columns and roles; where its weights are taken over, only new labels are held out
    #[arg(long = "from", value_name = "RUN")]
    pub earlier: Option<PathBuf>,
    #[command(flatten)]
    pub options: Options,
    #[command(flatten)]
    pub pretrained: PretrainedChoice,
    #[command(flatten)]
    pub roles: Roles,
    /// Hide all other labels, to see what a few can do
    #[arg(long, value_name = "N|P%", help_heading = "Data")]
    pub keep_labels: Option<KeepLabels>,
}

/// The circumstances in which a job's data is read.
pub(crate) struct Reading<'a> {
    /// Where relative paths start.
    pub folder: &'a Path,
    pub largest_side: Option<usize>,
    pub purpose: Purpose,
    pub progress: Progress,
    /// The space that new rows are wanted in.
    pub space: Option<&'a Space>,
}

impl Reading<'_> {
    /// From the current folder.
    pub fn new(purpose: Purpose, progress: Progress) -> Self {
        Self { folder: Path::new(""), largest_side: None, purpose, progress, space: None }
    }
}

impl Job {
    /// For each target, its data, and the options with the earlier model and the pretrained encoder opened.
    pub fn read(&self, reading: &Reading, ranks: &Ranks) -> Result<Vec<(Dataset, Options)>> {
        let earlier = self.earlier.as_ref().map(|run| Model::load_all(&reading.folder.join(run))).transpose()?;
        let earlier = Vec::from_iter(earlier.into_iter().flatten().map(Arc::new));
        let mut options = self.read_options(reading);
        if earlier.len() > 1 {
            options.target.get_or_insert_with(|| Vec::from_iter(earlier.iter().map(|it| it.target())).join(","));
        }
        let source = &Source::path_from(reading.folder, &self.data);
        let targets = for_each_target(source, &options)?;
        let has_several = targets.len() > 1;
        let read = |mut options: ReadOptions| {
            let name = options.target.clone().unwrap_or_default();
            if has_several {
                note!("target", format!("target {name:?}:"));
            }
            let is_own = |model: &&Arc<Model>| NameIndex::new(&[model.target().to_owned()]).find(&name).is_some();
            let from = if has_several || earlier.len() > 1 { earlier.iter().find(is_own) } else { earlier.first() };
            if from.is_none() && !earlier.is_empty() {
                warning!(
                    "fresh_target",
                    format!("the earlier run has no model of {name:?}, so that target starts afresh")
                );
            }
            options.like = from.map(|model| model.schema().clone());
            require_same_rows(self.roles.labels.iter().map(|file| reading.folder.join(file)), source, &options)?;
            let (data, pretrained) = self.pretrained.read(source, options, reading, ranks)?;
            Ok((data, Options { from: from.cloned(), pretrained, ranks: ranks.clone(), ..self.options.clone() }))
        };
        targets.into_iter().map(read).collect()
    }

    /// The data of one of its targets, as the model with this `schema` reads it.
    pub(super) fn load_like(&self, reading: &Reading, schema: &Schema) -> Result<Dataset> {
        let source = &Source::path_from(reading.folder, &self.data);
        let mut all = for_each_target(source, &self.read_options(reading))?;
        let own = all.iter().position(|options| options.target == schema.target).unwrap_or(0);
        load(source, &ReadOptions { like: Some(schema.clone()), ..all.swap_remove(own) })
    }

    fn read_options(&self, reading: &Reading) -> ReadOptions {
        let &Reading { folder, largest_side, purpose, ref progress, .. } = reading;
        let roles = self.roles.read_options(folder, progress.clone());
        ReadOptions { keep_labels: self.keep_labels, seed: self.options.seed, largest_side, purpose, ..roles }
    }

    /// Its data, for a person to label. It has one target, and opens no pretrained encoder.
    /// The `page_file` holds the labels that the page has saved so far, if it is there.
    pub fn listing(&self, page_file: &Path, progress: Progress) -> Result<Listing> {
        let source = &Source::path(&self.data);
        let like = self.earlier.as_deref().map(Model::load).transpose()?.map(|model| model.schema().clone());
        let options =
            ReadOptions { image_size: None, ..self.read_options(&Reading::new(Purpose::Suggesting, progress)) };
        match <[_; 1]>::try_from(for_each_target(source, &options)?) {
            Ok([options]) => {
                let options = &ReadOptions { like, ..options };
                require_same_rows(self.roles.labels.iter().map(PathBuf::as_path).chain([page_file]), source, options)?;
                load_listing(source, options, page_file.exists().then(|| Source::path(page_file)))
            }
            Err(_) => Err(Error::input(format!("label takes one target at a time; name one, and {IGNORE} the others"))),
        }
    }

    /// Whether some of the data's own labels are not read.
    fn hides_labels(&self) -> bool {
        self.keep_labels.is_some() || !self.roles.corrections.is_empty()
    }

    /// The same job with all its labels in one `file`.
    pub fn with_labels_from(&self, file: PathBuf, task: Option<Task>) -> Self {
        let (labels, corrections) = (vec![file], Vec::new());
        let mut roles = Roles { labels, corrections, label_columns: None, task, ..self.roles.clone() };
        if self.hides_labels() {
            roles.ignore.extend(roles.target.take());
            roles.folder_classes = Some("none".into());
        }
        Self { roles, keep_labels: None, ..self.clone() }
    }

    /// All that decides the features of its examples, besides the examples themselves.
    pub fn describe_features(&self) -> String {
        let weights = self
            .pretrained
            .name
            .iter()
            .chain(&self.earlier)
            .flat_map(|path| WalkDir::new(path).max_depth(1).sort_by_file_name());
        let changed =
            Vec::from_iter(weights.filter_map(|entry| std::fs::metadata(entry.ok()?.path()).ok()?.modified().ok()));
        let Options { seed, no_flip, .. } = self.options;
        format!("{:?}", (&self.pretrained.name, &self.earlier, changed, self.roles.image_size, seed, no_flip))
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.roles
            .labels
            .iter()
            .chain(&self.roles.corrections)
            .chain(&self.roles.unlabeled)
            .chain([&self.data])
            .chain(&self.earlier)
            .chain(&self.pretrained.name)
    }
}

#[derive(Clone, Serialize, Deserialize, clap::Args)]
#[serde(transparent)]
pub(crate) struct PretrainedChoice {
    /// For images or texts: an encoder to build on. auto, or a name like facebook/dinov2-small, is downloaded; a folder is not
    #[arg(id = "pretrained", long = "pretrained", value_name = "auto|NAME|PATH")]
    pub name: Option<PathBuf>,
}

impl PretrainedChoice {
    pub fn largest_side(&self, options: &Options, gpu: &Gpu) -> usize {
        match self.name {
            None => options.largest_side(gpu),
            Some(_) if gpu.budget().is_ample => AMPLE_SIDE,
            Some(_) => MODEST_SIDE,
        }
    }

    /// The data, with any images at the size that suits this encoder, and the encoder.
    pub fn read(
        &self,
        source: &Source,
        options: ReadOptions,
        &Reading { folder, largest_side, purpose, space, .. }: &Reading,
        ranks: &Ranks,
    ) -> Result<(Dataset, Option<Arc<Pretrained>>)> {
        // What `auto` means depends on the data, so it is opened after the data is read.
        let named = self.open_named(folder, ranks)?;
        let usual_image_size = self.image_size(named.as_ref(), largest_side.unwrap_or(AMPLE_SIDE));
        let options = &ReadOptions { usual_image_size, ..options };
        let data = space.map_or_else(|| load(source, options), |space| load_for_space(source, options, space))?;
        let usual = || ranks.in_turns(|| Pretrained::usual_for(&data.examples, !options.basic_reading));
        let pretrained = if self.is_auto() { Some(usual()?) } else { named };
        if purpose == Purpose::Training {
            note!("data_read", describe(&data));
            check_before_training(&data)?;
        }
        Ok((data, pretrained.map(Arc::new)))
    }

    pub fn is_auto(&self) -> bool {
        self.name.as_ref().is_some_and(|name| name.as_os_str().eq_ignore_ascii_case("auto"))
    }

    /// `None` also for `auto`. The ranks take turns, so that only the first downloads it.
    pub fn open_named(&self, folder: &Path, ranks: &Ranks) -> Result<Option<Pretrained>> {
        let Some(name) = self.name.as_ref().filter(|_| !self.is_auto()) else { return Ok(None) };
        let file = folder.join(name);
        ranks.in_turns(|| Pretrained::open(if file.exists() { &file } else { name })).map(Some)
    }

    /// The size of images for the `named` encoder, or for that of `auto`.
    pub fn image_size(&self, named: Option<&Pretrained>, largest_side: usize) -> Option<Resolution> {
        let for_transformer = largest_side.max(MODEST_TRANSFORMER_SIDE);
        let side = AUTO_IMAGE_SIDE.min(for_transformer) / AUTO_IMAGE_PATCH * AUTO_IMAGE_PATCH;
        let of_named = named
            .filter(|it| !it.reads_texts())
            .map(|it| it.image_size(if it.is_transformer() { for_transformer } else { largest_side }));
        of_named.or(self.is_auto().then_some(Resolution { width: side, height: side }))
    }
}

#[derive(Clone, Default, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Data")]
pub(crate) struct Roles {
    /// The column to predict, or several like A,B; rows where it is blank are unlabeled
    #[arg(long, value_name = "COLUMN")]
    pub target: Option<String>,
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
    pub ignore: Vec<String>,
    /// A column such as the patient or the lot; each of its values stays on one side of every split [default: found from the data; none turns that off]
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
    /// The column that orders the rows in time [default: found from the data; none turns that off]
    #[arg(long, value_name = "COLUMN")]
    order: Option<String>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    sheet: Option<String>,
    /// The table has no header; its columns are named 0, 1, ...
    #[arg(long, hide_short_help = true)]
    no_header: bool,
    /// More marks for a missing cell, such as -9999; the model remembers them
    #[arg(long, value_name = "A,B", value_delimiter = ',', allow_hyphen_values = true, hide_short_help = true)]
    missing: Vec<String>,
    /// Take every label as it is written: NA, ? and -1 do not mean "no label", and >50 is 50
    #[arg(long, hide_short_help = true)]
    labels_as_written: bool,
    /// Do without the repairs for subtotals, rows under the header, durations, formulas, and Turkish and Arabic spellings
    #[arg(long, hide_short_help = true)]
    basic_reading: bool,
    /// Columns that hold categories, even if they look like numbers
    #[arg(long, value_name = "A,B", value_delimiter = ',', hide_short_help = true)]
    categories: Vec<String>,
    /// The columns of ids and of labels in --labels; 0,1 if it has no header
    #[arg(long, value_name = "ID,LABEL", value_parser = label_columns, hide_short_help = true)]
    pub label_columns: Option<[String; 2]>,
    /// The sub-folders whose names are classes [default: all, unless --labels has other classes]
    #[arg(long, value_name = "A,B|all|none", hide_short_help = true)]
    pub folder_classes: Option<String>,
    /// The file of `scant audit` with its labels corrected; they replace any others, and a blank one removes the label
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    corrections: Vec<PathBuf>,
    /// regression or classification [default: regression for numbers, unless they are two, or codes whose order means nothing]
    #[arg(long, hide_short_help = true)]
    pub task: Option<Task>,
    /// The size that images are stretched to [default: their usual size or that of --pretrained, reduced to suit the device]
    #[arg(long, value_name = "N|WxH", help_heading = "Images", hide_short_help = true)]
    image_size: Option<Resolution>,
}

impl Roles {
    /// The same, with each setting that was left unset taken from `defaults`.
    pub(super) fn with_defaults(self, defaults: &Map<String, Value>) -> Result<Self> {
        // JSON cannot hold a path that is not Unicode, so the paths go around it.
        let Self { labels, unlabeled, corrections, .. } = self.clone();
        let pathless = Self { labels: Vec::new(), unlabeled: Vec::new(), corrections: Vec::new(), ..self };
        Ok(Self { labels, unlabeled, corrections, ..fill_in(&pathless, defaults)? })
    }

    pub fn read_options(&self, folder: &Path, progress: Progress) -> ReadOptions {
        let sources = |paths: &[PathBuf]| paths.iter().map(|path| Source::path_from(folder, path)).collect();
        ReadOptions {
            target: self.target.clone(),
            text: self.text.clone(),
            labels: sources(&self.labels),
            unlabeled: sources(&self.unlabeled),
            id: self.id.clone(),
            ignore: self.ignore.clone(),
            group: self.group.clone(),
            order: self.order.clone(),
            labels_as_written: self.labels_as_written,
            basic_reading: self.basic_reading,
            folder_classes: self.folder_classes.as_ref().map(|list| list.split(',').map(Into::into).collect()),
            sheet: self.sheet.clone(),
            no_header: self.no_header,
            missing: self.missing.clone(),
            categories: self.categories.clone(),
            label_columns: self.label_columns.clone(),
            corrections: sources(&self.corrections),
            task: self.task,
            image_size: self.image_size,
            progress: Some(progress),
            ..Default::default()
        }
    }
}

/// Parses the value of `--label-columns`.
pub(crate) fn label_columns(text: &str) -> Result<[String; 2], &'static str> {
    let names = <[String; 2]>::try_from(Vec::from_iter(text.split(',').map(|name| name.trim().to_owned())));
    names.ok().filter(|[id, label]| id != label).ok_or("expected two different columns, like file,class")
}

pub(crate) fn describe(data: &Dataset) -> String {
    format!("{} labeled and {} unlabeled {}", data.labeled().len(), data.unlabeled().len(), data.schema.input)
}
