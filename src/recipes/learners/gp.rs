//! Exact Gaussian processes on a table's columns or on features, with a length scale for each.

use super::side_by_side::{SideBySide, Stage, TrainedFolds};
use super::{Fitter, Input, Learner, Problem, Split};
use crate::Result;
use crate::metrics::Temperature;
use crate::model::HeadSpec;
use crate::nn::{GpKernel, LengthPrior, Rates, member_of};
use crate::recipes::flags::Flags;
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
        let stage = Stage::new(flags, name, HeadSpec::Gp(kernel), steps, flags.batch.or(BATCH), RATES);
        Self { input: input.clone(), stage: Stage { prior: Some(prior), ..stage } }
    }
}

impl Learner for Gp {
    fn name(&self) -> &str {
        &self.stage.plan.stage
    }

    /// Its outputs are standardised one-hot labels. Before standardising, a fifth is worth about one unit of a logit.
    fn usual_temperature(&self, problem: &Problem) -> Temperature {
        Temperature::near(0.2 / problem.standard_targets().std)
    }

    /// One GP for each fold gives the held-out predictions. One more learns from every label, and is the one saved.
    fn start<'a>(
        &'a self,
        problem: &'a Problem,
        splits: &[Split],
        observer: &mut Observer,
    ) -> Result<Box<dyn Fitter + 'a>> {
        let training = SideBySide::new(problem, &self.input, &[], observer)?;
        let trainees = Vec::from_iter(splits.iter().map(Some).chain([None]).map(|split| (split, 0.0)));
        let mut trainer = training.trainer(&self.stage, &trainees, &[])?;
        let weights = trainer.run(observer).and_then(|()| trainer.download())?;
        drop(trainer);
        let per_fold = (0..splits.len()).map(|fold| member_of(&weights, fold)).collect();
        let saved = vec![member_of(&weights, splits.len())];
        Ok(Box::new(TrainedFolds { training, head: self.stage.head, per_fold, saved }))
    }
}
