//! Predicting with a model on a device.

use std::rc::Rc;

use super::familiar::{Familiar, KnownColumns, KnownImages, KnownWords, different_examples, widen};
use super::{Calibration, Caution, Extractor, Frozen, HeadSpec, Member, Model, Outputs, Predictions, Runner, as_rows};
use crate::data::{Column, Dataset, Examples, Input, Rows, Scaling};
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

    /// Stores what it needs to tell an input that is unlike the `data` that it was trained on.
    pub(crate) fn learn_what_is_familiar(&mut self, gpu: &Gpu, data: &Dataset) -> Result<()> {
        self.familiar = match (&data.schema.input, &data.examples) {
            (Input::Table(columns), Examples::Rows(rows)) if columns.len() == rows.columns => {
                Some(Familiar::Rows(KnownColumns::fit(columns, rows, &data.labeled())))
            }
            (_, Examples::Rows(_)) => None,
            (_, Examples::Texts(texts)) => {
                Some(Familiar::Texts(KnownWords::fit(texts, &different_examples(data, KnownWords::REFERENCES))))
            }
            (_, Examples::Images(_)) => {
                let (chosen, mut features) = (different_examples(data, KnownImages::REFERENCES), Vec::new());
                self.predictor(gpu)?.blend(&data.examples, &chosen, Some(&mut features))?;
                KnownImages::fit(&features, self.trunk.as_ref().map_or(1, Frozen::stages)).map(Familiar::Images)
            }
        };
        Ok(())
    }
}

