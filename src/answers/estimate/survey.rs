//! The labels and the predictions that estimates are made from.

use crate::data::{Dataset, Pick};

/// What is known of the quantities in some data. Each list of values has one for each quantity.
pub(crate) struct Survey<'a> {
    /// Its examples are read, and its labels are not.
    pub data: &'a Dataset,
    /// The examples that the estimates are of, ascending.
    pub examples: Vec<usize>,
    pub names: Vec<String>,
    pub are_shares: bool,
    /// In the order of their examples.
    pub labels: Vec<Known>,
    /// The predictions for all examples, or for a random sample of them. A labeled example has its held-out prediction,
    /// where there is one.
    pub predictions: Vec<(usize, Vec<f64>)>,
}

/// A labeled example.
pub(crate) struct Known {
    pub example: usize,
    /// Empty if the label states no value.
    pub values: Vec<f64>,
    /// The prediction of a model that had not seen this label, if there is one.
    pub held_out: Option<Vec<f64>>,
    pub pick: Pick,
    /// The labels of one group count as one observation.
    pub group: Option<usize>,
}

impl Survey<'_> {
    /// The predictions of one `quantity` for the examples that `is_wanted` accepts.
    pub(super) fn predicted(&self, quantity: usize, is_wanted: impl Fn(usize) -> bool) -> Vec<f64> {
        self.predictions.iter().filter(|(example, _)| is_wanted(*example)).map(|(_, own)| own[quantity]).collect()
    }
}

/// Labels that belong together share a number, and the numbers count from 0.
pub(super) fn clusters(labels: &[&Known]) -> Vec<usize> {
    let mut numbers = std::collections::HashMap::new();
    let number = |label: &&Known| {
        let next = numbers.len();
        *numbers.entry(label.group.ok_or(label.example)).or_insert(next)
    };
    labels.iter().map(number).collect()
}

/// How many independent observations some labels with these [`clusters`] are.
pub(super) fn count_of(clusters: &[usize]) -> usize {
    clusters.iter().max().map_or(0, |last| last + 1)
}
