//! Predicting with a model on a device.

use std::rc::Rc;

use super::blend::{Blend, runners};
use super::{Caution, Extractor, HeadSpec, Member, Model, Outputs, Predictions, Runner};
use crate::data::{Dataset, Examples, each_field};
use crate::gpu::Gpu;
use crate::{Error, Result};

/// A model on a device.
pub struct Predictor<'a> {
    pub(crate) model: &'a Model,
    pub(crate) on_device: Rc<OnDevice>,
}

/// The device's copy of a model. It borrows nothing, so it can be kept between calls.
pub(crate) struct OnDevice {
    trunk: Option<Extractor>,
    runners: Vec<Runner>,
    /// The runners of each of the model's other blends.
    pub(super) other_runners: Vec<Vec<Runner>>,
}

/// Predictions, and for each the reason why it is doubtful, if it is.
pub type Cautioned = (Predictions, Vec<Option<Caution>>);

/// How a model tells that a field is unlike those of training. By default it cannot. `fields/` has the implementations.
pub(crate) trait Familiarity {
    /// Stores in the model what it needs to recognise inputs like the `data`. `independent` counts the examples that
    /// are independent of each other.
    fn learn(&self, _: &mut Model, _: &Gpu, _data: &Dataset, _independent: usize) -> Result<()> {
        Ok(())
    }

    /// Validates what [`Self::learn`] stored, in a model that was read from a file.
    fn suits(&self, model: &Model) -> bool {
        model.familiar.is_none()
    }

    /// Predicts the `chosen` ones of the `examples`, which hold this field.
    fn predict(&self, predictor: &Predictor, examples: &Examples, chosen: &[usize]) -> Result<Predictions> {
        predictor.by_own_blend(examples, chosen, None)
    }

    fn predict_cautiously(&self, predictor: &Predictor, examples: &Examples, chosen: &[usize]) -> Result<Cautioned> {
        Ok((self.predict(predictor, examples, chosen)?, vec![None; chosen.len()]))
    }
}

impl Examples {
    pub(super) fn familiarity(&self) -> &dyn Familiarity {
        each_field!(self, field => field)
    }
}

impl Model {
    /// Moves the model to a device, and factors its GPs.
    pub fn predictor(&self, gpu: &Gpu) -> Result<Predictor<'_>> {
        let trunk = self.trunk.as_ref().map(|trunk| trunk.extractor(gpu)).transpose()?;
        let others = self.novelty.iter().flat_map(|novelty| &novelty.blends);
        let other_runners = others.map(|blend| runners(gpu, &blend.members)).collect::<Result<_>>()?;
        let on_device = OnDevice { trunk, runners: runners(gpu, &self.members)?, other_runners };
        Ok(Predictor { model: self, on_device: Rc::new(on_device) })
    }

    /// Stores what the model needs to recognise an input that is unlike its training `data`. `independent` counts the
    /// examples that are independent of each other.
    pub(crate) fn learn_what_is_familiar(&mut self, gpu: &Gpu, data: &Dataset, independent: usize) -> Result<()> {
        data.examples.familiarity().learn(self, gpu, data, independent)
    }
}

