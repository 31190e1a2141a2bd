//! The columns that may show structure, and the labels that candidates are tested on.

use nalgebra::DMatrix;
use rand::seq::IndexedRandom;

use super::quick_model;
use crate::Key;
use crate::data::dataset::{Column, Dataset, Rows};
use crate::data::prepare::ColumnUse;

/// This many unlabeled examples show well enough how many of them are new.
const MOST_UNLABELED: usize = 1000;
/// Fewer unlabeled examples may just be measurements that failed, and say nothing of what will be predicted.
const FEWEST_UNLABELED: usize = 10;

/// An input column or a clue.
#[derive(Clone, Copy)]
pub struct Series<'a> {
    pub column: &'a Column,
    /// Its position among the inputs, if it is one.
    pub input: Option<usize>,
    /// The series is every `stride`th of these values.
    values: &'a [f64],
    stride: usize,
}

impl Series<'_> {
    pub fn value(&self, example: usize) -> f64 {
        self.values.get(example * self.stride).map_or(f64::NAN, |value| value + 0.0)
    }

    pub fn values(&self, examples: &[usize]) -> Vec<f64> {
        examples.iter().map(|&example| self.value(example)).collect()
    }
}

/// The different values that are not missing, ascending.
pub fn distinct(values: &[f64]) -> Vec<f64> {
    let mut known = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
    known.sort_by(f64::total_cmp);
    known.dedup();
    known
}

/// A data set, as the candidates see it.
pub struct Study<'a> {
    pub data: &'a Dataset,
    pub series: Vec<Series<'a>>,
    /// The labeled examples, and then a sample of the unlabeled ones, if there are enough of those.
    pub examples: Vec<usize>,
    pub labels: usize,
    /// The positions in `examples` of the labels that tests use. `tested_examples` has their indices in the data.
    pub tested: Vec<usize>,
    pub tested_examples: Vec<usize>,
}

impl<'a> Study<'a> {
    pub fn new(data: &'a Dataset) -> Self {
        let mut series = Vec::new();
        if !data.examples.is_empty() {
            let (columns, rows) = data.cells();
            let own = |(index, column)| Series {
                column,
                input: Some(index),
                values: &rows.values[index..],
                stride: rows.columns,
            };
            series.extend(columns.iter().enumerate().map(own));
        }
        let clues = data.clues.columns.iter();
        series.extend(clues.map(|clue| Series { column: &clue.column, input: None, values: &clue.values, stride: 1 }));
        let mut examples = data.labeled();
        let unlabeled = data.unlabeled();
        let labels = examples.len();
        let tested = quick_model::sample(examples.len());
        let tested_examples = tested.iter().map(|&label| examples[label]).collect();
        if unlabeled.len() >= FEWEST_UNLABELED {
            examples.extend(unlabeled.sample(&mut Key(0).named("structure").rng(), MOST_UNLABELED));
        }
        Self { data, series, examples, labels, tested, tested_examples }
    }

    pub fn labeled(&self) -> &[usize] {
        &self.examples[..self.labels]
    }

    /// The quick model's inputs for the tested labels. Images and texts give none, so their residuals are their labels.
    pub fn inputs(&self, usage: &ColumnUse) -> DMatrix<f64> {
        let (columns, rows) = self.data.cells();
        if columns.is_empty() {
            return DMatrix::zeros(self.tested.len(), 0);
        }
        let values = self.tested_examples.iter().flat_map(|&example| rows.row(example)).copied().collect();
        quick_model::inputs(columns, &Rows { columns: rows.columns, values }, usage)
    }

    /// The held-out residuals of the tested labels.
    pub fn residuals(&self, usage: &ColumnUse) -> DMatrix<f64> {
        let targets = self.data.labels.list().regressands(&self.tested_examples);
        quick_model::residuals(&quick_model::with_squares(self.inputs(usage)), &targets)
    }
}
