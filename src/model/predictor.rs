//! Predicting with a model on a device.

use std::rc::Rc;

use super::blend::{Blend, runners};
use super::familiar::{Familiar, KnownColumns, KnownImages, KnownSpread, KnownWords, different_examples, widen};
use super::{Caution, Extractor, Frozen, HeadSpec, Member, Model, Novelty, Outputs, Predictions, Runner, as_rows};
use crate::data::{Column, Dataset, Examples, Input, Rows, SplitKind};
use crate::gpu::Gpu;
use crate::metrics::Estimate;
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
    /// Those of each of the model's other blends.
    other_runners: Vec<Vec<Runner>>,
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

    /// Stores what it needs to tell an input that is unlike the `data` that it was trained on, in which so many examples are
    /// `independent` of each other.
    pub(crate) fn learn_what_is_familiar(&mut self, gpu: &Gpu, data: &Dataset, independent: usize) -> Result<()> {
        self.familiar = match (&data.schema.input, &data.examples) {
            (Input::Table(columns), Examples::Rows(rows)) if columns.len() == rows.columns => {
                let is_optional = |column: usize| self.schema.optional_columns.contains(&columns[column].name);
                let order = self.novelty.as_ref().and_then(|novelty| Some(novelty.period.as_ref()?.column));
                let is_judged = |column: usize| !is_optional(column) && order != Some(column);
                self.spread = KnownSpread::fit(columns, rows, is_judged, independent);
                let mut known = KnownColumns::fit(columns, rows, &data.labeled());
                (0..columns.len())
                    .filter(|&column| is_optional(column))
                    .for_each(|column| known.accept_anything(column));
                let is_time = |&column: &usize| order == Some(column) || columns[column].kind.is_date();
                (0..columns.len()).filter(is_time).for_each(|column| known.accept_later(column));
                Some(Familiar::Rows(known))
            }
            (_, Examples::Rows(_)) => None,
            (_, Examples::Texts(texts)) => Some(Familiar::Texts(KnownWords::fit(
                texts,
                data.word_rules,
                &different_examples(data, KnownWords::REFERENCES),
            ))),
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
            self.own_blend().add_to(&mut blend, &self.model.members[index], outputs.remove(0));
            Ok(())
        })?;
        Ok(blend)
    }

    fn own_blend(&self) -> Blend<'_> {
        Blend { members: &self.model.members, runners: &self.on_device.runners, calibration: &self.model.calibration }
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
        match (&self.model.novelty, examples) {
            (Some(novelty), Examples::Rows(rows)) if novelty.suits(rows.columns) => {
                self.by_kind_of_row(novelty, examples, rows, chosen)
            }
            _ => self.by_own_blend(examples, chosen, features),
        }
    }

    fn by_own_blend(
        &self,
        examples: &Examples,
        chosen: &[usize],
        features: Option<&mut Vec<Vec<f32>>>,
    ) -> Result<Predictions> {
        let own = self.own_blend();
        let outputs = own.of_rows(examples, chosen)?.map_or_else(|| self.blend(examples, chosen, features), Ok)?;
        own.calibrated(&outputs)
    }

    /// Gives each row the blend for its kind: from a known group or a new one, from the labels' period or outside it.
    fn by_kind_of_row(
        &self,
        novelty: &Novelty,
        examples: &Examples,
        rows: &Rows,
        chosen: &[usize],
    ) -> Result<Predictions> {
        let splits = Vec::from_iter(chosen.iter().map(|&row| novelty.split_of(rows.row(row))));
        let served_by = |wanted: Option<SplitKind>| -> (Vec<usize>, Vec<usize>) {
            let is_served = |&position: &usize| novelty.blend_for(splits[position]).map(|blend| blend.split) == wanted;
            (0..chosen.len()).filter(is_served).map(|position| (position, chosen[position])).unzip()
        };
        let mut all = self.model.calibration.apply(&self.zeros(chosen.len()), 0..chosen.len());
        let (positions, own) = served_by(None);
        if !own.is_empty() {
            all.replace(&positions, self.by_own_blend(examples, &own, None)?);
        }
        for (other, runners) in novelty.blends.iter().zip(&self.on_device.other_runners) {
            let (positions, own) = served_by(Some(other.split));
            let blend = Blend { members: &other.members, runners, calibration: &other.calibration };
            let damaged = || Error::input("the model's blends do not fit its columns; train it again");
            all.replace(&positions, blend.calibrated(&blend.of_rows(examples, &own)?.ok_or_else(damaged)?)?);
        }
        if let Predictions::Values(estimates) = &mut all {
            for ((Estimate { std, split, .. }, &kind), &row) in estimates.iter_mut().zip(&splits).zip(chosen) {
                *split = novelty.blend_for(kind).map(|blend| blend.split);
                *std *= novelty.period.as_ref().map_or(1.0, |period| period.widening(rows.row(row)));
            }
        }
        Ok(all)
    }
}
