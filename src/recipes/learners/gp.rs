//! Gaussian processes on a table's columns or on features, with a length scale for each.

use nalgebra::DMatrix;

use super::side_by_side::{SideBySide, Stage};
use super::{Learner, LearnerInput, gp_halves};
use crate::Result;
use crate::metrics::Temperature;
use crate::model::HeadSpec;
use crate::nn::{Clipping, GpKernel, LengthPrior, Rates};
use crate::recipes::flags::{Flags, flag};
use crate::recipes::problem::Problem;
use crate::recipes::validate::{Folds, Validated};
use crate::train::Observer;

/// Hyperparameters are fitted on batches of at most this many labels. Prediction uses them all.
const BATCH: usize = 512;
const RATES: Rates = Rates { network: 0.0, kernel: 0.2, weight_decay: 0.0, clipping: Clipping::None };
const SCREENING_STEPS: usize = 30;

/// A kernel, the prior on its length scales, and the steps that its hyperparameters take to settle.
#[derive(Clone, Copy)]
pub struct GpVariant(GpKernel, LengthPrior, usize);

impl GpVariant {
    /// The rough GP wins where a few columns matter at a fine scale, and the smooth GP where all matter a little.
    pub const ROUGH: Self = Self(GpKernel::Rough, LengthPrior::HeavyTailed, 60);
    pub const SMOOTH: Self = Self(GpKernel::Smooth, LengthPrior::Normal(0.5), 40);
    pub const SPARSE: Self = Self(GpKernel::Sparse, LengthPrior::HeavyTailed, 60);
    pub const ADDITIVE: Self = Self(GpKernel::Additive, LengthPrior::HeavyTailed, 50);
    pub const OFFSET: Self = Self(GpKernel::Offset, LengthPrior::HeavyTailed, 100);
    /// A class says less about the length scales than a number does, so their prior is narrower.
    pub const FOR_CLASSES: Self = Self(GpKernel::Smooth, LengthPrior::Normal(0.25), 40);
    /// Like a support vector machine, it can give all that lies far from the labels to one class.
    pub const OFFSET_FOR_CLASSES: Self = Self(GpKernel::Offset, LengthPrior::Normal(0.25), 40);

    /// For classes of which a few columns tell most. The more classes there are, the more each label says.
    pub fn selective(classes: usize) -> Self {
        Self(GpKernel::Smooth, LengthPrior::Normal(0.5 * (classes as f32).powf(0.25)), 40)
    }
}

pub struct Gp {
    input: LearnerInput,
    stage: Stage,
    /// Whether many labels may be fitted by halves. A user who sets the steps or the batch gets just those.
    may_use_halves: bool,
}

impl Gp {
    pub fn new(flags: &Flags, input: &LearnerInput, name: &str, GpVariant(kernel, prior, steps): GpVariant) -> Self {
        let stage = Stage::new(flags, name, HeadSpec::Gp(kernel), steps, flag!(flags.batch).unwrap_or(BATCH), RATES);
        let may_use_halves = flags.steps().is_none() && flags.options.batch.is_none();
        Self { input: input.clone(), stage: Stage { prior: Some(prior), ..stage }, may_use_halves }
    }

    /// A quick GP, whose judgement of the labels does not depend on `steps` or `batch`.
    pub fn for_screening(flags: &Flags, input: &LearnerInput) -> Self {
        let mut gp = Self::new(flags, input, "screening", GpVariant::SPARSE);
        (gp.stage.plan.steps, gp.stage.batch) = (flags.options.profiled_steps.unwrap_or(SCREENING_STEPS), BATCH / 2);
        Self { may_use_halves: true, ..gp }
    }

    /// Fits hyperparameters to the labels of `fitted`, in a stage of this `name`. Gives the prior covariance, noise
    /// included, within each of the `blocks` of the labels of `all`.
    pub fn priors(
        &self,
        name: &str,
        fitted: &Problem,
        all: &Problem,
        blocks: &[impl AsRef<[usize]>],
        observer: &mut Observer,
    ) -> Result<Vec<DMatrix<f64>>> {
        let mut stage = self.stage.clone();
        stage.plan.stage = name.into();
        let training = SideBySide::new(fitted, &self.input, &[], observer)?;
        let mut trainer = training.trainer(&stage, &[(None, 0.0)], &[])?;
        let weights = trainer.run(observer).and_then(|()| trainer.download())?;
        SideBySide::new(all, &self.input, &[], observer)?.priors(stage.head, &weights, blocks)
    }
}

impl Learner for Gp {
    fn name(&self) -> &str {
        &self.stage.plan.stage
    }

    fn takes_over_learned_weights(&self) -> bool {
        !matches!(self.input, LearnerInput::Features)
    }

    /// One GP for each fold gives the held-out predictions. One more GP learns from every label, and is saved.
    fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated> {
        let training = SideBySide::new(problem, &self.input, &[], observer)?;
        let (members, held_out) = if self.may_use_halves && gp_halves::suits(&training, folds) {
            gp_halves::fit(&training, &self.stage, folds, observer)?
        } else {
            let splits = folds.splits();
            let trainees = Vec::from_iter(splits.iter().map(Some).chain([None]).map(|split| (split, 0.0)));
            let weights = training.train(&self.stage, &trainees, &[], observer)?;
            training.finish(&self.stage, folds, weights.split_at(folds.count).into(), observer)?
        };
        // For classes it predicts standardised one-hot labels. Before standardising, 0.2 is worth about 1 in a logit.
        let usual_temperature = Temperature::near(0.2 / training.targets.std);
        Ok(Validated { members, folds: folds.clone(), held_out, usual_temperature })
    }
}
