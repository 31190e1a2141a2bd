//! What a front end asks of a runtime: to read, train, predict, score and report.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use serde_json::json;

use super::Runtime;
use crate::Result;
use crate::data::{self, Chunk, Dataset, Examples, Purpose, Reader};
use crate::model::{Evaluation, Model, Predictions};
use crate::recipes::{Options, train};
use crate::report::page;
use crate::run::{Job, Loss, Reading, Run, UnfinishedRun};
use crate::train::{Progress, Ranks};

impl Runtime {
    /// The largest side of images that suits a job on this device.
    pub(crate) fn largest_side(&self, job: &Job) -> Result<usize> {
        self.with_gpu(|gpu| Ok(job.largest_side(gpu)))
    }

    /// Reads a run's data, trains from its checkpoint, and saves it. `observer` is made when the reading is over.
    pub(crate) fn finish<O>(
        &self,
        run: UnfinishedRun,
        reading: data::Progress,
        observer: impl FnOnce() -> O,
    ) -> Result<Run>
    where
        O: FnMut(Progress) -> Result<()> + Send,
    {
        let started = Instant::now();
        let (data, options) = run.read(reading)?;
        run.finish(self.train(&data, &options, observer()), started)
    }

    /// Reads a job's data, with images at a size that suits this device.
    pub(crate) fn read(&self, job: &Job, purpose: Purpose, progress: data::Progress) -> Result<(Dataset, Options)> {
        let largest_side = Some(self.largest_side(job)?);
        job.read(Reading { folder: Path::new(""), largest_side, purpose, progress }, &Ranks::default())
    }

    /// Trains a model as [`train`] does, keeps a record of it, and warns if its score is poor or may mislead. The
    /// `observer` is called on the device's thread.
    pub fn train(
        &self,
        data: &Dataset,
        options: &Options,
        mut observer: impl FnMut(Progress) -> Result<()> + Send,
    ) -> Result<Run> {
        let (started, mut losses) = (Instant::now(), Vec::new());
        let record = &mut |progress: Progress| {
            losses.extend(progress.loss.map(|loss| Loss { stage: progress.stage.into(), step: progress.step, loss }));
            observer(progress)
        };
        let trained = self.with_gpu(|gpu| train(gpu, data, options, record))?;
        if trained.held_out.as_ref().is_some_and(|held_out| !held_out.beats_baseline()) {
            log::warn!(
                "the model does no better than a constant on held-out labels; label more examples, or check the labels"
            );
        }
        if trained.held_out.is_some() && (data.origin.suggested || options.from.is_some()) {
            log::info!("where labels were chosen, the held-out score is not that of a random sample");
        }
        let mut run = Run::new(trained, losses, data, options, self.device());
        run.config["result"]["seconds"] = started.elapsed().as_secs_f64().into();
        if let Some(traffic) = options.ranks.traffic().filter(|traffic| traffic.steps > 0) {
            let share = 100.0 * traffic.communication_seconds / traffic.seconds;
            log::info!("averaging the gradients of {} ranks took {share:.1}% of a step", options.ranks.share().ranks);
            run.config["result"]["traffic"] = json!(traffic);
        }
        Ok(run)
    }

    /// Predicts for examples that follow the model's schema.
    pub fn predict(&self, model: &Arc<Model>, examples: &Examples) -> Result<Predictions> {
        self.with_predictor(model, |predictor| predictor.predict(examples))
    }

    /// Scores a model on the labeled examples of a reader, with intervals that should hold a share `level` of the truths.
    /// It warns if the model was trained on some of them.
    pub fn evaluate(&self, model: &Arc<Model>, reader: Reader, level: f64) -> Result<Evaluation> {
        let evaluation = self.with_predictor(model, |predictor| {
            let mut evaluator = predictor.evaluator(level);
            for chunk in reader {
                if let Chunk { examples, labels: Some(labels), .. } = chunk? {
                    evaluator.add(&examples, &labels)?;
                }
            }
            evaluator.finish()
        })?;
        if let Evaluation { n, n_seen: seen @ 1.., .. } = evaluation {
            log::warn!(
                "{seen} of these {n} examples, labels included, are the same as ones trained on, which flatters the scores"
            );
        }
        Ok(evaluation)
    }

    /// A run's report, as one HTML page. It scores the model on `test`, or else on the labels that the run held out.
    /// Without the training `data`, it leaves out the parts that show examples.
    pub fn report(&self, run: &Run, data: Option<&Dataset>, test: Option<Reader>) -> Result<String> {
        self.with_predictor(run.model(), |predictor| page(run, &predictor, data, test))
    }
}
