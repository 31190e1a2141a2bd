//! Predicting with a model on a device.

use std::rc::Rc;

use super::{Extractor, Member, Model, Outputs, Predictions, Runner, as_rows};
use crate::data::{Examples, Rows, Scaling};
use crate::gpu::Gpu;
use crate::nn::Preprocessing;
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
}

impl Model {
    /// Moves the model to a device, and factors its GPs.
    pub fn predictor(&self, gpu: &Gpu) -> Result<Predictor<'_>> {
        let trunk = self.trunk.as_ref().map(|trunk| trunk.extractor(gpu)).transpose()?;
        let mut runners = Vec::new();
        for member in &self.members {
            runners.push(Runner::new(gpu, &member.architecture, 1, &member.arrays)?);
            // Factoring leaves buffers as large as the factor in the pool.
            if runners.last().is_some_and(Runner::has_large_factor) {
                gpu.trim();
            }
        }
        Ok(Predictor { model: self, on_device: Rc::new(OnDevice { trunk, runners }) })
    }
}

impl Predictor<'_> {
    /// Predicts for examples that follow the model's schema.
    pub fn predict(&self, examples: &Examples) -> Result<Predictions> {
        self.predict_chosen(examples, &(0..examples.len()).collect::<Vec<_>>())
    }

    /// What the heads see of each example: the features of every member, side by side. A GP's are divided by its
    /// lengths, so that distances mean what they do to the model.
    pub fn features(&self, examples: &Examples) -> Result<Vec<Vec<f32>>> {
        let (mut rows, all) = (vec![Vec::new(); examples.len()], Vec::from_iter(0..examples.len()));
        self.each_member(examples, &all, |_, runner, examples, all| {
            for chunk in all.chunks(runner.chunk_len()) {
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
        self.on_device.runners.iter().map(Runner::width).sum()
    }

    /// Visits each member with the `chosen` examples as it reads them: themselves, or the trunk's features of them.
    fn each_member(
        &self,
        examples: &Examples,
        chosen: &[usize],
        mut visit: impl FnMut(&Member, &Runner, &Examples, &[usize]) -> Result<()>,
    ) -> Result<()> {
        let encode =
            |trunk: &Extractor| trunk.features_of(examples, chosen).map(|rows| as_rows(&rows.concat(), trunk.width()));
        let (rows, all) = (self.on_device.trunk.as_ref().map(encode).transpose()?, Vec::from_iter(0..chosen.len()));
        self.model.members.iter().zip(&self.on_device.runners).try_for_each(|(member, runner)| match &rows {
            Some(rows) if member.reads_trunk() => visit(member, runner, rows, &all),
            _ => visit(member, runner, examples, chosen),
        })
    }

    fn zeros(&self, examples: usize) -> Outputs {
        Outputs::zeros(examples, self.model.schema.classes.as_ref().map_or(1, Vec::len))
    }

    fn blend(&self, examples: &Examples, chosen: &[usize]) -> Result<Outputs> {
        let mut blend = self.zeros(chosen.len());
        self.each_member(examples, chosen, |member, runner, examples, chosen| {
            runner.outputs(examples, chosen, runner.chunk_len()).map(|outputs| blend.add(&outputs[0], member.weight))
        })?;
        Ok(blend)
    }

    /// The scaling of a table, if all members have the same.
    fn shared_scaling(&self) -> Option<&Scaling> {
        let mut all = self.model.members.iter().map(|member| &member.architecture.network.preprocessing);
        let first @ Preprocessing::Table(scaling) = all.next()? else { return None };
        all.all(|other| other == first).then_some(scaling)
    }

    /// Like [`Self::blend`], but scales each row once for all members. Scaling costs about as much as a small network.
    fn blend_rows(&self, scaling: &Scaling, rows: &Rows, chosen: &[usize]) -> Result<Outputs> {
        let mut all = Outputs::default();
        for block in chosen.chunks(self.on_device.runners.iter().map(Runner::chunk_len).max().unwrap_or(1)) {
            let (inputs, mut blend) = (scaling.inputs(rows, block), self.zeros(block.len()));
            for (member, runner) in self.model.members.iter().zip(&self.on_device.runners) {
                blend.add(&runner.outputs_of_scaled(&inputs, block.len())?, member.weight);
            }
            all.values.extend(blend.values);
            all.variances.extend(blend.variances);
        }
        Ok(all)
    }

    pub(crate) fn predict_chosen(&self, examples: &Examples, chosen: &[usize]) -> Result<Predictions> {
        let blend = match (self.shared_scaling(), examples) {
            (Some(scaling), Examples::Rows(rows)) if rows.columns == scaling.columns() => {
                self.blend_rows(scaling, rows, chosen)?
            }
            _ => self.blend(examples, chosen)?,
        };
        if !blend.values.iter().chain(&blend.variances).all(|value| value.is_finite()) {
            return Err(Error::Check(
                "the model gave a prediction that is not finite; train it again with a lower --lr".into(),
            ));
        }
        Ok(self.model.calibration.apply(&blend, 0..chosen.len()))
    }
}
