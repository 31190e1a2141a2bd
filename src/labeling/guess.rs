//! The live model's prediction for one example.

use serde_json::{Value, json};

use super::ledger::label_of_tags;
use super::session::Fit;
use crate::data::tags_in;
use crate::metrics::{Estimate, Surprise, chance_of_all_tags, ranked, tags_from};
use crate::model::Predictions;
use crate::recipes::live::LiveModel;

/// For a normal error, the half-width of the interval that holds 90%.
const REACH: f64 = 1.645;

pub(super) enum Guess<'a> {
    Number(Estimate, &'a LiveModel),
    Class(&'a [String], Vec<f64>),
    /// The names of all tags, their probabilities, and the threshold from which a tag is guessed.
    Tags(&'a [String], Vec<f64>, f64),
}

impl Guess<'_> {
    pub(super) fn to_json(&self) -> Value {
        match self {
            Self::Number(Estimate { mean, std, .. }, _) => {
                json!({ "value": mean, "lower": mean - REACH * std, "upper": mean + REACH * std })
            }
            Self::Class(names, shares) => {
                json!({ "label": names[ranked(shares)[0]], "confidence": shares[ranked(shares)[0]] })
            }
            Self::Tags(names, chances, threshold) => {
                let tags =
                    Vec::from_iter(tags_from(chances, *threshold).into_iter().map(|tag| names[tag as usize].clone()));
                json!({ "label": label_of_tags(tags.clone()), "tags": tags, "confidence": chance_of_all_tags(chances, *threshold) })
            }
        }
    }

    /// The probability of the class with this index, if no other class is likelier.
    pub(super) fn confidence_in(&self, class: usize) -> Option<f64> {
        let Self::Class(_, shares) = self else { return None };
        shares.iter().all(|&share| share <= shares[class]).then_some(shares[class])
    }

    /// How much the guess disagrees with a label.
    pub(super) fn surprise(&self, label: &str) -> Option<Surprise> {
        match self {
            Self::Number(estimate, model) => model.surprise(label.parse().ok()?, *estimate),
            Self::Class(names, shares) => {
                Some(Surprise::of_class(shares[names.iter().position(|name| name == label)?], names.len()))
            }
            Self::Tags(names, chances, _) => {
                let position = |tag: &String| Some(names.iter().position(|name| name == tag)? as u32);
                Some(Surprise::of_tags(&tags_in(label).iter().map(position).collect::<Option<Vec<_>>>()?, chances))
            }
        }
    }
}

impl Fit {
    /// The guesses for those of the examples that have features.
    pub(super) fn guesses(&self, examples: impl IntoIterator<Item = usize>) -> Vec<(usize, Guess<'_>)> {
        let Some(model) = &self.model else { return Vec::new() };
        let examples = Vec::from_iter(examples.into_iter().filter(|&example| model.features().has(example)));
        let guesses = match model.predict(&examples) {
            Predictions::Values(all) => Vec::from_iter(all.into_iter().map(|estimate| Guess::Number(estimate, model))),
            others => {
                let guess = |shares: &Vec<f64>| match model.tag_threshold() {
                    Some(threshold) => Guess::Tags(&self.classes, shares.clone(), threshold),
                    None => Guess::Class(&self.classes, shares.clone()),
                };
                others.probabilities().iter().map(guess).collect()
            }
        };
        examples.into_iter().zip(guesses).collect()
    }
}
