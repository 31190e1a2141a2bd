//! Predicting with a model, and scoring its predictions.

use serde::Serialize;

use super::{Extractor, Member, Model, Outputs, Runner, as_rows};
use crate::data::{Examples, Labels, Rows, Scaling};
use crate::gpu::Gpu;
use crate::metrics::{ClassificationScorer, ClassificationScores, Estimate, RegressionScorer, RegressionScores};
use crate::nn::Preprocessing;
use crate::{Error, Result};

/// One prediction per example.
#[derive(Clone, Debug, PartialEq)]
pub enum Predictions {
    /// Numbers; [`Model::interval`] gives their intervals.
    Values(Vec<Estimate>),
    /// Probabilities, in the order of the schema's classes.
    Classes(Vec<Vec<f64>>),
}

impl Predictions {
    /// The number of examples.
    pub fn len(&self) -> usize {
        match self {
            Self::Values(estimates) => estimates.len(),
            Self::Classes(probabilities) => probabilities.len(),
        }
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// A model on a device.
pub struct Predictor<'a> {
    model: &'a Model,
    trunk: Option<Extractor>,
    runners: Vec<Runner>,
}

impl Model {
    /// Moves the model to a device, and factors its GPs.
    pub fn predictor(&self, gpu: &Gpu) -> Result<Predictor<'_>> {
        let runners = self.members.iter().map(|member| {
            // Factoring leaves buffers as large as the factor in the pool.
            Runner::new(gpu, &member.architecture, 1, &member.arrays).inspect(|runner| {
                if runner.has_large_factor() {
                    gpu.trim()
                }
            })
        });
        let trunk = self.trunk.as_ref().map(|trunk| trunk.on(gpu)).transpose()?;
        Ok(Predictor { model: self, trunk, runners: runners.collect::<Result<_>>()? })
    }
}

impl<'a> Predictor<'a> {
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
        self.runners.iter().map(Runner::width).sum()
    }

    /// Starts an evaluation, with intervals that should hold the truth with probability `level`.
    pub fn evaluator(self, level: f64) -> Evaluator<'a> {
        let scorer = match &self.model.schema.classes {
            Some(classes) => Scorer::Classification(ClassificationScorer::new(classes)),
            None => Scorer::Regression(RegressionScorer::default()),
        };
        Evaluator { predictor: self, level, scorer, n: 0, n_seen: 0 }
    }

    /// Gives each member the `chosen` examples as it reads them.
    fn each_member(
        &self,
        examples: &Examples,
        chosen: &[usize],
        mut visit: impl FnMut(&Member, &Runner, &Examples, &[usize]) -> Result<()>,
    ) -> Result<()> {
        let encode =
            |trunk: &Extractor| trunk.features_of(examples, chosen).map(|rows| as_rows(&rows.concat(), trunk.width()));
        let (rows, all) = (self.trunk.as_ref().map(encode).transpose()?, Vec::from_iter(0..chosen.len()));
        self.model.members.iter().zip(&self.runners).try_for_each(|(member, runner)| match &rows {
            Some(rows) if member.reads_trunk() => visit(member, runner, rows, &all),
            _ => visit(member, runner, examples, chosen),
        })
    }

    fn blank(&self, examples: usize) -> Outputs {
        Outputs::zeros(examples, self.model.schema.classes.as_ref().map_or(1, Vec::len))
    }

    fn blend(&self, examples: &Examples, chosen: &[usize]) -> Result<Outputs> {
        let mut blend = self.blank(chosen.len());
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
        for block in chosen.chunks(self.runners.iter().map(Runner::chunk_len).max().unwrap_or(1)) {
            let (inputs, mut blend) = (scaling.inputs(rows, block), self.blank(block.len()));
            for (member, runner) in self.model.members.iter().zip(&self.runners) {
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

/// A model's scores on labeled data.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// The labeled examples that were scored.
    pub n: usize,
    /// How many of them, with the same label, the model was trained on.
    pub n_seen: usize,
    /// The scores.
    #[serde(flatten)]
    pub scores: Scores,
}

/// The scores of either task.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Scores {
    /// For numbers.
    Regression(RegressionScores),
    /// For classes.
    Classification(ClassificationScores),
}

enum Scorer {
    Regression(RegressionScorer),
    Classification(ClassificationScorer),
}

/// Scores a model on labeled data, one chunk at a time.
pub struct Evaluator<'a> {
    predictor: Predictor<'a>,
    level: f64,
    scorer: Scorer,
    n: usize,
    n_seen: usize,
}

impl Evaluator<'_> {
    /// Adds the examples that have a label.
    pub fn add(&mut self, examples: &Examples, labels: &Labels) -> Result<()> {
        let model = self.predictor.model;
        if labels.len() != examples.len() {
            return Err(Error::input(format!("{} examples came with {} labels", examples.len(), labels.len())));
        }
        let (chosen, prints): (Vec<_>, Vec<_>) =
            (0..examples.len()).filter_map(|i| Some((i, examples.labeled_fingerprint(labels, i)?))).unzip();
        match (&mut self.scorer, labels, self.predictor.predict_chosen(examples, &chosen)?) {
            (Scorer::Regression(scorer), Labels::Values(truths), Predictions::Values(estimates)) => {
                for (&truth, estimate) in truths.iter().flatten().zip(estimates) {
                    scorer.add(truth, estimate, model.interval(estimate, self.level).unwrap_or_default());
                }
            }
            (Scorer::Classification(scorer), Labels::Classes(truths), Predictions::Classes(probabilities)) => {
                truths.iter().flatten().zip(&probabilities).for_each(|(&truth, row)| scorer.add(truth, row));
            }
            _ => return Err(Error::input("the labels are not of the kind that the model predicts")),
        }
        self.n += chosen.len();
        self.n_seen += prints.iter().filter(|print| model.trained_on.binary_search(print).is_ok()).count();
        Ok(())
    }

    /// The scores of all that was added.
    pub fn finish(self) -> Result<Evaluation> {
        if self.n == 0 {
            return Err(Error::input("no example has a label to score; fill in the target, or use `scant predict`"));
        }
        let scores = match self.scorer {
            Scorer::Regression(scorer) => Scores::Regression(scorer.scores()),
            Scorer::Classification(scorer) => Scores::Classification(scorer.scores()),
        };
        Ok(Evaluation { n: self.n, n_seen: self.n_seen, scores })
    }
}