impl Predictor<'_> {
    /// Predicts for examples that follow the model's schema.
    pub fn predict(&self, examples: &Examples) -> Result<Predictions> {
        self.predict_chosen(examples, &(0..examples.len()).collect::<Vec<_>>())
    }

    /// What the heads see of each example: the features of the members, side by side. A GP's features are divided by
    /// its length scales, so that distances are those that the model uses. Members with trees add no features, unless
    /// all members have trees.
    pub fn features(&self, examples: &Examples) -> Result<Vec<Vec<f32>>> {
        let mut rows = vec![Vec::new(); examples.len()];
        let all = Vec::from_iter(0..examples.len());
        self.each_member(self.own_blend(), examples, &all, None, |index, runner, examples, all| {
            for chunk in all.chunks(runner.chunk_len()).filter(|_| self.has_features(index)) {
                let features = runner.embedding(examples, chunk)?.to_vec()?;
                let own = features.chunks((features.len() / chunk.len()).max(1));
                chunk.iter().zip(own).for_each(|(&example, own)| rows[example].extend(own));
            }
            Ok(())
        })?;
        Ok(rows)
    }

    /// How many [`features`](Self::features) an example has.
    pub fn width(&self) -> usize {
        self.on_device.runners.iter().enumerate().filter(|it| self.has_features(it.0)).map(|it| it.1.width()).sum()
    }

    fn has_features(&self, index: usize) -> bool {
        let has_trees = |member: &Member| matches!(member.architecture.head, HeadSpec::Trees(_));
        !has_trees(&self.model.members[index]) || (index == 0 && self.model.members.iter().all(has_trees))
    }

    /// Calls `visit` with each member's index, its runner and its inputs: the `chosen` examples, one of their texts,
    /// or the trunk's features of them. If there is a trunk, `unprojected` receives its features before the projection.
    fn each_member(
        &self,
        blend: Blend,
        examples: &Examples,
        chosen: &[usize],
        unprojected: Option<&mut Vec<Vec<f32>>>,
        mut visit: impl FnMut(usize, &Runner, &Examples, &[usize]) -> Result<()>,
    ) -> Result<()> {
        let encode = |trunk: &Extractor| {
            let features = trunk.unprojected(examples, chosen)?;
            let projected = Vec::from_iter(features.iter().flat_map(|row| trunk.project(row)));
            unprojected.into_iter().for_each(|kept| kept.clone_from(&features));
            Ok::<_, Error>(Examples::of_features(&projected, trunk.width()))
        };
        let rows = self.on_device.trunk.as_ref().map(encode).transpose()?;
        let all = Vec::from_iter(0..chosen.len());
        blend.runners.iter().enumerate().try_for_each(|(index, runner)| match (&rows, blend.members[index].text) {
            (Some(rows), _) if blend.members[index].reads_trunk() => visit(index, runner, rows, &all),
            (_, Some(field)) => visit(index, runner, &examples.select(chosen).text_field(field), &all),
            _ => visit(index, runner, examples, chosen),
        })
    }

    pub(super) fn zeros(&self, examples: usize) -> Outputs {
        Outputs::zeros(examples, self.model.schema.outputs())
    }

    /// The members' weighted outputs. `features` receives the features by which an image is judged familiar. They are
    /// the trunk's before its projection, which drops every direction that the training images did not vary in. Without
    /// a trunk, they are the first member's.
    pub(super) fn outputs(
        &self,
        blend: Blend,
        examples: &Examples,
        chosen: &[usize],
        features: Option<&mut Vec<Vec<f32>>>,
    ) -> Result<Outputs> {
        let (of_trunk, mut of_member) = if self.model.trunk.is_some() { (features, None) } else { (None, features) };
        let mut sum = self.zeros(chosen.len());
        self.each_member(blend, examples, chosen, of_trunk, |index, runner, examples, chosen| {
            let mut outputs = runner.outputs_and_features(examples, chosen, runner.chunk_len(), of_member.take())?;
            blend.add_to(&mut sum, &blend.members[index], outputs.remove(0));
            Ok(())
        })?;
        Ok(sum)
    }

    pub(super) fn own_blend(&self) -> Blend<'_> {
        Blend { members: &self.model.members, runners: &self.on_device.runners, calibration: &self.model.calibration }
    }

    pub(crate) fn predict_chosen(&self, examples: &Examples, chosen: &[usize]) -> Result<Predictions> {
        examples.familiarity().predict(self, examples, chosen)
    }

    /// Also says for each example why its prediction is doubtful, if it is.
    pub(crate) fn predict_cautiously(&self, examples: &Examples, chosen: &[usize]) -> Result<Cautioned> {
        examples.familiarity().predict_cautiously(self, examples, chosen)
    }

    /// The calibrated blend, with no regard to how familiar the examples are. `features` is as for [`Self::outputs`].
    pub(super) fn by_own_blend(
        &self,
        examples: &Examples,
        chosen: &[usize],
        features: Option<&mut Vec<Vec<f32>>>,
    ) -> Result<Predictions> {
        self.by_blend(self.own_blend(), examples, chosen, features)
    }

    /// Like [`Self::by_own_blend`], for any of the model's blends.
    pub(super) fn by_blend(
        &self,
        blend: Blend,
        examples: &Examples,
        chosen: &[usize],
        features: Option<&mut Vec<Vec<f32>>>,
    ) -> Result<Predictions> {
        let outputs =
            blend.of_rows(examples, chosen)?.map_or_else(|| self.outputs(blend, examples, chosen, features), Ok)?;
        blend.calibrated(&outputs)
    }
}
