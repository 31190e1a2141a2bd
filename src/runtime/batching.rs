//! Predicting for many threads at once. Calls that arrive while the device is busy are batched for its next turn.

use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};

use super::Runtime;
use crate::data::Examples;
use crate::model::{Cautioned, Model};
use crate::{Error, Result};

/// A batch takes in no more callers once it has this many examples.
const FULL_BATCH: usize = 1024;
/// All calls run on the device that suits this many examples, so an answer does not depend on the size of its batch.
const USUAL_BATCH: usize = 128;

struct Call {
    examples: Examples,
    reply: Sender<Result<Cautioned>>,
}

pub(crate) struct Batcher {
    model: Arc<Model>,
    waiting: Mutex<Vec<Call>>,
}

impl Batcher {
    /// Moves the model to the device, so that a model that cannot run is refused before any call.
    pub fn new(runtime: &Runtime, model: Arc<Model>) -> Result<Self> {
        runtime.with_gpu_and_predictor(&model, USUAL_BATCH, |_, _| Ok(()))?;
        Ok(Self { model, waiting: Mutex::default() })
    }

    /// Every call queues its examples and then takes a turn on the device, in which it serves the oldest waiting calls.
    /// So a lone call never waits for a batch to fill, and no call is left unserved.
    pub fn predict(&self, runtime: &Runtime, examples: Examples) -> Result<Cautioned> {
        let (reply, answer) = channel();
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner).push(Call { examples, reply });
        runtime.with_gpu_and_predictor(&self.model, USUAL_BATCH, |gpu, predictor| {
            serve(&self.take_batch(), |examples| {
                gpu.in_smaller_pieces_if_need_be(|| {
                    predictor.predict_cautiously(examples, &Vec::from_iter(0..examples.len()))
                })
            });
            Ok(())
        })?;
        answer.recv().unwrap_or_else(|_| Err(Error::Check("the prediction failed; try again".into())))
    }

    fn take_batch(&self) -> Vec<Call> {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let mut examples = 0;
        let has_room = |call: &&Call| {
            let had_room = examples < FULL_BATCH;
            examples += call.examples.len();
            had_room
        };
        let count = waiting.iter().take_while(has_room).count();
        waiting.drain(..count).collect()
    }
}

/// If the batch fails, its calls are tried one by one, so that one caller's input cannot fail another's.
fn serve(calls: &[Call], predict: impl Fn(&Examples) -> Result<Cautioned>) {
    let parts = Vec::from_iter(calls.iter().map(|call| &call.examples));
    let mut together = (calls.len() > 1).then(|| predict(&Examples::joined(&parts)?).ok()).flatten();
    for Call { examples, reply } in calls {
        drop(reply.send(match &mut together {
            Some((predictions, cautions)) => {
                Ok((predictions.take_first(examples.len()), cautions.drain(..examples.len()).collect()))
            }
            None => predict(examples),
        }));
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::model::Predictions;

    /// The answers to calls with these texts, and the number of predictions that they took. An empty text fails.
    fn served(calls: &[&[&str]]) -> (Vec<Option<Predictions>>, usize) {
        let turns = Cell::new(0);
        let lengths = |examples: &Examples| {
            turns.set(turns.get() + 1);
            let Examples::Texts(texts) = examples else { unreachable!() };
            let all = Predictions::Classes(texts.iter().map(|text| vec![text.len() as f64]).collect());
            if texts.iter().any(str::is_empty) {
                Err(Error::input("empty"))
            } else {
                Ok((all, vec![None; texts.len()]))
            }
        };
        let (reply, answers) = channel();
        let calls = calls.iter().map(|&texts| Call { examples: Examples::texts(texts), reply: reply.clone() });
        serve(&Vec::from_iter(calls), lengths);
        (answers.try_iter().map(|answer| answer.ok().map(|answer| answer.0)).collect(), turns.get())
    }

    #[test]
    fn calls_share_one_prediction_and_a_bad_one_fails_alone() {
        let of = |lengths: &[f64]| Some(Predictions::Classes(lengths.iter().map(|&length| vec![length]).collect()));
        assert_eq!(served(&[&["a", "bb"], &["ccc"]]), (vec![of(&[1.0, 2.0]), of(&[3.0])], 1));
        assert_eq!(served(&[&["a"], &[""], &["ccc"]]).0, [of(&[1.0]), None, of(&[3.0])]);
    }
}
