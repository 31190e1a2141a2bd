//! The one loop that predicts the examples of a source, for every target of a model, and keeps count of their cautions.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::sync::Arc;

use crate::Result;
use crate::data::{Chunk, Examples};
use crate::model::{BatchShift, Caution, Cautioned, Model, Predictions};
use crate::notices::Notice;

/// One example, with an answer for each target.
pub struct PredictedRow {
    /// The example's id, as a label file would give it.
    pub id: String,
    /// Its file could not be read, so its answers mean nothing.
    pub is_unreadable: bool,
    /// In the order of the models.
    pub answers: Vec<Answer>,
}

/// One target's prediction for one example.
pub struct Answer {
    /// The examples of its chunk and their predictions, and its own index among them.
    chunk: Rc<(Examples, Predictions)>,
    index: usize,
    /// Why the prediction is doubtful, if it is.
    pub caution: Option<Caution>,
}

impl Answer {
    pub(crate) fn prediction(&self) -> (&Predictions, usize) {
        (&self.chunk.1, self.index)
    }

    /// Its example alone.
    pub(crate) fn example(&self) -> Examples {
        self.chunk.0.select(&[self.index])
    }

    pub(crate) fn fingerprint(&self) -> u64 {
        self.chunk.0.fingerprint(self.index)
    }

    /// The probabilities of the classes; or the mean, the standard deviation and the ends of the interval at this
    /// `level`.
    pub fn numbers(&self, model: &Model, level: f64) -> Vec<f64> {
        let (predictions, index) = self.prediction();
        let of_estimate = predictions.estimates().get(index).into_iter();
        let spread =
            of_estimate.flat_map(|&it| [it.std].into_iter().chain(model.interval(it, level).unwrap_or_default()));
        predictions.outputs(index).iter().copied().chain(spread).collect()
    }
}

impl PredictedRow {
    /// The first caution of any target.
    pub fn caution(&self) -> Option<&Caution> {
        self.answers.iter().find_map(|answer| answer.caution.as_ref())
    }
}

/// The examples of a source, as one model reads them.
pub type Chunks<'a> = Box<dyn Iterator<Item = Result<Chunk>> + 'a>;
/// Predicts some examples with the model of this index.
type Predict<'a> = Box<dyn Fn(usize, &Examples) -> Result<Cautioned> + 'a>;

/// Each target's model has its own columns, so each reads the source for itself, and all go through it in step.
pub struct PredictedRows<'a> {
    models: &'a [Arc<Model>],
    sources: Vec<Chunks<'a>>,
    predict: Predict<'a>,
    /// For each target, the rows that are predicted but not yet given out.
    waiting: Vec<VecDeque<PredictedRow>>,
    readable: usize,
    cautions_by_cause: BTreeMap<String, usize>,
    /// Watches only the first target's examples.
    shift: BatchShift,
    partly_read: usize,
}

impl<'a> PredictedRows<'a> {
    pub(crate) fn new(models: &'a [Arc<Model>], sources: Vec<Chunks<'a>>, predict: Predict<'a>) -> Self {
        Self {
            models,
            sources,
            predict,
            waiting: models.iter().map(|_| VecDeque::new()).collect(),
            readable: 0,
            cautions_by_cause: BTreeMap::new(),
            shift: BatchShift::default(),
            partly_read: 0,
        }
    }

    fn predict_next_chunk(&mut self, target: usize) -> Result<()> {
        let Some(Chunk { ids, examples, unreadable, .. }) = self.sources[target].next().transpose()? else {
            return Ok(());
        };
        let (predictions, cautions) = (self.predict)(target, &examples)?;
        if target == 0 {
            let readable = Vec::from_iter((0..ids.len()).filter(|&i| !unreadable[i]));
            let doubtful = readable.iter().filter(|&&i| cautions[i].is_some()).count();
            self.shift.add(&self.models[0], &examples, &readable, doubtful);
            self.partly_read += self.models[0].tokens().map_or(0, |tokens| tokens.count_partly_read(&examples));
        }
        let chunk = Rc::new((examples, predictions));
        self.waiting[target].extend(ids.into_iter().zip(cautions).enumerate().map(|(index, (id, caution))| {
            let answer = Answer { chunk: chunk.clone(), index, caution: caution.filter(|_| !unreadable[index]) };
            PredictedRow { id, is_unreadable: unreadable[index], answers: vec![answer] }
        }));
        Ok(())
    }

    fn next_row(&mut self) -> Result<Option<PredictedRow>> {
        for target in 0..self.models.len() {
            if self.waiting[target].is_empty() {
                self.predict_next_chunk(target)?;
            }
        }
        let Some(mut row) = self.waiting[0].pop_front() else { return Ok(None) };
        let of_other_targets = self.waiting[1..].iter_mut().filter_map(VecDeque::pop_front);
        row.answers.extend(of_other_targets.flat_map(|other| other.answers));
        self.readable += usize::from(!row.is_unreadable);
        row.caution().inspect(|caution| *self.cautions_by_cause.entry(caution.cause().into()).or_default() += 1);
        Ok(Some(row))
    }

    /// What the user should know of all rows so far.
    pub fn notices(&self) -> Vec<Notice> {
        let partly_read = self.models[0].tokens().and_then(|tokens| tokens.partly_read(self.partly_read));
        let shift = self.shift.warning(&self.models[0]).map(|warning| Notice::warning("batch_shift", warning));
        let doubtful = self.cautions_by_cause.iter().max_by_key(|(_, count)| **count).map(|(cause, _)| {
            let count: usize = self.cautions_by_cause.values().sum();
            let because = if self.cautions_by_cause.len() > 1 { "most often because" } else { "because" };
            let verb = if count == 1 { "is" } else { "are" };
            let finding = format!("{count} of {} predictions {verb} doubtful, {because} {cause}", self.readable);
            Notice::warning("doubtful_predictions", finding)
        });
        [partly_read, shift, doubtful].into_iter().flatten().collect()
    }
}

impl Iterator for PredictedRows<'_> {
    type Item = Result<PredictedRow>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_row().transpose()
    }
}
