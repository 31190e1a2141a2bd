//! What a caller asks of [`suggest`](super::suggest), and what it gets.

use crate::model::{Model, Pretrained};

/// What to suggest.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    /// How many examples.
    pub count: usize,
    /// A class to find more of.
    pub class: Option<&'a str>,
    /// The last round's model, which the data must have been read [`like`](crate::data::ReadOptions::like).
    pub model: Option<&'a Model>,
    /// The encoder whose features tell which images or texts are alike. By default the model's, if it has one.
    pub pretrained: Option<&'a Pretrained>,
    /// Decides the random draws.
    pub seed: u64,
}

/// An example that is worth a label.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Suggestion {
    /// Its index in the data.
    pub example: usize,
    /// Without labels, the share of the unlabeled examples that it stands for. With labels, the share of their variance
    /// that it removes. When a class is asked for, roughly its chance of being a new kind of that class.
    pub score: f64,
}
