//! Exact Gaussian processes on a table's columns or on features, with a length scale for each.

use super::side_by_side::{SideBySide, Stage};
use super::{Input, Learner};
use crate::Result;
use crate::metrics::Temperature;
use crate::model::HeadSpec;
use crate::nn::{GpKernel, LengthPrior, Rates, member_of};
use crate::recipes::flags::{Flags, flag};
use crate::recipes::problem::Problem;
use crate::recipes::validate::{Folds, Validated};
use crate::train::Observer;

/// Hyperparameters are fitted on batches of at most this many labels. Prediction uses them all.
const BATCH: usize = 512;
const RATES: Rates = Rates { network: 0.0, kernel: 0.2, weight_decay: 0.0, max_gradient_norm: None };

pub struct Gp {
    input: Input,
    stage: Stage,
}

impl Gp {
    /// `steps` are those that its hyperparameters take to settle.
    pub fn new(flags: &Flags, input: &Input, name: &str, kernel: GpKernel, prior: LengthPrior, steps: usize) -> Self {
        let stage = Stage::new(flags, name, HeadSpec::Gp(kernel), steps, flag!(flags.batch).unwrap_or(BATCH), RATES);
        Self { input: input.clone(), stage: Stage { prior: Some(prior), ..stage } }
    }
}

impl Learner for Gp {
    fn name(&self) -> &str {
        &self.stage.plan.stage
    }

    fn takes_over_learned_weights(&self) -> bool {
        !matches!(self.input, Input::Features)
    }

    /// One GP for each fold gives the held-out predictions. One more learns from every label, and is the one saved.
    fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated> {
        let (training, splits) = (SideBySide::new(problem, &self.input, &[], observer)?, folds.splits());
        let trainees = Vec::from_iter(splits.iter().map(Some).chain([None]).map(|split| (split, 0.0)));
        let mut trainer = training.trainer(&self.stage, &trainees, &[])?;
        let weights = trainer.run(observer).and_then(|()| trainer.download())?;
        let weights = Vec::from_iter((0..trainees.len()).map(|trainee| member_of(&weights, trainee)));
        let (members, held_out) =
            training.finish(self.stage.head, folds, weights.split_at(folds.count).into(), observer)?;
        // For classes it predicts standardised one-hot labels. Before standardising, 0.2 is worth about 1 in a logit.
        let usual_temperature = Temperature::near(0.2 / training.targets.std);
        Ok(Validated { members, folds: folds.clone(), held_out, usual_temperature })
    }
}
