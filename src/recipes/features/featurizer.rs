//! What every featurizer is given, and what it gives.

use std::cell::OnceCell;

use crate::algorithms::matrix::Matrix;
use crate::algorithms::neighbours::{nearest, smoothed};
use crate::algorithms::term_matrix::TermMatrix;
use crate::data::Dataset;
use crate::gpu::Gpu;
use crate::model::Frozen;
use crate::recipes::progress::as_stage;
use crate::train::{Checkpointable, Checkpoints, Observer};
use crate::{Error, Result};

const NEIGHBOURS: usize = 10;

/// Turns examples into vectors in which near examples tend to have similar labels. It never reads a label's value.
pub trait Featurizer {
    /// The name of its type, for the description of a plan.
    fn name(&self) -> &'static str {
        std::any::type_name::<Self>().rsplit("::").next().unwrap_or_default()
    }

    /// The features of the pool's examples.
    fn featurize(&self, pool: &ExamplePool, observer: &mut Observer) -> Result<FeatureSet>;

    /// Only the encoder that gives the features, for a learner that runs it on new views of the examples in every step.
    fn encoder(&self, pool: &ExamplePool, observer: &mut Observer) -> Result<Frozen> {
        self.featurize(pool, observer)?.encoder().cloned()
    }
}

/// The examples to featurize.
pub struct ExamplePool<'a> {
    pub gpu: &'a Gpu,
    pub data: &'a Dataset,
    /// Indices into the data, in any order.
    pub examples: Vec<usize>,
    pub checkpoints: &'a Checkpoints,
    /// Goes before the names of the checkpoint's entries, so that they are dropped with the work that needs them.
    pub entry_prefix: &'a str,
}

impl ExamplePool<'_> {
    /// The checkpoints of a stage that a featurizer trains.
    pub(super) fn own_checkpoints(&self) -> Checkpoints {
        self.checkpoints.within(&format!("{}training", self.entry_prefix))
    }

    /// The result of `work`, which a resumed run takes from its checkpoint.
    pub(super) fn remember<T: Checkpointable>(&self, name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.checkpoints.remember(&format!("{}{name}", self.entry_prefix), work)
    }
}

/// The features of a pool's examples, and their neighbours. They do not depend on any label's value, so
/// the learners can use them again after a label is added.
pub struct FeatureSet {
    /// A column for each example of the pool, in the pool's order.
    pub values: Matrix,
    /// For each example of the data, its column if it is in the pool.
    columns: Vec<Option<usize>>,
    encoder: Option<Frozen>,
    terms: Option<TermMatrix>,
    neighbours: OnceCell<Vec<Vec<usize>>>,
}

impl FeatureSet {
    pub(super) fn new(pool: &ExamplePool, values: Matrix, encoder: Option<Frozen>, terms: Option<TermMatrix>) -> Self {
        let mut columns = vec![None; pool.data.examples.len()];
        pool.examples.iter().enumerate().for_each(|(column, &example)| columns[example] = Some(column));
        Self { values, columns, encoder, terms, neighbours: OnceCell::new() }
    }

    /// The columns of the labeled examples, in the order of the data. The pool must hold them all.
    pub fn labeled_columns(&self, data: &Dataset) -> Vec<usize> {
        self.columns_of(&data.labeled())
    }

    /// The columns of these examples, which must be in the pool.
    pub fn columns_of(&self, examples: &[usize]) -> Vec<usize> {
        examples.iter().filter_map(|&example| self.columns[example]).collect()
    }

    /// The columns of the pool's unlabeled examples, ascending.
    pub fn unlabeled_columns(&self, data: &Dataset) -> Vec<usize> {
        let mut columns = Vec::from_iter(data.unlabeled().into_iter().filter_map(|example| self.columns[example]));
        columns.sort_unstable();
        columns
    }

    /// The encoder that gives these features for new examples, which a saved model needs.
    pub fn encoder(&self) -> Result<&Frozen> {
        self.encoder.as_ref().ok_or_else(|| Error::input("these features cannot be computed for new examples"))
    }

    /// The tf-idf matrix of the pool, if these are the topics of texts.
    pub fn terms(&self) -> Result<&TermMatrix> {
        self.terms.as_ref().ok_or_else(|| Error::input("these features do not come from the terms of texts"))
    }

    /// The features averaged over each example's neighbours, for a problem with this many classes.
    pub fn smoothed(&self, gpu: &Gpu, classes: usize, observer: &mut Observer) -> Result<Matrix> {
        let neighbours = get_or_try_init(&self.neighbours, || {
            nearest(gpu, &self.values, NEIGHBOURS, &mut as_stage(observer, "neighbours"))
        })?;
        // A neighbourhood must be much smaller than a class.
        Ok(smoothed(&self.values, neighbours, self.values.ncols() / (4 * classes)))
    }
}

/// The standard library's function of this name is not stable yet.
pub fn get_or_try_init<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get().map_or_else(|| make().map(|value| cell.get_or_init(|| value)), Ok)
}
