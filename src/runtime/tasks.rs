//! What a front end asks of a runtime: to read, train, predict, score and report.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use serde_json::{Value, json};

use super::{Demand, Runtime};
use crate::data::{self, Chunk, Dataset, Examples, Purpose, ReadOptions, Reader, Source, holds_image_files};
use crate::gpu::Gpu;
use crate::model::{Evaluation, Model, Predictions, Pretrained};
use crate::notices::{command_with, note, warning};
use crate::recipes::{
    Comparison, Contest, Method, Options, Prospects, Request, Round, Suggestion, Suspect, Trained, audit, compare,
    optimise, suggest, train,
};
use crate::report::{Chunks, PredictedRows, TradeOff, page, section};
use crate::run::{Job, Loss, PretrainedChoice, Reading, Run, UnfinishedRun};
use crate::settings::FINE_TUNE;
use crate::train::{Progress, Ranks};
use crate::{Result, notices};

/// Roughly how many examples a report predicts besides its test data. The count decides which device the report gets.
const REPORT_EXAMPLES: usize = 1000;

impl Runtime {
    /// The largest side of images that suits a job on the device that it will get.
    pub(crate) fn largest_side(&self, job: &Job) -> Result<usize> {
        self.largest_side_for(&Source::path(&job.data), &job.pretrained, &job.options)
    }

    fn largest_side_for(&self, source: &Source, choice: &PretrainedChoice, options: &Options) -> Result<usize> {
        // Drop the notices here, because reading the source gives them later, along with any error.
        let has_images = self.on_its_threads(|| Ok(notices::collect(|| holds_image_files(source)).0))?;
        // A pretrained encoder has the images of an IDX file resized too.
        let demand =
            if has_images || choice.name.is_some() { Demand::of_images(choice.name.is_some()) } else { Demand::CPU };
        self.ask(&demand, |gpu| choice.largest_side(options, gpu))
    }

    /// Reads a run's data, trains from its checkpoint, and saves it. `observer` is made when the reading is over.
    /// `warnings` returns the warnings logged so far, for the report.
    pub(crate) fn finish<O>(
        &self,
        run: UnfinishedRun,
        reading: data::Progress,
        warnings: impl Fn() -> Vec<String>,
        observer: impl FnOnce() -> O,
    ) -> Result<Vec<Run>>
    where
        O: FnMut(Progress) -> Result<()> + Send,
    {
        let started = Instant::now();
        let targets = run.read(reading)?;
        let mut observer = observer();
        let of_reading = warnings();
        let train = |(data, options): &(Dataset, Options)| {
            if let (Some(name), 2..) = (&data.schema.target, targets.len()) {
                note!("target", format!("learning {name:?}"));
            }
            let earlier = warnings().len();
            let mut run = self.train(data, options, &mut observer)?;
            run.config.warnings = of_reading.iter().cloned().chain(warnings().into_iter().skip(earlier)).collect();
            Ok(run)
        };
        run.finish(targets.iter().map(train).collect(), started)
    }

    /// Reads each target of a job's data, with images at a size that suits this device.
    pub(crate) fn read(
        &self,
        job: &Job,
        purpose: Purpose,
        progress: data::Progress,
    ) -> Result<Vec<(Dataset, Options)>> {
        self.read_as(job, Reading::new(purpose, progress))
    }

    /// The same, under circumstances of the caller's choice.
    pub(crate) fn read_as(&self, job: &Job, reading: Reading) -> Result<Vec<(Dataset, Options)>> {
        job.read(&Reading { largest_side: Some(self.largest_side(job)?), ..reading }, &Ranks::default())
    }

    /// Reads data as the command line does: with images at a size that suits this device, and for training with its
    /// checks. `pretrained` is `auto`, a name on the hub or a path. The options come back with that encoder in them.
    pub fn load(
        &self,
        source: &Source,
        reading: &ReadOptions,
        options: &Options,
        pretrained: Option<&Path>,
    ) -> Result<(Dataset, Options)> {
        options.check()?;
        let choice = PretrainedChoice { name: pretrained.map(Into::into) };
        let largest_side =
            Some(reading.largest_side.map_or_else(|| self.largest_side_for(source, &choice, options), Ok)?);
        self.on_its_threads(|| {
            let circumstances =
                Reading { largest_side, ..Reading::new(reading.purpose, data::Progress::new(|_, _| Ok(()))) };
            let reading = ReadOptions { largest_side, ..reading.clone() };
            let (data, opened) = choice.read(source, reading, &circumstances, options.precision, &options.ranks)?;
            Ok((data, Options { pretrained: opened.or(options.pretrained.clone()), ..options.clone() }))
        })
    }

