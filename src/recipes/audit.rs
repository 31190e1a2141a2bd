//! Finding the training labels that are likeliest to be wrong.
//!
//! Each label is compared with what a model predicts that has not seen it. Wrong labels also mislead the models that judge
//! the others, so this is done in rounds, and each round hides the last one's suspects from training.

use std::collections::HashMap;
use std::sync::Arc;

use super::training::train_quietly;
use super::{Method, Options};
use crate::data::{Dataset, Labels};
use crate::gpu::Gpu;
use crate::metrics::{Estimate, ranked};
use crate::model::{Predictions, Pretrained};
use crate::notices::warning;
use crate::train::Observer;
use crate::{Error, Result};

const ROUNDS: usize = 3;
/// A round hides at most this share of the labels.
const MOST_HIDDEN: f64 = 0.15;
/// A number is a suspect from this many standard deviations on.
const SUSPECT_DEVIATIONS: f64 = 2.5;
const LEAST_PROBABILITY: f64 = 1e-9;
/// From this many labels on, numbers are judged by networks, as a GP would be slow.
const MANY_LABELS: usize = 2000;

/// A label, and how much it disagrees with the others.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Suspect {
    /// The example's index in the data.
    pub example: usize,
    /// What the other labels suggest that its label is.
    pub suggested: Guess,
    /// For a number, its distance from the suggested one, in standard deviations. For a class, the natural logarithm
    /// of how many times likelier the likeliest other class is.
    pub score: f64,
}

/// A predicted label.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Guess {
    /// A number.
    Number(f64),
    /// The name of a class.
    Class(String),
}

/// The labels of the data, from the likeliest to be wrong to the least likely. Those that cannot be held out, such as the
/// only label of a class, are left out with a warning.
///
/// Of the `options`, it uses the `seed`, `no_flip` and the frozen `pretrained` encoder. It judges with the quick default
/// learners, whatever their `method` is.
pub fn audit(gpu: &Gpu, data: &Dataset, options: &Options, observer: &mut Observer) -> Result<Vec<Suspect>> {
    let mut suspects = far_from_the_median(data);
    let mut probabilities = HashMap::<usize, Vec<Vec<f64>>>::new();
    for round in 0..ROUNDS {
        let options = judging_options(data, options.pretrained.clone(), options.no_flip, options.seed, round);
        let mut judged = HashMap::new();
        for (examples, predictions) in judge(gpu, data, &to_hide(data, &suspects), &options, observer)? {
            for (index, example) in examples.into_iter().enumerate() {
                let suspect = match &predictions {
                    Predictions::Values(all) => of_number(data, example, all[index]),
                    // A few wrong classes do little harm, so the mean of all rounds is better than the last alone.
                    Predictions::Classes(all) => {
                        let own = probabilities.entry(example).or_default();
                        own.push(all[index].clone());
                        of_class(data, example, own)
                    }
                };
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
            format!("{count} labels cannot be checked, as their class has no other label to judge them by")
        ),
    }
    Ok(suspects)
}

fn judging_options(
    data: &Dataset,
    pretrained: Option<Arc<Pretrained>>,
    no_flip: bool,
    seed: u64,
    round: usize,
) -> Options {
    let method = match data.labels {
        Labels::Classes(_) => Method::Auto,
        Labels::Values(_) if data.labeled().len() < MANY_LABELS => Method::Gp,
        Labels::Values(_) => Method::Nn,
    };
    // Naming a fixed encoder keeps `auto` from adding a network, which would hold out only one fold.
    let encoder = data.examples.learnable().fixed_encoder().filter(|_| pretrained.is_none());
    let seed = seed.wrapping_add(round as u64);
    Options { method, encoder, pretrained, no_flip, seed, ..Options::default() }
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
fn to_hide(data: &Dataset, suspects: &[Suspect]) -> Vec<usize> {
    let mut spare = HashMap::<Option<String>, f64>::new();
    let class = |example: usize| data.schema.classes.as_ref().and(data.label(example));
    data.labeled().into_iter().for_each(|example| *spare.entry(class(example)).or_default() += 1.0 / 3.0);
    let least_score = if data.schema.classes.is_some() { 0.0 } else { SUSPECT_DEVIATIONS };
    let can_be_spared = |&example: &usize| {
        let left = spare.entry(class(example)).or_default();
        *left -= 1.0;
        *left > -1e-6
    };
    let examples = suspects.iter().take_while(|suspect| suspect.score > least_score).map(|suspect| suspect.example);
    let hidden =
        Vec::from_iter(examples.filter(can_be_spared).take((MOST_HIDDEN * data.labeled().len() as f64) as usize));
    // Where nearly all labels are equal, the few others are all there is to learn. A model without them would be certain, and
    // find each of them impossibly far off.
    let mut counts = HashMap::<Option<String>, usize>::new();
    data.labeled().into_iter().for_each(|example| *counts.entry(data.label(example)).or_default() += 1);
    let unusual = data.labeled().len() - counts.into_values().max().unwrap_or(0);
    if data.schema.classes.is_none() && 4 * unusual <= data.labeled().len() { Vec::new() } else { hidden }
}

/// The suspects before any model is fitted. A wild number would otherwise set the scale of the first one.
fn far_from_the_median(data: &Dataset) -> Vec<Suspect> {
    let Labels::Values(values) = &data.labels else { return Vec::new() };
    let median = |mut values: Vec<f64>| {
        values.sort_by(f64::total_cmp);
        values.get(values.len() / 2).copied().unwrap_or_default()
    };
    let mean = median(values.iter().flatten().copied().collect());
    // For normal values, 1.48 times the median distance is the standard deviation.
    let std = 1.48 * median(values.iter().flatten().map(|value| (value - mean).abs()).collect());
    let labeled = data.labeled().into_iter().filter(|_| std > 0.0);
    worst_first(labeled.filter_map(|example| of_number(data, example, Estimate::new(mean, std))))
}

fn of_number(data: &Dataset, example: usize, Estimate { mean, std, .. }: Estimate) -> Option<Suspect> {
    let Labels::Values(values) = &data.labels else { return None };
    let truth = data.censored.truth(example, values[example]?, mean);
    Some(Suspect { example, suggested: Guess::Number(mean), score: (truth - mean).abs() / std })
}

/// `rounds` holds the probabilities that each round gave the classes.
fn of_class(data: &Dataset, example: usize, rounds: &[Vec<f64>]) -> Option<Suspect> {
    let (Labels::Classes(labels), Some(names)) = (&data.labels, &data.schema.classes) else { return None };
    let mean = |class: usize| rounds.iter().map(|round| round[class]).sum::<f64>() / rounds.len() as f64;
    let (label, order) = (labels[example]? as usize, ranked(&Vec::from_iter((0..names.len()).map(mean))));
    let rival = *order.iter().find(|&&class| class != label)?;
    // A ratio finds more wrong labels than a difference does, since it also counts a class that is ruled out where
    // several others share the probability.
    let score = (mean(rival).max(LEAST_PROBABILITY) / mean(label).max(LEAST_PROBABILITY)).ln();
    Some(Suspect { example, suggested: Guess::Class(names[order[0]].clone()), score })
}

fn worst_first(suspects: impl Iterator<Item = Suspect>) -> Vec<Suspect> {
    let mut suspects = Vec::from_iter(suspects);
    suspects.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.example.cmp(&b.example)));
    suspects
}