impl Predictor<'_> {
    /// Predicts for examples that follow the model's schema.
    pub fn predict(&self, examples: &Examples) -> Result<Predictions> {
        self.predict_chosen(examples, &(0..examples.len()).collect::<Vec<_>>())
    }

    /// Like [`predict`](Self::predict), and says for each example why its prediction is doubtful, if it is. No example gets
    /// a caution unless the model [`gives_cautions`](Model::gives_cautions).
    pub fn predict_with_cautions(&self, examples: &Examples) -> Result<(Predictions, Vec<Option<Caution>>)> {
        self.predict_chosen_with_cautions(examples, &Vec::from_iter(0..examples.len()))
    }

    /// What the heads see of each example: the features of the members, side by side. A GP's are divided by its
    /// lengths, so that distances mean what they do to the model. Trees add none, unless there is nothing else.
    pub fn features(&self, examples: &Examples) -> Result<Vec<Vec<f32>>> {
        let (mut rows, all) = (vec![Vec::new(); examples.len()], Vec::from_iter(0..examples.len()));
        self.each_member(examples, &all, None, |index, runner, examples, all| {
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

    /// Visits each member, by its index, with the `chosen` examples as it reads them: themselves, or the trunk's features of
    /// them. If there is a trunk, its features before their projection go to `unprojected`.
    fn each_member(
        &self,
        examples: &Examples,
        chosen: &[usize],
        unprojected: Option<&mut Vec<Vec<f32>>>,
        mut visit: impl FnMut(usize, &Runner, &Examples, &[usize]) -> Result<()>,
    ) -> Result<()> {
        let encode = |trunk: &Extractor| {
            let features = trunk.unprojected(examples, chosen)?;
            let rows = as_rows(&Vec::from_iter(features.iter().flat_map(|row| trunk.project(row))), trunk.width());
            unprojected.into_iter().for_each(|kept| kept.clone_from(&features));
            Ok::<_, Error>(rows)
        };
        let (rows, all) = (self.on_device.trunk.as_ref().map(encode).transpose()?, Vec::from_iter(0..chosen.len()));
        self.on_device.runners.iter().enumerate().try_for_each(|(index, runner)| match &rows {
            Some(rows) if self.model.members[index].reads_trunk() => visit(index, runner, rows, &all),
            _ => visit(index, runner, examples, chosen),
        })
    }

    fn zeros(&self, examples: usize) -> Outputs {
        Outputs::zeros(examples, self.model.schema.classes.as_ref().map_or(1, Vec::len))
    }

    /// The members' weighted outputs. `features` gets those by which an image is judged familiar or not: the trunk's, before
    /// a projection drops all that the training images did not vary in, or else the first member's.
    fn blend(&self, examples: &Examples, chosen: &[usize], features: Option<&mut Vec<Vec<f32>>>) -> Result<Outputs> {
        let (of_trunk, mut of_member) = if self.model.trunk.is_some() { (features, None) } else { (None, features) };
        let mut blend = self.zeros(chosen.len());
        self.each_member(examples, chosen, of_trunk, |index, runner, examples, chosen| {
            let mut outputs = runner.outputs_and_features(examples, chosen, runner.chunk_len(), of_member.take())?;
            self.add_to(&mut blend, &self.model.members[index], outputs.remove(0));
            Ok(())
        })?;
        Ok(blend)
    }

    fn add_to(&self, blend: &mut Outputs, member: &Member, mut outputs: Outputs) {
        if let (Some(units), &Calibration::Regression { mean, std, .. }) = (member.units, &self.model.calibration) {
            units.convert(&mut outputs, [mean, std]);
        }
        blend.add(&outputs, member.weight);
    }

    /// Each member's scaling, if all read a table's rows.
    fn scalings(&self) -> Option<Vec<&Scaling>> {
        let all = self.model.members.iter().map(|member| &member.architecture.network.preprocessing);
        all.map(|it| if let Preprocessing::Table(scaling) = it { Some(scaling) } else { None }).collect()
    }

    /// Like [`Self::blend`], but members with the same scaling share its result, which costs as much as a small network.
    fn blend_rows(&self, scalings: &[&Scaling], rows: &Rows, chosen: &[usize]) -> Result<Outputs> {
        let firsts = Vec::from_iter(scalings.iter().map(|own| scalings.iter().take_while(|it| *it != own).count()));
        let mut all = Outputs::default();
        for block in chosen.chunks(self.on_device.runners.iter().map(Runner::chunk_len).max().unwrap_or(1)) {
            let (mut inputs, mut blend) = (vec![None; scalings.len()], self.zeros(block.len()));
            for ((member, runner), &first) in self.model.members.iter().zip(&self.on_device.runners).zip(&firsts) {
                let inputs = inputs[first].get_or_insert_with(|| scalings[first].inputs(rows, block));
                self.add_to(&mut blend, member, runner.outputs_of_scaled(inputs, block.len())?);
            }
            all.values.extend(blend.values);
            all.variances.extend(blend.variances);
        }
        Ok(all)
    }

    pub(crate) fn predict_chosen(&self, examples: &Examples, chosen: &[usize]) -> Result<Predictions> {
        let mut predictions = self.plain_predictions(examples, chosen, None)?;
        if let Some((known, columns, rows)) = self.known_columns(examples) {
            let plain = |rows: Rows| {
                let all = Vec::from_iter(0..rows.len());
                self.plain_predictions(&Examples::Rows(rows), &all, None)
            };
            widen((known, columns, &self.model.calibration), (rows, chosen), &mut predictions, plain)?;
        }
        Ok(predictions)
    }

    pub(super) fn predict_chosen_with_cautions(
        &self,
        examples: &Examples,
        chosen: &[usize],
    ) -> Result<(Predictions, Vec<Option<Caution>>)> {
        if let Some(Familiar::Images(known)) = &self.model.familiar {
            let mut features = Vec::new();
            return Ok((self.plain_predictions(examples, chosen, Some(&mut features))?, known.cautions(&features)));
        }
        let cautions = match (&self.model.familiar, examples, self.known_columns(examples)) {
            (Some(Familiar::Texts(known)), Examples::Texts(texts), _) => known.cautions(texts, chosen),
            (.., Some((known, columns, rows))) => chosen.iter().map(|&i| known.caution(columns, rows.row(i))).collect(),
            (.., None) => vec![None; chosen.len()],
        };
        Ok((self.predict_chosen(examples, chosen)?, cautions))
    }

    /// What the model knows of its columns, if it knows them and the examples are rows of them.
    fn known_columns<'e>(&self, examples: &'e Examples) -> Option<(&KnownColumns, &[Column], &'e Rows)> {
        let (Some(Familiar::Rows(known)), Input::Table(columns), Examples::Rows(rows)) =
            (&self.model.familiar, &self.model.schema.input, examples)
        else {
            return None;
        };
        (rows.columns == columns.len() && rows.columns > 0).then_some((known, columns, rows))
    }

    /// The calibrated blend, with no regard to how familiar the examples are. `features` is as for [`Self::blend`].
    fn plain_predictions(
        &self,
        examples: &Examples,
        chosen: &[usize],
        features: Option<&mut Vec<Vec<f32>>>,
    ) -> Result<Predictions> {
        let blend = match (self.scalings(), examples) {
            (Some(scalings), Examples::Rows(rows)) if scalings.iter().all(|it| it.columns() == rows.columns) => {
                self.blend_rows(&scalings, rows, chosen)?
            }
            _ => self.blend(examples, chosen, features)?,
        };
        if !blend.is_finite() {
            return Err(Error::Check(
                "the model gave a prediction that is not finite; train it again with a lower --lr".into(),
            ));
        }
        Ok(self.model.calibration.apply(&blend, 0..chosen.len()))
    }
}
