//! What a caller asks of one round of optimisation.

use crate::data::Dataset;
use crate::model::{Model, Pretrained};
use crate::notices::note;
use crate::settings::{CLASS, COUNT};
use crate::{Error, Result};

const MOST_PICKS: usize = 500;
const MOST_GOALS: usize = 8;
/// With fewer labels, a round only explores.
pub(super) const FEWEST_LABELS: usize = 5;
/// The share of measurements that an [`Outlook`] should hold, and how many standard deviations that takes.
pub(super) const LEVEL: f64 = 0.9;
pub(super) const REACH: f64 = 1.645;

/// Which way is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Higher.
    Maximize,
    /// Lower.
    Minimize,
}

/// A number to make high or low.
#[derive(Clone, Copy, Debug)]
pub struct Goal<'a> {
    /// The examples, with that number as their label. All goals of a round have the same examples in the same order.
    pub data: &'a Dataset,
    /// Which way is better.
    pub direction: Direction,
    /// A model of that number, which the data was read [`like`](crate::data::ReadOptions::like). Without it,
    /// `optimise` trains one.
    pub model: Option<&'a Model>,
}

/// What to `optimise` or `design` for. Start from the default.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Round<'a> {
    /// With several, the picks are spread over their trade-off.
    pub goals: &'a [Goal<'a>],
    /// How many picks.
    pub count: usize,
    /// For images or texts: the encoder to build on. By default the model's, if it has one.
    pub pretrained: Option<&'a Pretrained>,
    /// Decides the random draws.
    pub seed: u64,
}

/// What a measurement is expected to give.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outlook {
    /// The prediction.
    pub prediction: f64,
    /// The ends of its 90% interval.
    pub interval: [f64; 2],
}

impl Goal<'_> {
    /// Times this, higher is better.
    pub(super) fn sign(&self) -> f64 {
        match self.direction {
            Direction::Maximize => 1.0,
            Direction::Minimize => -1.0,
        }
    }

    pub(super) fn label(&self, example: usize) -> Option<f64> {
        self.data.labels.number(example)
    }

    /// The labels of these examples, so that higher is better.
    pub(super) fn gains(&self, examples: &[usize]) -> Vec<f64> {
        examples.iter().filter_map(|&i| Some(self.sign() * self.label(i)?)).collect()
    }

    pub(super) fn name(&self) -> String {
        self.data.schema.target.as_ref().map_or("the label".into(), |name| format!("{name:?}"))
    }

    pub(super) fn has_enough_labels(&self) -> bool {
        can_be_fitted(&self.gains(&self.data.labeled()))
    }

    /// Says that the round explores, for want of this goal's labels.
    pub(super) fn note_too_few_labels(&self) {
        let need = format!("{} needs {FEWEST_LABELS} labels that are not all equal to be predicted", self.name());
        note!("only_exploring", format!("{need}, and has {}; so this round only explores", self.data.labeled().len()));
    }
}

pub(super) fn can_be_fitted(values: &[f64]) -> bool {
    values.len() >= FEWEST_LABELS && values.iter().any(|&value| value != values[0])
}

impl Round<'_> {
    pub(super) fn check(&self, data: &Dataset) -> Result<()> {
        let has_classes = |goal: &&Goal| {
            !goal.data.schema.task().is_numeric() || goal.model.is_some_and(|it| !it.schema().task().is_numeric())
        };
        let fits = |goal: &Goal| [goal.data.examples.len(), goal.data.labels.len()] == [data.examples.len(); 2];
        let problem = if !(1..=MOST_PICKS).contains(&self.count) {
            format!("with a goal or a space, {COUNT} must be from 1 to {MOST_PICKS}")
        } else if self.goals.len() > MOST_GOALS {
            format!("there can be at most {MOST_GOALS} goals")
        } else if let Some(goal) = self.goals.iter().find(has_classes) {
            format!(
                "{} holds classes, and only a number can be made high or low; {CLASS} hunts for a class",
                goal.name()
            )
        } else if !self.goals.iter().all(fits) {
            "the goals do not have the same examples".into()
        } else {
            return self.pretrained.map_or(Ok(()), |pretrained| pretrained.require_suited(data));
        };
        Err(Error::Input(problem))
    }
}
