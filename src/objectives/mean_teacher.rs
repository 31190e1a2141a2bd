//! `mean-teacher` (Tarvainen and Valpola): on an unlabeled example, the network should agree with a teacher that sees
//! another view of it. The teacher's weights are a moving average of the network's.

use super::classifier::LinearClassifier;
use super::{ClassifierSettings, Objective, Step};
use crate::Result;
use crate::autograd::Tensor;
use crate::data::BatchSize;
use crate::nn::{Arrays, Builder, Parameters};

/// The fraction of its own weights that the teacher keeps in each step.
const DECAY: f32 = 0.99;
/// The consistency loss is ramped up over this fraction of the run, since an untrained teacher has nothing to teach.
const RAMP: f32 = 0.4;

/// The mean labeled cross-entropy, plus the mean squared difference from the teacher's probabilities.
pub struct MeanTeacher {
    classifier: LinearClassifier,
    weight: f32,
    /// The moving average of the parameters; `None` before the first update.
    teacher: Option<Parameters>,
}

impl MeanTeacher {
    /// `weight` multiplies the squared difference once the ramp-up is over.
    pub fn new(builder: &mut Builder, settings: ClassifierSettings, weight: f32) -> Result<Self> {
        Ok(Self { classifier: LinearClassifier::new(builder, settings)?, weight, teacher: None })
    }
}

impl Objective for MeanTeacher {
    fn batch_size(&self) -> BatchSize {
        self.classifier.settings.batch
    }

    fn loss(&self, step: &Step) -> Result<Tensor> {
        let [supervised, unlabeled] = self.classifier.split(step, &step.parts()?)?;
        let Some(teacher) = self.teacher.as_ref().filter(|_| !unlabeled.is_empty()) else { return Ok(supervised) };
        let teacher_logits = self.classifier.logits(teacher.weights(), &step.second_look(teacher.weights())?)?;
        let consistency = unlabeled.softmax()?.sub(&teacher_logits.softmax()?)?.square()?.mean()?;
        supervised.add(&consistency.scale(self.weight * (step.share / RAMP).min(1.0))?)
    }

    fn after_step(&mut self, parameters: &Parameters) -> Result<()> {
        match &self.teacher {
            Some(teacher) => teacher.move_toward(parameters, 1.0 - DECAY),
            None => parameters.duplicate().map(|copy| self.teacher = Some(copy)),
        }
    }

    fn state(&self) -> Result<Arrays> {
        self.teacher.as_ref().map_or(Ok(Arrays::new()), Parameters::download)
    }

    fn restore(&mut self, state: &Arrays, parameters: &Parameters) -> Result<()> {
        self.teacher = (!state.is_empty()).then(|| parameters.duplicate()).transpose()?;
        self.teacher.iter().try_for_each(|teacher| teacher.restore(state))
    }
}
