//! What `auto` shares between images and texts: a pool of examples with fixed features, a linear classifier that is
//! cross-validated on it, and a network beside it where that is worth its time.

use nalgebra::DVector;
use rand::seq::IndexedRandom;

use crate::data::Dataset;
use crate::gpu::Gpu;
use crate::metrics::Temperature;
use crate::model::{Calibration, Member, Outputs};
use crate::recipes::classifier::{Classifier, USUAL_TEMPERATURE};
use crate::recipes::held_out_classes::{HeldOutClasses, warn_of_rare_classes};
use crate::recipes::options::warn_unused;
use crate::recipes::ridge::{balancing_offsets, soft_labels};
use crate::recipes::subspace::{Matrix, less_mean};
use crate::recipes::validate::Folds;
use crate::recipes::{Method, Options, Trained, class_count, classes_of, earlier};
use crate::train::{Checkpoints, Kept, Observer, Progress};
use crate::{Key, Result};

/// Least squares gives shares of one. This much of a share is usually worth one unit of a logit.
const LINEAR_TEMPERATURE: Temperature = Temperature::near(0.15);
/// On pretrained features the best one varies less than a few labels would suggest.
const PRETRAINED_TEMPERATURE: Temperature = Temperature { usual: 0.18, spread: 0.25 };

pub(crate) fn report(observer: &mut Observer, stage: &str, step: usize, steps: usize) -> Result<()> {
    observer(Progress { stage, step, steps, loss: None })
}

/// All labeled examples, then a random part of the others.
pub(crate) fn pooled(data: &Dataset, most_unlabeled: usize, options: &Options) -> Vec<usize> {
    let mut examples = data.labeled();
    examples.extend(data.unlabeled().sample(&mut Key(options.seed).named("pool").rng(), most_unlabeled));
    examples
}

pub(crate) struct Pool<'a> {
    pub data: &'a Dataset,
    /// What [`pooled`] gives.
    pub examples: Vec<usize>,
    /// The class of each labeled one.
    classes: Vec<u32>,
    folds: Folds,
    checkpoints: Checkpoints,
}

/// The labels that one fit may learn from.
pub(crate) struct Known {
    /// Their places in the pool.
    pub places: Vec<usize>,
    /// Those of the labels that it is scored on, ascending. A model is surer of examples that it was fitted to, even
    /// without their labels, so its last fit must leave them out.
    pub held_out: Vec<usize>,
    /// One-hot, `[classes, places]`.
    pub labels: Matrix,
}

impl Known {
    /// Puts these labels in place of the guesses for their examples.
    pub fn correct(&self, mut guesses: Matrix) -> Matrix {
        self.places.iter().zip(self.labels.column_iter()).for_each(|(&place, label)| guesses.set_column(place, &label));
        guesses
    }

    /// Soft labels in the given shares, corrected. Left alone, the largest class grows with each round.
    pub fn balanced(&self, scores: &Matrix, temperature: f32, shares: &DVector<f32>) -> Matrix {
        let offsets = balancing_offsets(scores, temperature, shares);
        self.correct(soft_labels(&less_mean(scores.clone(), &-offsets), temperature))
    }

    pub fn shares(&self) -> DVector<f32> {
        self.labels.column_mean()
    }
}

/// A member, and its scores for each labeled example from the fold that held it out.
pub(crate) struct Scored {
    pub member: Member,
    pub held_out: Outputs,
}

impl<'a> Pool<'a> {
    pub fn new(data: &'a Dataset, most_unlabeled: usize, options: &Options) -> Self {
        let (classes, examples) = (classes_of(data), pooled(data, most_unlabeled, options));
        let folds = earlier::folds(data, options, options.folds.unwrap_or(5));
        Self { data, examples, classes, folds, checkpoints: options.checkpoints.clone() }
    }

    /// The linear classifier that `fit` gives, unless the checkpoint has it.
    pub fn linear(&self, fit: impl FnOnce() -> Result<Scored>) -> Result<Scored> {
        self.checkpoints.remember("linear", fit)
    }

    /// The same for something on the way there.
    pub fn remember<T: Kept>(&self, name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.checkpoints.remember(&format!("linear/{name}"), work)
    }

    pub fn labeled(&self) -> usize {
        self.classes.len()
    }

