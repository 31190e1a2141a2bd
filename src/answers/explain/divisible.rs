//! What a kind of field supplies to be explained: parts that can be swapped for those of a background.

use crate::algorithms::shapley::{Mix, Walks};
use crate::data::{Examples, Images, Recordings, each_field};
use crate::model::Model;

/// One example, divided into parts.
pub(super) struct Divided<'a> {
    pub names: Vec<String>,
    pub walks: Walks,
    /// Makes the single example that a mix stands for.
    pub mixed: Box<dyn Fn(&Mix) -> Examples + 'a>,
}

pub(super) trait Divisible {
    /// The parts of an `example`; `None` if the field has none, or the `model` has no background for them.
    fn divide<'a>(&'a self, _model: &Model, _example: usize) -> Option<Divided<'a>> {
        None
    }

    /// The words of an example, if they tell better than the model's features which examples are alike.
    fn telling_words(&self, _model: &Model, _example: usize) -> Option<Vec<String>> {
        None
    }
}

impl Examples {
    pub(super) fn divisible(&self) -> &dyn Divisible {
        each_field!(self, field => field)
    }
}

impl Divisible for Images {}

impl Divisible for Recordings {}
