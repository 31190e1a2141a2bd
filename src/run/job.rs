//! A job: which files to learn from, what is in them, and how to learn.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use walkdir::WalkDir;

use crate::data::{
    Dataset, KeepLabels, Listing, NameIndex, Progress, Purpose, ReadOptions, Resolution, Schema, Source, Space, Task,
    check_before_training, for_each_target, load, load_for_space, load_listing,
};
use crate::files::format_named_by;
use crate::gpu::{Gpu, Precision};
use crate::migrations::{fill_in, require_same_rows};
use crate::model::{AUTO_IMAGE_PATCH, AUTO_IMAGE_SIDE, Medium, Model, Pretrained};
use crate::notices::{note, warning};
use crate::recipes::Options;
use crate::settings::IGNORE;
use crate::train::Ranks;
use crate::{Error, Result};

/// The largest side of images for a pretrained encoder, on a device with an ample budget and on a slower device. On the
/// slower device, the usual 224 px would take three times as long.
const AMPLE_SIDE: usize = 1024;
const MODEST_SIDE: usize = 128;
/// A transformer loses more on small images than a ResNet does. This side keeps two thirds of what 224 px would gain.
const MODEST_TRANSFORMER_SIDE: usize = 168;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Job {
    pub data: PathBuf,
    /// The run to start from.
    pub earlier: Option<PathBuf>,
    pub options: Options,
    pub pretrained: PretrainedChoice,
    pub roles: Roles,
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
    /// The [sources of the examples](Job::sources), if they have been read before. A pipe cannot be opened twice.
    pub opened: &'a [Source],
}

impl Reading<'_> {
    /// From the current folder.
    pub fn new(purpose: Purpose, progress: Progress) -> Self {
        Self { folder: Path::new(""), largest_side: None, purpose, progress, space: None, opened: &[] }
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
        let sources = if reading.opened.is_empty() { &self.sources(reading.folder) } else { reading.opened };
        let source = &sources[0];
        options.unlabeled = sources[1..].into();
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
                let finding = format!("the earlier run has no model of {name:?}, so that target starts afresh");
                warning!("fresh_target", finding);
            }
            options.like = from.map(|model| model.schema().clone());
            require_same_rows(self.roles.labels.iter().map(|file| reading.folder.join(file)), source, &options)?;
            let (data, pretrained) = self.pretrained.read(source, options, reading, self.options.precision, ranks)?;
            Ok((data, Options { from: from.cloned(), pretrained, ranks: ranks.clone(), ..self.options.clone() }))
        };
        targets.into_iter().map(read).collect()
    }

    /// The data, and then each source of further unlabeled examples.
    pub fn sources(&self, folder: &Path) -> Vec<Source> {
        [&self.data].into_iter().chain(&self.roles.unlabeled).map(|path| Source::path_from(folder, path)).collect()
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

    /// The job's data, for a person to label. It must have one target, and no pretrained encoder is opened. The
    /// `page_file`, if it exists, holds the labels that the labeling page has saved so far.
    pub fn listing(&self, page_file: &Path, progress: Progress) -> Result<Listing> {
        let source = &Source::path(&self.data);
        let like = self.earlier.as_deref().map(Model::load).transpose()?.map(|model| model.schema().clone());
        let options =
            ReadOptions { image_size: None, ..self.read_options(&Reading::new(Purpose::Suggesting, progress)) };
        let Ok([options]) = <[_; 1]>::try_from(for_each_target(source, &options)?) else {
            return Err(Error::input(format!("label takes one target at a time; name one, and {IGNORE} the others")));
        };
        let options = &ReadOptions { like, ..options };
        require_same_rows(self.roles.labels.iter().map(PathBuf::as_path).chain([page_file]), source, options)?;
        load_listing(source, options, page_file.exists().then(|| Source::path(page_file)))
    }

    /// The same job with all its labels in one `file`.
    pub fn with_labels_from(&self, file: PathBuf, task: Option<Task>) -> Self {
        let mut roles =
            Roles { labels: vec![file], corrections: Vec::new(), label_columns: None, task, ..self.roles.clone() };
        let hides_own_labels = self.keep_labels.is_some() || !self.roles.corrections.is_empty();
        if hides_own_labels {
            roles.ignore.extend(roles.target.take());
            roles.folder_classes = Some("none".into());
        }
        Self { roles, keep_labels: None, ..self.clone() }
    }

    /// All that decides the features of its examples, besides the examples themselves.
    pub fn describe_features(&self) -> String {
        let paths = self.pretrained.name.iter().chain(&self.earlier);
        let weights = paths.flat_map(|path| WalkDir::new(path).max_depth(1).sort_by_file_name());
        let changed =
            Vec::from_iter(weights.filter_map(|entry| std::fs::metadata(entry.ok()?.path()).ok()?.modified().ok()));
        let Options { seed, no_flip, precision, .. } = self.options;
        format!(
            "{:?}",
            (&self.pretrained.name, &self.earlier, changed, self.roles.image_size, seed, no_flip, precision)
        )
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let of_roles = self.roles.labels.iter().chain(&self.roles.corrections).chain(&self.roles.unlabeled);
        of_roles
            .chain(self.roles.class_file(Path::new("")))
            .chain([&self.data])
            .chain(&self.earlier)
            .chain(&self.pretrained.name)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct PretrainedChoice {
    /// `auto`, a name on the hub, or a path.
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
        precision: Option<Precision>,
        ranks: &Ranks,
    ) -> Result<(Dataset, Option<Arc<Pretrained>>)> {
        // What `auto` means depends on the data, so it is opened after the data is read.
        let named = self.open_named(folder, ranks)?;
        let usual_image_size = self.image_size(named.as_ref(), largest_side.unwrap_or(AMPLE_SIDE));
        let options = &ReadOptions { usual_image_size, ..options };
        let data = space.map_or_else(|| load(source, options), |space| load_for_space(source, options, space))?;
        let usual = || ranks.in_turns(|| Pretrained::usual_for(&data, !options.basic_reading));
        let pretrained = if self.is_auto() { Some(usual()?) } else { named };

        let pretrained = pretrained.map(|pretrained| self.in_precision(pretrained, precision));
        if purpose == Purpose::Training {
            note!("data_read", describe(&data));
            check_before_training(&data)?;
        }
        Ok((data, pretrained.map(Arc::new)))
    }

    /// The encoder of this choice, in the `precision` that the user has asked for or else in the usual one.
    pub fn in_precision(&self, pretrained: Pretrained, precision: Option<Precision>) -> Pretrained {
        let is_usually_int8 = self.is_auto() && pretrained.reads_texts();
        if precision.map_or(is_usually_int8, |it| it == Precision::Int8) { pretrained.in_8_bits() } else { pretrained }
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
            .filter(|it| it.medium() == Medium::Images)
            .map(|it| it.image_size(if it.is_transformer() { for_transformer } else { largest_side }));
        of_named.or(self.is_auto().then_some(Resolution { width: side, height: side }))
    }
}

/// The [`ReadOptions`] that a user can choose, with paths in place of sources, so that a run can store them.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Roles {
    pub target: Option<String>,
    pub text: Option<String>,
    pub labels: Vec<PathBuf>,
    pub unlabeled: Vec<PathBuf>,
    pub id: Option<String>,
    pub ignore: Vec<String>,
    pub group: Option<String>,
    pub order: Option<String>,
    pub sheet: Option<String>,
    pub no_header: bool,
    pub missing: Vec<String>,
    pub labels_as_written: bool,
    pub basic_reading: bool,
    pub categories: Vec<String>,
    pub label_columns: Option<[String; 2]>,
    pub folder_classes: Option<String>,
    pub corrections: Vec<PathBuf>,
    pub task: Option<Task>,
    pub image_size: Option<Resolution>,
    pub series: Option<String>,
    /// Names, or the path of one file of them.
    pub classes: Vec<PathBuf>,
}

