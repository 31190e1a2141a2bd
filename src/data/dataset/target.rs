//! The kinds of target, and the labels of examples.

use std::str::FromStr;

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use crate::Result;

/// What is predicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Task {
    /// A number.
    Regression,
    /// One of several classes.
    Classification,
    /// Any number of classes at once.
    Tags,
}

/// The type that stands for a task. Each layer uses this once, to reach the trait that it asks of all kinds of target.
macro_rules! target_of {
    ($task:expr) => {
        match $task {
            $crate::data::Task::Regression => &$crate::data::Numbers,
            $crate::data::Task::Classification => &$crate::data::Classes,
            $crate::data::Task::Tags => &$crate::data::Tags,
        }
    };
}
pub(crate) use target_of;

pub(crate) struct Numbers;
pub(crate) struct Classes;
pub(crate) struct Tags;

/// What is known of a kind of target before any label is read.
pub(crate) trait Target {
    /// Whether its labels are written as numbers, rather than as names.
    fn is_numeric(&self) -> bool;
}

impl Task {
    pub(crate) fn is_numeric(self) -> bool {
        let target: &dyn Target = target_of!(self);
        target.is_numeric()
    }

    /// The names of all tasks, as a phrase.
    pub(crate) fn choices() -> String {
        let names = Vec::from_iter(Self::VARIANTS.iter().map(Self::to_string));
        format!("{} or {}", names[..names.len() - 1].join(", "), names[names.len() - 1])
    }

    /// The task of a schema that does not state its task.
    pub(crate) fn implied(has_classes: bool) -> Self {
        if has_classes { Self::Classification } else { Self::Regression }
    }
}

impl FromStr for Task {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::VARIANTS.iter().find(|task| task.to_string().eq_ignore_ascii_case(text.trim()));
        found.copied().ok_or_else(|| format!("expected {}", Self::choices()))
    }
}

/// One entry per example; `None` is unlabeled.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Labels {
    /// Indices into [`Schema::classes`](crate::data::Schema::classes).
    Classes(Vec<Option<u32>>),
    /// Regression targets, all finite.
    Values(Vec<Option<f64>>),
    /// For each example, the indices of its tags among the classes, ascending. An empty list is a label too.
    Tags(Vec<Option<Vec<u32>>>),
}

/// What reading and checking need to know of labels of one form. `classes` are the names that the schema has.
pub(crate) trait LabelList {
    fn count(&self) -> usize;

    /// Label `i` as the 64 bits that go into a fingerprint.
    fn bits(&self, i: usize) -> Option<u64>;

    fn text(&self, i: usize, classes: &[String]) -> Option<String>;

    /// Whether every label is one that a model with these classes can learn.
    fn suit(&self, classes: &[String]) -> bool;

    /// Whether the labels have an order, as numbers do.
    fn are_ordered(&self) -> bool;

    /// The `shuffled` examples, rearranged so that the first `count` are a fair sample of their labels.
    fn in_order_of_keeping(&self, shuffled: Vec<usize>, _count: usize) -> Result<Vec<usize>> {
        Ok(shuffled)
    }

    /// What a quick linear model regresses on: a row for each of some labeled `examples`.
    fn regressands(&self, examples: &[usize]) -> DMatrix<f64>;

    /// Whether these labeled examples, in this order, are sorted by their labels. Sorting could otherwise be
    /// mistaken for a drift in time.
    fn are_sorted(&self, examples: &[usize]) -> bool;

    /// How much the labels of neighbours differ in this `order` of examples, and how much any two labels do.
    fn differences(&self, order: &[usize]) -> [f64; 2];

    /// Whether a column's `value` nearly repeats the labels of these `examples`, in another unit or under other names.
    fn are_repeated_by(&self, examples: &[usize], value: &dyn Fn(usize) -> f64) -> bool;
}

impl Labels {
    /// The labels of `count` unlabeled examples.
    pub(crate) fn none(count: usize) -> Self {
        Self::Values(vec![None; count])
    }

    pub(crate) fn list(&self) -> &dyn LabelList {
        match self {
            Self::Classes(classes) => classes,
            Self::Values(values) => values,
            Self::Tags(sets) => sets,
        }
    }

    pub(in crate::data) fn select(&self, examples: &[usize]) -> Self {
        match self {
            Self::Classes(classes) => Self::Classes(examples.iter().map(|&i| classes[i]).collect()),
            Self::Values(values) => Self::Values(examples.iter().map(|&i| values[i]).collect()),
            Self::Tags(sets) => Self::Tags(examples.iter().map(|&i| sets[i].clone()).collect()),
        }
    }

    pub(crate) fn remove(&mut self, example: usize) {
        match self {
            Self::Classes(classes) => classes[example] = None,
            Self::Values(values) => values[example] = None,
            Self::Tags(sets) => sets[example] = None,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.list().count()
    }

    /// The indices of the labeled examples, or of the unlabeled examples if `labeled` is false.
    pub(in crate::data) fn indices(&self, labeled: bool) -> Vec<usize> {
        let list = self.list();
        (0..list.count()).filter(|&i| list.bits(i).is_some() == labeled).collect()
    }

    /// The label of example `i`, if it is a class.
    pub(crate) fn class(&self, i: usize) -> Option<u32> {
        if let Self::Classes(classes) = self { classes[i] } else { None }
    }

    /// The classes that example `i` has: its one class, or its tags. `None` if it is unlabeled, or has a number.
    pub(crate) fn classes(&self, i: usize) -> Option<&[u32]> {
        match self {
            Self::Classes(classes) => classes[i].as_ref().map(std::slice::from_ref),
            Self::Tags(sets) => sets[i].as_deref(),
            Self::Values(_) => None,
        }
    }

    /// The task, unless the presence of classes implies it.
    pub(in crate::data) fn stated_task(&self) -> Option<Task> {
        matches!(self, Self::Tags(_)).then_some(Task::Tags)
    }

    /// The label of example `i`, if it is a number.
    pub(crate) fn number(&self, i: usize) -> Option<f64> {
        *self.numbers().get(i)?
    }

    /// An entry for each example if the labels are numbers, and otherwise none.
    pub(crate) fn numbers(&self) -> &[Option<f64>] {
        if let Self::Values(values) = self { values } else { &[] }
    }
}
