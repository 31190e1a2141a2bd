//! A learner with a featurizer of its own, so that features which need no download can join pretrained features.

use super::Learner;
use crate::Result;
use crate::data::TextField;
use crate::recipes::features::Featurizer;
use crate::recipes::problem::{FeaturePlan, Problem};
use crate::recipes::validate::{Folds, Validated};
use crate::train::Observer;

/// The model's trunk is the plan's own featurizer, so this learner's members must hold their encoders themselves. Of
/// rows with texts, it reads all texts as one.
pub struct Beside<L> {
    featurizer: FeaturePlan,
    learner: L,
}

impl<L> Beside<L> {
    pub fn new(featurizer: impl Featurizer + 'static, most_unlabeled: usize, learner: L) -> Self {
        Self { featurizer: Some((Box::new(featurizer), most_unlabeled)), learner }
    }
}

impl<L: Learner> Learner for Beside<L> {
    fn name(&self) -> &str {
        self.learner.name()
    }

    fn takes_over_learned_weights(&self) -> bool {
        self.learner.takes_over_learned_weights()
    }

    fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated> {
        let has_texts_of_rows = !problem.data.schema.input.text_columns().is_empty();
        let data = &problem.data.text_field(TextField::Joined);
        let mut options = problem.options.clone();
        if has_texts_of_rows {
            // The learners of the other columns have entries of the same names.
            options.checkpoints = options.checkpoints.within("texts");
        }
        let mut learned =
            self.learner.fit(&Problem::new(problem.gpu, data, &options, &self.featurizer), folds, observer)?;
        learned.members.iter_mut().for_each(|member| member.text = has_texts_of_rows.then_some(TextField::Joined));
        Ok(learned)
    }
}