    /// Trains a model as [`train`] does, keeps a record of it, and warns if its score is poor or may mislead. The
    /// `observer` is called on the device's thread. If the device runs out of memory, training starts again from its
    /// checkpoints, in smaller pieces.
    pub fn train(
        &self,
        data: &Dataset,
        options: &Options,
        mut observer: impl FnMut(Progress) -> Result<()> + Send,
    ) -> Result<Run> {
        let started = Instant::now();
        let mut attempt = |gpu: &Gpu| {
            let mut losses = Vec::new();
            let record = &mut |progress: Progress| {
                let Progress { stage, step, loss, .. } = progress;
                losses.extend(loss.map(|loss| Loss { stage: stage.into(), step, loss }));
                observer(progress)
            };
            Ok((train(gpu, data, options, record)?, losses, gpu.info().clone()))
        };
        // One rank cannot start again while the others go on.
        let ranks = options.ranks.share().ranks;
        let demand = &Demand::of_training(data, options);
        let (trained, losses, device) =
            if ranks == 1 { self.run(demand, attempt) } else { self.with_device(demand, &mut attempt) }?;
        warn_of_score(&trained, data, options);
        trained.model.held_rows().into_iter().for_each(|notice| note!("holds_training_rows", notice));
        let mut run = Run::new(trained, losses, data, options, &device);
        run.config.result.seconds = started.elapsed().as_secs_f64();
        if let Some(traffic) = options.ranks.traffic().filter(|traffic| traffic.steps > 0) {
            let share = 100.0 * traffic.communication_seconds / traffic.seconds;
            note!("rank_traffic", format!("averaging the gradients of {ranks} ranks took {share:.1}% of a step"));
            run.config.result.traffic = json!(traffic);
        }
        Ok(run)
    }

    /// Predicts for examples that follow the model's schema.
    pub fn predict(&self, model: &Arc<Model>, examples: &Examples) -> Result<Predictions> {
        self.run_predictor(model, examples.len(), |predictor| predictor.predict(examples))
    }

