//! The page's one action that trains a run as `train` does, and writes its report and its predictions.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::session::{PREDICTIONS, Session, State, Step, Training};
use crate::data::{self, Chunk, Dataset, SLOW_CHUNK_LEN, delimited, escape_cell};
use crate::files::write_bytes;
use crate::notices::note;
use crate::report::{PredictionColumns, PredictionTable};
use crate::run::{REPORT, Run, TrainSettings, UnfinishedRun};
use crate::runtime::Runtime;
use crate::train::{Progress, Ranks};
use crate::{Error, Result};

/// The run keeps the labels that it was trained on, since the page's own file goes on changing.
const LABELS: &str = "labels.csv";
/// The run keeps its own list of classes too, since the page may have renamed or removed some that the user listed.
const CLASSES: &str = "classes.csv";

impl Session {
    pub fn ask_for_training(&self) -> Result<()> {
        self.update(|state| {
            let first = state.ledger.labels().next().map(|it| it.1);
            if state.ledger.labels().all(|it| Some(it.1) == first) {
                return Err(Error::input("training needs at least two different labels"));
            } else if state.training.step.is_none() {
                state.training = Training { step: Some(Step::new("starting", 0, 0)), ..Training::default() };
            }
            Ok(())
        })
    }

    /// The latest run's report.
    pub fn report(&self) -> Option<Vec<u8>> {
        self.file_of_run(REPORT, |training| training.has_report)
    }

    pub fn predictions(&self) -> Option<Vec<u8>> {
        self.file_of_run(PREDICTIONS, |training| training.has_predictions)
    }

    fn file_of_run(&self, name: &str, is_there: fn(&Training) -> bool) -> Option<Vec<u8>> {
        std::fs::read(Some(self.training()).filter(is_there)?.folder.join(name)).ok()
    }

    fn note_training(&self, stage: &str, done: usize, total: usize) -> Result<()> {
        let mut state = self.state();
        state.training.step = Some(Step::new(stage, done, total));
        if state.is_stopping { Err(Error::Interrupted) } else { Ok(()) }
    }

    pub(super) fn train(self: &Arc<Self>, runtime: &Runtime) -> Result<()> {
        let folder = &new_folder(&self.settings.run)?;
        let session = self.clone();
        let reading = data::Progress::new(move |done, total| session.note_training("reading", done, total));
        let run = self.train_into(folder, runtime, reading.clone()).inspect_err(|_| {
            // Remove the folder of a failed run, unless it holds a checkpoint to resume from.
            let mut names = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
            if names.all(|name| name == LABELS || name == CLASSES || name.to_string_lossy().starts_with('.')) {
                drop(std::fs::remove_dir_all(folder));
            }
        })?;
        note!("run_saved", format!("saved the run in {}", folder.display()));
        self.update(|state| {
            state.training.run = Some(folder.display().to_string());
            state.training.folder = folder.clone();
            state.training.held_out = run.held_out();
            state.store.companion.notes.run = std::path::absolute(folder).ok();
            state.store.companion.save();
        });
        let data = &crate::notices::collect(|| run.training_data(reading)).0?;
        self.note_training("report", 0, 0)?;
        write_bytes(&folder.join(REPORT), runtime.report(&run, Some(data), None)?.as_bytes())?;
        self.state().training.has_report = true;
        write_bytes(&folder.join(PREDICTIONS), &self.predict_all(runtime, &run, data)?)?;
        self.state().training.has_predictions = true;
        Ok(())
    }

    fn train_into(&self, folder: &Path, runtime: &Runtime, reading: data::Progress) -> Result<Run> {
        let (labels, task, classes) = self.update(|state| {
            self.read_changes(state)?;
            state.training.labels = state.ledger.labels().count();
            Ok::<_, Error>((
                state.store.contents(&state.ledger, &self.given())?,
                state.ledger.task,
                self.named_classes(state),
            ))
        })?;
        write_bytes(&folder.join(LABELS), &labels)?;
        let mut job = self.settings.job.with_labels_from(folder.join(LABELS), task);
        job.roles.classes.clear();
        if !classes.is_empty() {
            let rows = [["class", "description"]].into_iter().chain(classes).map(|row| row.map(Value::from).into());
            write_bytes(&folder.join(CLASSES), &delimited(Vec::from_iter(rows), b',', escape_cell)?)?;
            job.roles.classes.push(folder.join(CLASSES));
        }
        let largest_side = runtime.largest_side(&job)?;
        let settings = TrainSettings { checkpoint_every: None, job, device: self.settings.device.clone() };
        let alone = Ranks::default();
        let unfinished = UnfinishedRun::start(folder, false, settings, largest_side, &alone)?;
        let earlier = (self.settings.warnings)().len();
        let observer = || |step: Progress| self.note_training(step.stage, step.step, step.steps);
        let warnings = || (self.settings.warnings)().split_off(earlier);
        Ok(runtime.finish(unfinished, reading, warnings, observer)?.swap_remove(0))
    }

    /// The listed classes that are still there and whose names the encoder has read, each with its description.
    fn named_classes(&self, state: &State) -> Vec<[&str; 2]> {
        let is_named = |position: usize| state.features.as_ref().is_some_and(|features| features.has_name(position));
        let listed = self.settings.classes.iter().enumerate();
        let kept =
            listed.filter(|(position, (name, _))| is_named(*position) && state.ledger.classes.find(name).is_some());
        kept.map(|(_, (name, description))| [name.as_str(), description]).collect()
    }

    /// The table of `predict --cautions`, and a last column with the label that each example had.
    fn predict_all(&self, runtime: &Runtime, run: &Run, data: &Dataset) -> Result<Vec<u8>> {
        let table =
            PredictionTable { columns: PredictionColumns::WITH_CAUTIONS, models: std::slice::from_ref(run.model()) };
        let all = Vec::from_iter(0..data.examples.len());
        let readable = all
            .chunks(SLOW_CHUNK_LEN)
            .map(|chosen| self.note_training("predicting", chosen[0], all.len()).map(|()| Chunk::of(data, chosen)));
        // As in `predict`, a file that cannot be read has a row that says so.
        let chunks = readable.chain([Ok(Chunk::of_unreadable(data))]);
        let labels = all.iter().map(|&example| data.written_label(example)).chain(std::iter::repeat(None));
        let mut rows = vec![Vec::from_iter(table.header().into_iter().chain(["label".into()]).map(Value::from))];
        for (row, label) in runtime.predict_rows(table.models, vec![Box::new(chunks)], all.len())?.zip(labels) {
            rows.push([table.cells(&row?), vec![label.into()]].concat());
        }
        delimited(rows, b',', escape_cell)
    }
}

/// Creates the folder `first`, or else the first of `first-2`, `first-3` and so on that is not there.
fn new_folder(first: &Path) -> Result<PathBuf> {
    let numbered = |number: usize| {
        let mut name = first.file_name().unwrap_or("run".as_ref()).to_owned();
        name.push(format!("-{number}"));
        first.with_file_name(name)
    };
    let folder =
        [first.into()].into_iter().chain((2..).map(numbered)).find(|folder| !folder.exists()).unwrap_or_default();
    std::fs::create_dir_all(&folder).map_err(|cause| Error::write(&folder, cause.kind()))?;
    Ok(folder)
}
