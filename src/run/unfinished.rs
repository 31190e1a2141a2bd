//! A run on files that is under way: starting it or opening it again, and finishing it.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::time::Instant;

use serde_json::json;

use super::folder::{CHECKPOINT, RunFolder};
use super::{Invocation, Reading, Run, TrainSettings};
use crate::data::{Dataset, Progress, Purpose};
use crate::model::FILE_NAME;
use crate::notices::{command, command_with, note, warning};
use crate::ordering::OrderBy;
use crate::recipes::{Options, share_between_targets};
use crate::train::{Checkpoints, Ranks};
use crate::{Error, Result};

pub(crate) struct UnfinishedRun<'a> {
    invocation: Invocation,
    pub settings: TrainSettings,
    ranks: &'a Ranks,
    /// Of several ranks, only the leader has the folder and its checkpoints.
    folder: Option<RunFolder<'a>>,
    checkpoints: Checkpoints,
    /// Whether the checkpoint is worth keeping even if it holds no work yet.
    keeps_empty_checkpoint: bool,
}

impl<'a> UnfinishedRun<'a> {
    /// `largest_side` is the limit on an image's side for the device that the run starts on.
    pub fn start(
        path: &'a Path,
        overwrite: bool,
        settings: TrainSettings,
        largest_side: usize,
        ranks: &'a Ranks,
    ) -> Result<Self> {
        let invocation = Invocation::new(&settings, largest_side, ranks.share().ranks);
        let folder = ranks.is_leader().then(|| RunFolder::lock(path, overwrite)).transpose()?;
        let checkpoints = folder.as_ref().map(|it| Checkpoints::new(&it.checkpoint()).started_by(json!(invocation)));
        let checkpoints = checkpoints.unwrap_or_default();
        let run = Self { invocation, settings, ranks, folder, checkpoints, keeps_empty_checkpoint: false };
        // Another run's checkpoint is replaced only once this run's data has been read.
        if !path.join(CHECKPOINT).exists() {
            run.checkpoints.save()?;
        }
        Ok(run)
    }

    /// `None` if the run in this folder is finished.
    pub fn resume(path: &'a Path, ranks: &'a Ranks) -> Result<Option<Self>> {
        let checkpoint = path.join(CHECKPOINT);
        if ranks.is_leader() && !checkpoint.exists() && !path.join(FILE_NAME).exists() {
            let remedy = format!("give the folder of an interrupted `{}`", command("train"));
            return Err(Error::input(format!("{} holds no checkpoint; {remedy}", path.display())));
        }
        let folder = ranks.is_leader().then(|| RunFolder::lock(path, true)).transpose()?;
        let checkpoints =
            (ranks.is_leader() && checkpoint.exists()).then(|| Checkpoints::open(&checkpoint)).transpose()?;
        // It is wrapped in an array, because JSON cannot tell `Some(null)` from `None`.
        let Some([stored]) = ranks.leaders(checkpoints.as_ref().map(|it| [it.invocation()]))? else { return Ok(None) };
        let invocation = Invocation::from_json(&stored)?;
        note!("resuming", format!("going on with `{invocation}`"));
        let [before, now] = [invocation.ranks.unwrap_or(1), ranks.share().ranks];
        if before != now {
            warning!(
                "other_ranks",
                format!("the run began on {before} ranks; on {now} its model will differ from an uninterrupted run's")
            );
        }
        let settings = invocation.settings()?;
        let checkpoints = checkpoints.unwrap_or_default();
        Ok(Some(Self { invocation, settings, ranks, folder, checkpoints, keeps_empty_checkpoint: true }))
    }

    /// For each target, the data and the options to train it with.
    pub fn read(&self, progress: Progress) -> Result<Vec<(Dataset, Options)>> {
        let job = &self.settings.job;
        let largest_side = self.invocation.largest_side;
        let folder = &self.invocation.folder_of(job);
        let reading = Reading { folder, largest_side, ..Reading::new(Purpose::Training, progress) };
        let mut targets = job.read(&reading, self.ranks)?;
        let checkpoints = self.checkpoints.clone().every(self.settings.checkpoint_every.map(Into::into));
        targets.iter_mut().for_each(|(_, options)| options.checkpoints = checkpoints.clone());
        share_between_targets(&mut targets)?;
        Ok(targets)
    }

    /// Takes the `outcome` of training, and saves the runs if it succeeded. `started` is when the work began.
    pub fn finish(mut self, outcome: Result<Vec<Run>>, started: Instant) -> Result<Vec<Run>> {
        let Some(folder) = &self.folder else { return outcome };
        if let Err(Error::Interrupted) = outcome {
            self.keeps_empty_checkpoint = true;
            let resume = command_with("resume", &folder.path.display().to_string(), &[]);
            warning!("checkpoint_saved", "saved a checkpoint", format!("go on with `{resume}`"));
        }
        let mut runs = outcome?;
        let paths = Vec::from_iter(self.settings.job.files().map(PathBuf::as_path).chain([folder.path]));
        for run in &mut runs {
            run.config.warnings.iter_mut().for_each(|warning| *warning = without_folders(warning.clone(), &paths));
            run.config.data = Some(self.settings.job.data.to_string_lossy().into());
            run.config.invocation = json!(self.invocation);
            run.config.result.seconds = started.elapsed().as_secs_f64();
        }
        Run::save_in(&mut runs, folder).map(|()| runs)
    }
}

/// Removes the parent folders of any absolute `paths` from a message, because the report shows it and gets passed on.
fn without_folders(message: String, paths: &[&Path]) -> String {
    let folders = paths.iter().filter(|path| path.is_absolute()).filter_map(|path| path.parent());
    let mut folders = Vec::from_iter(folders.map(|folder| format!("{}{MAIN_SEPARATOR}", folder.display())));
    folders.order_by_key(|folder| std::cmp::Reverse(folder.len()));
    folders.iter().fold(message, |message, folder| message.replace(folder, ""))
}

impl Drop for UnfinishedRun<'_> {
    /// A new run that failed before it did any work leaves nothing behind.
    fn drop(&mut self) {
        if !self.keeps_empty_checkpoint && self.checkpoints.saved_no_work() {
            self.folder.iter().for_each(|folder| drop(folder.remove_checkpoint()));
        }
    }
}