    /// Runs `fit` without each fold's labels, and then with all. It gives a member and its scores on the pool.
    pub fn cross_fit(
        &self,
        observer: &mut Observer,
        mut fit: impl FnMut(&Known, &mut dyn FnMut() -> Result<()>) -> Result<(Member, Matrix)>,
    ) -> Result<Scored> {
        let (outputs, fits) = (class_count(self.data), self.folds.count + 1);
        let mut fit_on = |places: Vec<usize>, held_out, done: usize| {
            let labels =
                Matrix::from_fn(outputs, places.len(), |class, i| (self.classes[places[i]] == class as u32).into());
            fit(&Known { places, held_out, labels }, &mut || report(observer, "labels", done, fits))
        };
        let mut held_out = Outputs::zeros(self.labeled(), outputs);
        for fold in (0..self.folds.count).filter(|&fold| !self.folds.held_out(fold).is_empty()) {
            let scores: Matrix = self.remember(&format!("fold {fold}"), || {
                let (_, scores) = fit_on(self.folds.training(fold), self.folds.held_out(fold), fold)?;
                Ok(scores.columns(0, self.labeled()).into())
            })?;
            for place in self.folds.held_out(fold) {
                let own = held_out.values[place * outputs..].iter_mut();
                own.zip(scores.column(place).iter()).for_each(|(value, &score)| *value = score.into());
            }
        }
        Ok(Scored { member: fit_on((0..self.labeled()).collect(), Vec::new(), fits - 1)?.0, held_out })
    }

    /// Calibrates the linear classifier, after blending it with a `network` if there is one.
    pub fn finish(
        &self,
        gpu: &Gpu,
        linear: Scored,
        network: Option<Classifier>,
        options: &Options,
        observer: &mut Observer,
    ) -> Result<Trained> {
        let prior = if options.pretrained.is_some() { PRETRAINED_TEMPERATURE } else { LINEAR_TEMPERATURE };
        let temperature = |folds, scores: &Outputs, usual| self.held_out(folds, scores).temperature(usual);
        let trained = |folds, members, scores: &Outputs, usual| {
            let calibration = Calibration::Classification { temperature: temperature(folds, scores, usual) };
            let score = self.held_out(folds, scores).score();
            Trained::new(self.data, Method::Auto, members, calibration).scored(self.data, folds, scores, score)
        };
        let fold = &self.folds.clone().first_only();
        if options.folds != Some(1) {
            warn_of_rare_classes(self.data, &self.classes, if network.is_some() { fold } else { &self.folds });
        }
        let Some(network) = network else {
            return Ok(trained(&self.folds, vec![linear.member], &linear.held_out, prior));
        };
        gpu.trim();
        let network = network.fit(gpu, self.data, options, Some(fold), observer)?;
        // The mean of the two calibrated logits. One fold's labels are too few to choose other shares.
        let weights = [
            0.5 / temperature(&self.folds, &linear.held_out, prior),
            0.5 / temperature(fold, &network.held_out, USUAL_TEMPERATURE),
        ];
        let (mut members, mut scores) = (Vec::new(), Outputs::zeros(self.labeled(), class_count(self.data)));
        for (Scored { member, held_out }, weight) in [linear, network].into_iter().zip(weights) {
            scores.add(&held_out, weight);
            members.push(Member { weight, ..member });
        }
        Ok(trained(fold, members, &scores, Temperature::near(1.0)))
    }

    fn held_out<'b>(&'b self, folds: &'b Folds, scores: &'b Outputs) -> HeldOutClasses<'b> {
        HeldOutClasses { folds, classes: &self.classes, scores }
    }
}

/// For a run of `auto` that trains no network.
pub(crate) fn warn_of_network_flags(options: &Options) {
    let flags = [
        ("--steps", options.steps.is_some()),
        ("--time", options.time.is_some()),
        ("--precision", options.precision != Default::default()),
        ("--batch", options.batch.is_some()),
        ("--lr", options.lr.is_some()),
        ("--weight-decay", options.weight_decay.is_some()),
        ("--alpha", options.alpha.is_some()),
    ];
    let remedy = if options.pretrained.is_some() { "--fine-tune" } else { "--encoder small" };
    warn_unused(&format!("auto here, which trains no network; {remedy} adds one"), &flags);
}
