//! Finding the training labels that are likeliest to be wrong.
//!
//! Each label is compared with what a model predicts without having seen that label. Wrong labels also mislead the
//! models that judge the others, so this is done in rounds, and each round hides the previous round's suspects from
//! training.

use std::collections::HashMap;

use serde_json::Value;

use super::training::train_quietly;
use super::{Method, Options};
use crate::data::{Dataset, target_of};
use crate::gpu::Gpu;
use crate::model::Predictions;
use crate::notices::warning;
use crate::ordering::OrderBy;
use crate::train::Observer;
use crate::{Error, Result};

const ROUNDS: usize = 3;
/// A round hides at most this share of the labels.
const MOST_HIDDEN: f64 = 0.15;

/// A label, and how much it disagrees with the others.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Suspect {
    /// The example's index in the data.
    pub example: usize,
    /// What the other labels suggest that its label is: a number, the name of a class, or a list of tags.
    pub suggested: Value,
    /// For a number, its distance from the suggested one, in standard deviations. For a class, the natural logarithm
    /// of how many times likelier the likeliest other class is. For tags, that of the odds against the most doubtful tag.
    pub score: f64,
}

/// How the labels of a kind of target are judged.
pub(crate) trait Audited {
    /// The method of the judging models, for this number of `labels`.
    fn judging_method(&self, labels: usize) -> Method;

    /// The suspects before any model is fitted.
    fn first_suspects(&self, _: &Dataset) -> Vec<Suspect> {
        Vec::new()
    }

    /// Judges an example's label by the `predictions` at `index`. `rounds` is kept for that example from round to
    /// round.
    fn judge(
        &self,
        data: &Dataset,
        example: usize,
        prediction: (&Predictions, usize),
        rounds: &mut Vec<Vec<f64>>,
    ) -> Option<Suspect>;

    /// A suspect with a higher score is hidden from the next round.
    fn least_hidden_score(&self, data: &Dataset) -> f64;
}

/// The labels of the data, from the likeliest to be wrong to the least likely. Labels that cannot be held out, such as
/// the only label of a class, are left out with a warning.
///
/// Of the `options`, it uses the `seed`, `no_flip` and the frozen `pretrained` encoder. It judges with the quick
/// default learners, whatever their `method` is.
pub fn audit(gpu: &Gpu, data: &Dataset, options: &Options, observer: &mut Observer) -> Result<Vec<Suspect>> {
    let target: &dyn Audited = target_of!(data.schema.task());
    let mut suspects = worst_first(target.first_suspects(data).into_iter());
    let mut rounds = HashMap::<usize, Vec<Vec<f64>>>::new();
    for round in 0..ROUNDS {
        let options = Options {
            method: target.judging_method(data.labeled().len()),
            // Naming a fixed encoder keeps `auto` from adding a network, which would hold out only one fold.
            encoder: data.examples.learnable().fixed_encoder().filter(|_| options.pretrained.is_none()),
            pretrained: options.pretrained.clone(),
            no_flip: options.no_flip,
            seed: options.seed.wrapping_add(round as u64),
            ..Options::default()
        };
        let hidden = to_hide(data, &suspects, target.least_hidden_score(data));
        let mut judged = HashMap::new();
        for (examples, predictions) in judge(gpu, data, &hidden, &options, observer)? {
            for (index, example) in examples.into_iter().enumerate() {
                let suspect = target.judge(data, example, (&predictions, index), rounds.entry(example).or_default());
                judged.extend(suspect.map(|suspect| (example, suspect)));
            }
        }
        // A label that this round could not hold out keeps the verdict of an earlier round.
        let earlier = suspects.into_iter().filter(|suspect| round > 0 && !judged.contains_key(&suspect.example));
        suspects = worst_first(Vec::from_iter(earlier).into_iter().chain(judged.into_values()));
    }
    match data.labeled().len() - suspects.len() {
        _ if suspects.is_empty() => return Err(Error::input("there are too few labels to check any; label more")),
        0 => {}
        count => warning!(
            "labels_unchecked",
            format!("a label cannot be checked if it is the only one of its class; that holds for {count} here")
        ),
    }
    Ok(suspects)
}

/// Predictions for the labeled examples by models that have not seen their labels, nor any of the `hidden` ones.
fn judge(
    gpu: &Gpu,
    data: &Dataset,
    hidden: &[usize],
    options: &Options,
    observer: &mut Observer,
) -> Result<Vec<(Vec<usize>, Predictions)>> {
    let mut rest = data.clone();
    hidden.iter().for_each(|&example| rest.labels.remove(example));
    let trained = train_quietly(gpu, &rest, options, observer)?;
    let of_hidden = trained.model.predictor(gpu)?.predict_chosen(&data.examples, hidden)?;
    Ok(trained.held_out_predictions.into_iter().chain([(hidden.to_vec(), of_hidden)]).collect())
}

/// The examples of the worst `suspects`. Each class keeps at least two thirds of its labels.
fn to_hide(data: &Dataset, suspects: &[Suspect], least_score: f64) -> Vec<usize> {
    let mut spare = HashMap::<Option<u32>, f64>::new();
    let class = |example: usize| data.labels.class(example);
    data.labeled().into_iter().for_each(|example| *spare.entry(class(example)).or_default() += 1.0 / 3.0);
    let can_be_spared = |&example: &usize| {
        let left = spare.entry(class(example)).or_default();
        *left -= 1.0;
        *left > -1e-6
    };
    let examples = suspects.iter().take_while(|suspect| suspect.score > least_score).map(|suspect| suspect.example);
    examples.filter(can_be_spared).take((MOST_HIDDEN * data.labeled().len() as f64) as usize).collect()
}

fn worst_first(suspects: impl Iterator<Item = Suspect>) -> Vec<Suspect> {
    let mut suspects = Vec::from_iter(suspects);
    suspects.order_by(|a, b| b.score.total_cmp(&a.score).then(a.example.cmp(&b.example)));
    suspects
}
