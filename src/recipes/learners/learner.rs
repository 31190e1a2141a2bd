//! What every learner does, and the forms in which a learner can read the examples.

use crate::Result;
use crate::model::Frozen;
use crate::nn::Preprocessing;
use crate::recipes::problem::Problem;
use crate::recipes::validate::{Folds, Validated};
use crate::train::Observer;

/// A way to learn from labels, with all its settings chosen.
///
/// The example below learns classes by ridge regression on any features. `Affine` is in `algorithms::ridge`, and
/// `linear_member` in `fold_by_fold.rs`.
///
/// ```text
/// pub struct Ridge;
///
/// impl Learner for Ridge {
///     fn name(&self) -> &str {
///         "ridge"
///     }
///
///     fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated> {
///         let features = problem.features("", observer)?;
///         let inputs = features.values.select_columns(&features.labeled_columns(problem.data));
///         let is_class = |class: usize, label: usize| f32::from(problem.classes[label] == class as u32);
///         let one_hot = Matrix::from_fn(problem.outputs(), inputs.ncols(), is_class);
///         let held_out = folds.cross_validate(problem.outputs(), |Split { training, held_out, .. }, outputs| {
///             let ridge = Affine::fit(&inputs.select_columns(training), &one_hot.select_columns(training), 1.0)?;
///             let scores = ridge.apply(&inputs).cast();
///             held_out.iter().for_each(|&label| outputs.set(label, scores.column(label).as_slice(), 0.0));
///             Ok(())
///         })?;
///         let members = vec![linear_member(features.encoder()?.clone(), Affine::fit(&inputs, &one_hot, 1.0)?)];
///         Ok(Validated { members, folds: folds.clone(), held_out, usual_temperature: Temperature::near(0.15) })
///     }
/// }
/// ```
pub trait Learner {
    /// What messages call it.
    fn name(&self) -> &str;

    /// Predicts each fold's labels without having seen them, through [`Folds::cross_validate`], and then gives the
    /// members to save.
    fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated>;

    /// Whether it may start from weights that the earlier model (`from`) fitted to labels. Those labels cannot be held
    /// out then.
    fn takes_over_learned_weights(&self) -> bool {
        true
    }

    /// Quickly refuses settings that cannot work, before any learner starts.
    fn check(&self, _: &Problem) -> Result<()> {
        Ok(())
    }
}

/// What a learner that trains on the device reads.
#[derive(Clone)]
pub enum LearnerInput {
    /// The rows of a table, with this scaling.
    Rows(Preprocessing),
    /// The output of the plan's featurizer.
    Features,
    /// Images or texts, through an encoder that is trained too.
    Encoder(TrainableEncoder),
}

#[derive(Clone)]
pub struct TrainableEncoder {
    /// Its layers, and the weights that it starts at. Weights that are missing start at random.
    pub start: Frozen,
    /// The learning rate that suits it.
    pub lr: f32,
}
