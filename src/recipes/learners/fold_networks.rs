//! One small network for each fold, stopped early: `nn`, `nn-gp`, `dkl`, `ssdkl`, and `supervised` on rows.
//!
//! A fold's network is taken at the step, and with the alpha, at which the *other* folds did best on their held-out
//! labels. That gives four times as many labels to choose by. It also keeps the fold's own labels out of the choice,
//! so its predictions for them make an honest score. The saved model is the mean of all folds' networks.

use rand::seq::SliceRandom;

use super::side_by_side::{SideBySide, Stage, Trainee, most_exact_labels};
use super::{Learner, LearnerInput};
use crate::data::SplitKind;
use crate::metrics::{Temperature, softmax};
use crate::model::{HeadSpec, Outputs};
use crate::nn::{Arrays, Clipping, GpKernel, Rates, member_of, stack};
use crate::recipes::flags::{Flags, flag};
use crate::recipes::method::Regressor;
use crate::recipes::problem::Problem;
use crate::recipes::validate::{Folds, Split, Validated};
use crate::train::{CheckpointEntry, Checkpointable, Observer, Schedule};
use crate::{Key, Result};

/// The paper's network, which ends in two features. A classifier leaves that last layer out.
const WIDTHS: [usize; 4] = [100, 50, 50, 2];
const DEEP_KERNEL: HeadSpec = HeadSpec::Gp(GpKernel::Rbf);
/// Early stopping looks at no more labels than this, as a GP's cost is cubic in them.
const MOST_CHECKED: usize = 512;
const AUTHORS_UNLABELED_ROWS: usize = 1000;
const AUTHORS_CLIPPING: Clipping = Clipping::Elements(5.0);

pub struct FoldNetworks {
    input: LearnerInput,
    /// Each stage starts from the weights of the stage before.
    pub stages: Vec<Stage>,
    /// Whether early stopping looks after every step, and not only after every tenth.
    checks_every_step: bool,
}

/// Where `dkl` and `ssdkl` start. Both start at the same weights, so that the unlabeled examples are the only difference
/// between the two.
#[derive(Clone, Copy, PartialEq)]
pub enum DeepKernelStart {
    /// At the trained `nn-gp`, which itself starts at the trained `nn`.
    Trained,
    /// At random weights, as in the authors' code. `auto` also starts there, to save the time of the earlier stages.
    Random,
}

impl FoldNetworks {
    pub fn for_classes(flags: &Flags, input: LearnerInput, labels: usize) -> Self {
        let class_loss = flag!(flags.head).unwrap_or_default();
        let stages = vec![Stage { class_loss, ..stage(flags, &input, labels, "supervised", HeadSpec::Linear) }];
        Self { input, stages, checks_every_step: false }
    }

    /// As in the paper, `nn-gp` goes on from `nn`. `ssdkl` chooses among the `alphas`.
    pub fn for_numbers(
        flags: &Flags,
        input: LearnerInput,
        labels: usize,
        regressor: Regressor,
        (start, alphas): (DeepKernelStart, Vec<f32>),
    ) -> Self {
        let stage = |name, head| stage(flags, &input, labels, name, head);
        let nn = stage("nn", HeadSpec::Linear);
        let mut nn_gp = stage("nn-gp", DEEP_KERNEL);
        nn_gp.plan.rates.network = 0.0;
        let mut dkl = stage("dkl", DEEP_KERNEL);
        let mut ssdkl = Stage { alphas, ..stage("ssdkl", DEEP_KERNEL) };
        // With one key, the two draw the same weights and see their labels in the same order.
        match start {
            DeepKernelStart::Trained => ssdkl.plan.key = dkl.plan.key,
            DeepKernelStart::Random => dkl.plan.key = ssdkl.plan.key,
        }
        let stages = match (regressor, start) {
            (Regressor::Nn, _) => vec![nn],
            (Regressor::NnGp, _) => vec![nn, nn_gp],
            (Regressor::Dkl, DeepKernelStart::Trained) => vec![nn, nn_gp, dkl],
            (Regressor::Dkl, DeepKernelStart::Random) => vec![dkl],
            (Regressor::Ssdkl, DeepKernelStart::Trained) => vec![nn, nn_gp, ssdkl],
            (Regressor::Ssdkl, DeepKernelStart::Random) => vec![ssdkl],
        };
        Self { input, stages, checks_every_step: false }
    }