    /// Predicts a `total` number of examples, which each model reads from its own source of chunks. A model that cannot
    /// run is refused here, before any row is given.
    #[doc(hidden)]
    pub fn predict_rows<'a>(
        &'a self,
        models: &'a [Arc<Model>],
        sources: Vec<Chunks<'a>>,
        total: usize,
    ) -> Result<PredictedRows<'a>> {
        models.iter().try_for_each(|model| self.with_gpu_and_predictor(model, total, |_, _| Ok(())))?;
        let predict = move |target: usize, examples: &Examples| {
            self.run_predictor(&models[target], total, |predictor| {
                predictor.predict_cautiously(examples, &Vec::from_iter(0..examples.len()))
            })
        };
        Ok(PredictedRows::new(models, sources, Box::new(predict)))
    }

    /// The examples that are most worth a label.
    #[doc(hidden)]
    pub fn suggest(
        &self,
        data: &Dataset,
        request: Request,
        mut observer: impl FnMut(Progress) -> Result<()> + Send,
    ) -> Result<Vec<Suggestion>> {
        self.run(&Demand::of_picking(data, request.pretrained, request.model), |gpu| {
            suggest(gpu, data, request, &mut observer)
        })
    }

    /// The examples that are most worth measuring, to reach the goals of a round.
    #[doc(hidden)]
    pub fn optimise(&self, round: Round, mut observer: impl FnMut(Progress) -> Result<()> + Send) -> Result<Prospects> {
        let lead = round.lead();
        let demand = lead.map_or(Demand::CPU, |goal| Demand::of_picking(goal.data, round.pretrained, goal.model));
        self.run(&demand, |gpu| optimise(gpu, round, &mut observer))
    }

    /// The labels of a run's training `data`, from the likeliest to be wrong to the least likely.
    #[doc(hidden)]
    pub fn audit(
        &self,
        run: &Run,
        data: &Dataset,
        mut observer: impl FnMut(Progress) -> Result<()> + Send,
    ) -> Result<Vec<Suspect>> {
        if run.model().has_tuned_encoder() {
            warning!(
                "tuned_on_labels",
                "the encoder was fine-tuned on these labels, so it may hide wrong ones",
                format!("audit a run without {FINE_TUNE}")
            );
        }
        let options = Options { pretrained: Pretrained::of(run.model()).map(Arc::new), ..run.options() };
        self.run(&Demand::of_picking(data, None, Some(run.model())), |gpu| audit(gpu, data, &options, &mut observer))
    }

    /// Scores methods and label counts on the same splits. All run on one device, so that their times can be compared.
    pub(crate) fn compare(
        &self,
        data: &Dataset,
        contest: &Contest,
        options: &Options,
        mut observer: impl FnMut(Progress) -> Result<()> + Send,
    ) -> Result<Comparison> {
        // By default, one of the methods is a network.
        let methods =
            if contest.methods.is_empty() { &[Method::Auto, Method::Supervised][..] } else { &contest.methods };
        let demand = |&method: &Method| {
            Demand::of_method(method, data, options.pretrained.as_deref(), options.from.as_deref()).0
        };
        self.run(&Demand(methods.iter().flat_map(demand).collect()), |gpu| {
            compare(gpu, data, contest, options, &mut observer)
        })
    }

    /// Scores a model on the labeled examples of a reader, with intervals that should hold a share `level` of the
    /// truths. It warns if the model was trained on some of them.
    pub fn evaluate(&self, model: &Arc<Model>, reader: Reader, level: f64) -> Result<Evaluation> {
        let evaluation = self.with_gpu_and_predictor(model, reader.examples(), |gpu, predictor| {
            let mut evaluator = predictor.evaluator(level);
            for chunk in reader {
                if let Chunk { examples, labels: Some(labels), censored, .. } = chunk? {
                    gpu.in_smaller_pieces_if_need_be(|| evaluator.add_censored(&examples, &labels, &censored))?;
                }
            }
            evaluator.finish()
        })?;
        if let Evaluation { n, n_seen: seen @ 1.., .. } = evaluation {
            let finding = format!("{seen} of these {n} examples, labels included, are the same as ones trained on");
            warning!("test_examples_seen", format!("{finding}, which flatters the scores"));
        }
        evaluation.batch_shift.iter().for_each(|warning| warning!("batch_shift", warning));
        // A few ordinary examples get a caution too.
        if let Evaluation { n, n_cautions: count @ 3.., .. } = evaluation
            && 10 * count > n
        {
            warning!(
                "unfamiliar_examples",
                format!("{count} of these {n} examples are unlike those of training"),
                format!("`{}` says why", command_with("predict", "", &[("cautions", "")]))
            );
        }
        Ok(evaluation)
    }

    /// A run's report, as one HTML page. It scores the model on `test`, or else on the labels that the run held out.
    /// Without the training `data`, it leaves out the parts that show examples.
    pub fn report(&self, run: &Run, data: Option<&Dataset>, test: Option<Reader>) -> Result<String> {
        Ok(self.report_on(vec![(run, data, test)])?.0)
    }

    /// One page for the runs of one or more targets, and for each the figures behind its columns and its forecast.
    #[doc(hidden)]
    pub fn report_on(&self, targets: Vec<(&Run, Option<&Dataset>, Option<Reader>)>) -> Result<(String, Vec<Value>)> {
        let has_several = targets.len() > 1;
        let mut sections = Vec::new();
        let mut trade_off = TradeOff::default();
        for (run, data, test) in targets {
            let examples = REPORT_EXAMPLES + test.as_ref().map_or(0, Reader::examples);
            let own =
                self.with_gpu_and_predictor(run.model(), examples, |gpu, it| section(gpu, run, &it, data, test))?;
            sections.push(own);
            if let Some(data) = data.filter(|_| has_several) {
                trade_off.add(data, |examples| self.predict(run.model(), examples))?;
            }
        }
        Ok((page(&sections, &trade_off)?, sections.into_iter().map(|section| section.facts).collect()))
    }
}

fn warn_of_score(trained: &Trained, data: &Dataset, options: &Options) {
    let Some(held_out) = &trained.held_out else { return };
    let were_chosen = data.origin.suggested || options.from.is_some();
    // The newest labels were chosen because the model found them hard, so it may well do no better than a constant
    // there.
    let are_all_chosen = data.origin.suggested && trained.scores_only_new_labels;
    if !held_out.beats_baseline() && !are_all_chosen {
        let name = data.schema.target.as_ref().filter(|_| options.has_other_targets());
        let model = name.map_or("the model".into(), |name| format!("the model of {name:?}"));
        warning!(
            "no_better_than_constant",
            format!("{model} does no better than a constant on held-out labels"),
            "label more examples, or check the labels"
        );
    }
    if were_chosen {
        note!(
            "cautious_score",
            "chosen labels are harder than a random sample, so where labels were chosen, the held-out score is cautious"
        );
    }
}
