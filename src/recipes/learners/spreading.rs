//! Label spreading: a linear classifier on frozen features that also learns from the unlabeled examples.
//!
//! A teacher is fitted to features that were smoothed over each example's neighbours. The saved classifier learns the
//! teacher's soft labels from the plain features, so prediction needs no graph of neighbours.

use super::fold_by_fold::{LINEAR_ENTRY, LINEAR_PREFIX, fold_by_fold};
use super::{Fitter, Learner, Problem, Split};
use crate::Result;
use crate::algorithms::class_shares;
use crate::algorithms::matrix::Matrix;
use crate::algorithms::ridge::Affine;
use crate::metrics::Temperature;
use crate::model::{Architecture, HeadSpec, Member};
use crate::objectives::HEAD;
use crate::train::Observer;

const TEACHER_PENALTY: f64 = 0.3;
const SOFT_LABEL_TEMPERATURE: f32 = 0.1;
const PENALTY: f64 = 1.0;

pub struct Spreading {
    /// How often it relearns its own soft labels. If it does at all, they are held to the classes' shares.
    self_training_rounds: usize,
    /// Least squares gives scores that add up to 1, so they need a low temperature to become logits.
    temperature: Temperature,
}

impl Spreading {
    pub const ON_DICTIONARY: Self = Self { self_training_rounds: 0, temperature: Temperature::near(0.15) };
    /// On pretrained features, the best temperature varies less than a few labels would suggest.
    pub const ON_PRETRAINED: Self =
        Self { self_training_rounds: 2, temperature: Temperature { usual: 0.18, spread: 0.25 } };
}

impl Learner for Spreading {
    fn name(&self) -> &str {
        "spreading"
    }

    fn usual_temperature(&self, _: &Problem) -> Temperature {
        self.temperature
    }

    fn checkpoint_entry(&self) -> Option<&'static str> {
        Some(LINEAR_ENTRY)
    }

    fn start<'a>(
        &'a self,
        problem: &'a Problem,
        splits: &[Split],
        observer: &mut Observer,
    ) -> Result<Box<dyn Fitter + 'a>> {
        let (features, outputs) = (problem.features(LINEAR_PREFIX, observer)?, problem.outputs());
        let smooth = || features.smoothed(problem.gpu, outputs, observer);
        let smoothed = problem.checkpoints.remember(&format!("{LINEAR_PREFIX}smoothed"), smooth)?;
        let (encoder, plain) = (features.encoder()?, &features.values);
        Ok(fold_by_fold(problem, features, splits, LINEAR_PREFIX, move |fold| {
            (fold.keep_going)()?;
            let known = &fold.known;
            let teacher = Affine::fit(&smoothed.select_columns(&known.columns), &known.one_hot, TEACHER_PENALTY)?;
            let used = Vec::from_iter((0..plain.ncols()).filter(|i| fold.held_out.binary_search(i).is_err()));
            let learn =
                |labels: Matrix| Affine::fit(&plain.select_columns(&used), &labels.select_columns(&used), PENALTY);
            let head = if self.self_training_rounds == 0 {
                learn(known.soft_labels(&teacher.apply(&smoothed), SOFT_LABEL_TEMPERATURE))?
            } else {
                let estimate =
                    class_shares::estimate(&smoothed, &features.unlabeled_columns(problem.data), known, PENALTY)?;
                let shares = estimate.unwrap_or_else(|| known.shares());
                let round = |scores| learn(known.balanced_soft_labels(&scores, SOFT_LABEL_TEMPERATURE, &shares));
                let first = round(teacher.apply(&smoothed))?;
                (0..self.self_training_rounds).try_fold(first, |head, _| round(head.apply(plain)))?
            };
            let architecture = Architecture { network: encoder.network.clone(), head: HeadSpec::Linear, outputs };
            let arrays = encoder.arrays.clone().into_iter().chain(head.to_layer(HEAD)).collect();
            Ok((Member { weight: 1.0, architecture, arrays }, head.apply(plain)))
        }))
    }
}