impl Roles {
    /// The same, with each setting that was left unset taken from `defaults`.
    pub(super) fn with_defaults(self, defaults: &Map<String, Value>) -> Result<Self> {
        // JSON cannot hold a path that is not Unicode, so the paths are taken out first and put back afterwards.
        let Self { labels, unlabeled, corrections, .. } = self.clone();
        let pathless = Self { labels: Vec::new(), unlabeled: Vec::new(), corrections: Vec::new(), ..self };
        Ok(Self { labels, unlabeled, corrections, ..fill_in(&pathless, defaults)? })
    }

    /// The setting `classes` names a file if it has one entry, which exists or has a table's extension.
    pub fn class_file(&self, folder: &Path) -> Option<&PathBuf> {
        let [only] = &self.classes[..] else { return None };
        Some(only).filter(|path| folder.join(path).is_file() || format_named_by(path).is_some())
    }

    pub fn read_options(&self, folder: &Path, progress: Progress) -> ReadOptions {
        let sources = |paths: &[PathBuf]| paths.iter().map(|path| Source::path_from(folder, path)).collect();
        let class_file = self.class_file(folder);
        ReadOptions {
            target: self.target.clone(),
            classes: self
                .classes
                .iter()
                .filter(|_| class_file.is_none())
                .map(|name| name.display().to_string())
                .collect(),
            class_file: class_file.map(|path| Source::path_from(folder, path)),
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
            series: self.series.clone(),
            progress: Some(progress),
            ..Default::default()
        }
    }
}

pub(crate) fn describe(data: &Dataset) -> String {
    let failed = data.origin.failed.len();
    let of_failed = if failed > 0 { format!(", {failed} failed") } else { String::new() };
    let unlabeled = data.unlabeled().len() - failed;
    format!("{} labeled{of_failed} and {unlabeled} unlabeled {}", data.labeled().len(), data.schema.input)
}