    /// Takes the settings of the paper's authors.
    pub fn follow_the_authors(&mut self) {
        self.checks_every_step = true;
        for stage in &mut self.stages {
            stage.plan.schedule = Schedule::Staircase;
            stage.plan.rates.clipping = AUTHORS_CLIPPING;
            stage.unlabeled_rows = AUTHORS_UNLABELED_ROWS;
        }
    }

    /// Trains a network for each alpha and fold from the folds' `weights`, and returns each fold's best weights.
    fn run_stage(
        &self,
        training: &SideBySide,
        stage: &Stage,
        splits: &[Split],
        weights: &[Arrays],
        observer: &mut Observer,
    ) -> Result<Vec<Arrays>> {
        let problem = training.problem;
        let folds = splits.len();
        let trainees =
            Vec::from_iter(stage.alphas.iter().flat_map(|&alpha| splits.iter().map(move |it| (Some(it), alpha))));
        let scored_folds = splits.iter().filter(|split| !split.held_out.is_empty()).count();
        let mut checked = Vec::from_iter(0..problem.labeled.len());
        checked.shuffle(&mut Key(problem.options.seed).named("checked").rng());
        // The covariance matrices of all trainees share one buffer.
        let most_that_fit = most_exact_labels(problem.gpu.budget().max_buffer_len / trainees.len());
        checked.truncate(if stage.head == HeadSpec::Linear { MOST_CHECKED } else { MOST_CHECKED.min(most_that_fit) });

        let checkpoints = &problem.options.checkpoints;
        let entry = &format!("best of {}", stage.plan.stage);
        let mut best = checkpoints.get(entry)?.unwrap_or(BestPerFold(vec![(f64::INFINITY, Arrays::new()); folds]));
        // Every alpha starts at the same weights. Otherwise a lucky start could win, and be taken for a good alpha.
        let needs_start = weights.is_empty() && stage.alphas.len() > 1;
        let drawn = needs_start.then(|| training.first_weights(stage, &trainees[..folds])).transpose()?;
        let mut trainer = training.trainer(stage, &trainees, drawn.as_deref().unwrap_or(weights))?;
        if self.checks_every_step {
            trainer.check_every_step();
        }
        while trainer.advance(observer)? {
            let weights = trainer.download()?;
            let outputs = training.outputs(stage.head, &trainees, &weights, &checked)?;
            let errors = Vec::from_iter(trainees.iter().zip(&outputs).map(|it| held_out_error(training, it, &checked)));
            for (alpha, errors) in errors.chunks(folds).enumerate() {
                for fold in 0..folds {
                    let error =
                        (0..folds).filter(|&it| it != fold || scored_folds <= 1).map(|other| errors[other]).sum();
                    best.offer(fold, error, || member_of(&weights, alpha * folds + fold));
                }
            }
            checkpoints.put(entry, || Ok(best.to_entry()))?;
        }
        Ok(best.0.into_iter().map(|(_, weights)| weights).collect())
    }
}

impl Learner for FoldNetworks {
    fn name(&self) -> &str {
        self.stages.last().map_or("", |stage| &stage.plan.stage)
    }

    fn takes_over_learned_weights(&self) -> bool {
        !matches!(self.input, LearnerInput::Features)
    }

    fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated> {
        let widths = if problem.data.labels.list().are_ordered() { &WIDTHS } else { &WIDTHS[..3] };
        let training = SideBySide::new(problem, &self.input, widths, observer)?;
        let mut splits = folds.splits();
        let mut weights = Vec::new();
        // No fold that holds out later labels has learned the latest ones, so one more network learns all labels, and
        // is saved.
        if folds.kind == SplitKind::Later {
            splits.push(folds.final_split());
        }
        for stage in &self.stages {
            weights = self.run_stage(&training, stage, &splits, &weights, observer)?;
        }
        let (per_fold, on_all) = weights.split_at(folds.count);
        let saved = if on_all.is_empty() { per_fold } else { on_all };
        let (members, held_out) =
            training.finish(&self.stages[self.stages.len() - 1], folds, [per_fold, saved], observer)?;
        Ok(Validated { members, folds: folds.clone(), held_out, usual_temperature: Temperature::near(1.0) })
    }
}

fn stage(flags: &Flags, input: &LearnerInput, labels: usize, name: &str, head: HeadSpec) -> Stage {
    let (batch, lr) = match input {
        LearnerInput::Rows(_) | LearnerInput::Features => (256, 1e-3),
        LearnerInput::Encoder(encoder) => (64, encoder.lr),
    };
    let batch = flag!(flags.batch).unwrap_or(batch);
    let network = flag!(flags.lr).unwrap_or(lr);
    let weight_decay = flag!(flags.weight_decay).unwrap_or(0.0);
    // A step without a GP is cheap, so on many labels such a stage may take some 30 passes over them.
    let steps = if head == HeadSpec::Linear { (30 * labels / batch).clamp(200, 4000) } else { 200 };
    Stage::new(flags, name, head, steps, batch, Rates { network, kernel: 0.1, weight_decay, clipping: Clipping::None })
}

/// A trainee's total loss on the `checked` labels that it holds out. Its `outputs` are for all `checked` labels.
fn held_out_error(training: &SideBySide, ((split, _), outputs): (&Trainee, &Outputs), checked: &[usize]) -> f64 {
    let error = |(index, &label): (usize, &usize)| match training.problem.classes.get(label) {
        Some(&class) => -softmax(outputs.of(index), 1.0)[class as usize].clamp(1e-15, 1.0).ln(),
        None => training.targets.squared_error(outputs.of(index), label),
    };
    let is_held_out = |(_, label): &(usize, &usize)| split.is_some_and(|it| it.held_out.binary_search(label).is_ok());
    checked.iter().enumerate().filter(is_held_out).map(error).sum()
}

/// For each fold, the least error so far and the weights that had it.
struct BestPerFold(Vec<(f64, Arrays)>);

impl BestPerFold {
    /// A tie goes to the later step, so with nothing held out a stage runs to its end. NaN loses to every number.
    fn offer(&mut self, fold: usize, error: f64, weights: impl FnOnce() -> Arrays) {
        let [error, least] = [error, self.0[fold].0].map(|error| if error.is_nan() { f64::INFINITY } else { error });
        if error <= least {
            self.0[fold] = (error, weights());
        }
    }
}

impl Checkpointable for BestPerFold {
    // JSON has no infinity, so the errors are stored as their bits.
    fn to_entry(&self) -> CheckpointEntry {
        let errors = Vec::from_iter(self.0.iter().map(|(error, _)| error.to_bits()));
        CheckpointEntry::new(errors, stack(self.0.iter().map(|(_, weights)| weights)))
    }

    fn from_entry(entry: CheckpointEntry) -> Option<Self> {
        let errors: Vec<u64> = entry.facts()?;
        let fold = |(fold, &error)| (f64::from_bits(error), member_of(&entry.arrays, fold));
        let fits = entry.arrays.values().all(|array| array.shape.first() == Some(&errors.len()));
        fits.then(|| Self(errors.iter().enumerate().map(fold).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nn::Array;

    #[test]
    fn a_nan_error_neither_wins_nor_freezes_early_stopping() {
        let mut best = BestPerFold(vec![(f64::INFINITY, Arrays::new())]);
        for (step, error) in [f64::NAN, 5.0, 2.0, f64::NAN, 3.0].into_iter().enumerate() {
            best.offer(0, error, || [("step".into(), Array { shape: vec![1], values: vec![step as f32] })].into());
        }
        assert_eq!((best.0[0].0, best.0[0].1["step"].values[0]), (2.0, 2.0));
    }
}
