//! What a caller asks of one round of optimisation.

use crate::data::{Dataset, Requirements, are_one_name};
use crate::model::{Model, Pretrained};
use crate::settings::{CLASS, COUNT};
use crate::{Error, Result};

const MOST_PICKS: usize = 500;
const MOST_GOALS: usize = 8;
/// With fewer labels, a round only explores.
pub(super) const FEWEST_LABELS: usize = 5;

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

/// A measured number that a requirement bounds.
#[derive(Clone, Copy, Debug)]
pub struct Outcome<'a> {
    /// The goals' examples, with that number as their label.
    pub data: &'a Dataset,
    /// A model of that number, as for a [`Goal`].
    pub model: Option<&'a Model>,
}

/// What to `optimise` or `design` for. Start from the default.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Round<'a> {
    /// With several, the picks are spread over their trade-off.
    pub goals: &'a [Goal<'a>],
    /// What the picks must meet.
    pub requirements: Option<&'a Requirements>,
    /// The outcomes that the requirements bound, other than the goals.
    pub outcomes: &'a [Outcome<'a>],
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

    /// Whether it is the target with this name.
    pub(super) fn is_named(&self, name: &str) -> bool {
        self.data.schema.target.as_ref().is_some_and(|target| are_one_name(target, name))
    }
}

pub(super) fn can_be_fitted(values: &[f64]) -> bool {
    values.len() >= FEWEST_LABELS && values.iter().any(|&value| value != values[0])
}

impl<'a> Round<'a> {
    /// All that is measured: the goals, and then the other outcomes, each in the direction that its bounds favour.
    pub(crate) fn measured(&self) -> Vec<Goal<'a>> {
        let requirements = self.requirements.map_or(&[][..], |it| &it.on_outcomes);
        let as_goal = |&Outcome { data, model }: &Outcome<'a>| {
            let high = Goal { data, direction: Direction::Maximize, model };
            let own = requirements.iter().find(|own| own.column().is_some_and(|name| high.is_named(name)));
            if own.is_some_and(|own| own.bounds.max.is_finite()) {
                Goal { direction: Direction::Minimize, ..high }
            } else {
                high
            }
        };
        self.goals.iter().copied().chain(self.outcomes.iter().map(as_goal)).collect()
    }

    /// The quantity whose blanks say what is left to measure. A goal such as the cost may be known for every example,
    /// so it is the goal with the fewest labels, or failing that the other outcome with the fewest.
    pub(crate) fn lead(&self) -> Option<Goal<'a>> {
        let is_complete = |data: &Dataset| data.unlabeled().len() == data.origin.failed.len();
        let rank =
            |(index, it): &(usize, Goal)| (is_complete(it.data), *index >= self.goals.len(), it.data.labeled().len());
        self.measured().into_iter().enumerate().min_by_key(rank).map(|(_, lead)| lead)
    }

    pub(super) fn check(&self, data: &Dataset) -> Result<()> {
        let measured = self.measured();
        let known = self.requirements.iter().flat_map(|it| &it.on_inputs);
        let has_classes = |goal: &&Goal| {
            !goal.data.schema.task().is_numeric() || goal.model.is_some_and(|it| !it.schema().task().is_numeric())
        };
        let fits = |goal: &Goal| [goal.data.examples.len(), goal.data.labels.len()] == [data.examples.len(); 2];
        let problem = if !(1..=MOST_PICKS).contains(&self.count) {
            format!("with a goal or a space, {COUNT} must be from 1 to {MOST_PICKS}")
        } else if self.goals.len() > MOST_GOALS {
            format!("there can be at most {MOST_GOALS} goals")
        } else if let Some(goal) = measured.iter().find(has_classes) {
            format!(
                "{} holds classes, and only a number can be made high or low, or be bounded; {CLASS} hunts for a class",
                goal.name()
            )
        } else if !measured.iter().all(fits) || known.clone().any(|(_, sums)| sums.len() != data.examples.len()) {
            "the goals and the bounded columns do not have the same examples".into()
        } else {
            return self.pretrained.map_or(Ok(()), |pretrained| pretrained.require_suited(data));
        };
        Err(Error::Input(problem))
    }
}
