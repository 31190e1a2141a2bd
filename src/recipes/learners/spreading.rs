//! Label spreading: a linear classifier on frozen features that also learns from the unlabeled examples.
//!
//! A teacher is fitted to features that were smoothed over each example's neighbours. The saved classifier learns the
//! teacher's soft labels from the plain features, so prediction needs no graph of neighbours.

use super::Learner;
use super::fold_by_fold::{Entries, Fold, fold_by_fold, linear_member, trunk_member};
use crate::Result;
use crate::algorithms::class_shares;
use crate::algorithms::matrix::Matrix;
use crate::algorithms::ridge::Affine;
use crate::metrics::Temperature;
use crate::recipes::features::FeatureSet;
use crate::recipes::problem::Problem;
use crate::recipes::validate::{Folds, Validated};
use crate::train::Observer;

const TEACHER_PENALTY: f64 = 0.3;
const SOFT_LABEL_TEMPERATURE: f32 = 0.1;
const PENALTY: f64 = 1.0;

pub struct Spreading {
    name: &'static str,
    /// How often it relearns its own soft labels. If it does at all, they are held to the classes' shares.
    self_training_rounds: usize,
    /// Least squares gives scores that add up to 1, so they need a low temperature to become logits.
    temperature: Temperature,
    entries: Entries,
}

impl Spreading {
    pub const ON_DICTIONARY: Self = Self {
        name: "spreading",
        self_training_rounds: 0,
        temperature: Temperature::near(0.15),
        entries: Entries::OWN_FEATURES,
    };
    /// On a ResNet's features, the best temperature varies less than a few labels would suggest.
    pub const ON_RESNET: Self = Self {
        name: "spreading",
        self_training_rounds: 2,
        temperature: Temperature { usual: 0.18, spread: 0.25 },
        entries: Entries::OWN_FEATURES,
    };
    pub const ON_EMBEDDINGS: Self = Self { temperature: Temperature::near(0.135), ..Self::ON_RESNET };

    /// This learner, on features that it shares with other learners.
    pub fn on_trunk(self) -> Self {
        Self { entries: Entries::OnTrunk, ..self }
    }

    /// This learner, under a name that tells it from another `Spreading` in the plan.
    pub fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    /// This learner, under its own name in the checkpoint too, for a plan in which another learner has its own features.
    pub fn apart(self, name: &'static str) -> Self {
        Self { name, entries: Entries::WithFeatures(name), ..self }
    }

    fn fit_fold(&self, fold: Fold) -> Result<(Affine, Matrix)> {
        let Fold { features: FeatureSet { values, .. }, smoothed, known, unlabeled, held_out, keep_going } = fold;
        keep_going()?;
        let teacher = Affine::fit(&smoothed.select_columns(&known.columns), &known.one_hot, TEACHER_PENALTY)?;
        let used = Vec::from_iter((0..values.ncols()).filter(|column| held_out.binary_search(column).is_err()));
        let learn = |labels: Matrix| Affine::fit(&values.select_columns(&used), &labels.select_columns(&used), PENALTY);
        let head = if self.self_training_rounds == 0 {
            learn(known.soft_labels(&teacher.apply(smoothed), SOFT_LABEL_TEMPERATURE))?
        } else {
            let shares = class_shares::estimate(smoothed, unlabeled, &known, PENALTY)?.unwrap_or(known.shares());
            let round = |scores| learn(known.balanced_soft_labels(&scores, SOFT_LABEL_TEMPERATURE, &shares));
            let first = round(teacher.apply(smoothed))?;
            (0..self.self_training_rounds).try_fold(first, |head, _| round(head.apply(values)))?
        };
        let scores = head.apply(values);
        Ok((head, scores))
    }
}

impl Learner for Spreading {
    fn name(&self) -> &str {
        self.name
    }

    fn takes_over_learned_weights(&self) -> bool {
        false
    }

    fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated> {
        let member = |features: &FeatureSet, head| match self.entries {
            Entries::WithFeatures(_) => Ok(linear_member(features.encoder()?.clone(), head)),
            Entries::OnTrunk => Ok(trunk_member(head)),
        };
        let finished = fold_by_fold(problem, folds, self.entries, |fold| self.fit_fold(fold), member, observer)?;
        Ok(finished.validated(folds, self.temperature))
    }
}
