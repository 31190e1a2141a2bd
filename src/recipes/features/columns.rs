//! The features of a table: its columns, scaled, with categories one-hot.

use super::{ExamplePool, FeatureSet, Featurizer};
use crate::algorithms::matrix::Matrix;
use crate::data::{Dataset, Scaling};
use crate::model::Frozen;
use crate::nn::{Arrays, NetworkSpec, Preprocessing};
use crate::train::Observer;
use crate::{Error, Result};

/// Holds the scaling of the columns.
pub struct Columns(pub Preprocessing);

impl Featurizer for Columns {
    fn featurize(&self, pool: &ExamplePool, _: &mut Observer) -> Result<FeatureSet> {
        let Preprocessing::Table(scaling) = &self.0 else {
            return Err(Error::input("the examples are not what their schema describes"));
        };
        let values = scaled_columns(scaling, pool.data, &pool.examples);
        let encoder = Frozen { network: NetworkSpec::mlp(self.0.clone(), &[]), arrays: Arrays::new() };
        Ok(FeatureSet::new(pool, values, Some(encoder), None))
    }
}

/// The scaled cells of some `examples`, with a column for each example.
pub fn scaled_columns(scaling: &Scaling, data: &Dataset, examples: &[usize]) -> Matrix {
    Matrix::from_vec(scaling.width(), examples.len(), scaling.inputs(data.examples.cells(), examples))
}
