//! The features of a table: its columns, scaled, with categories one-hot.

use super::{FeatureSet, Featurizer, Pool};
use crate::algorithms::matrix::Matrix;
use crate::data::Examples;
use crate::model::Frozen;
use crate::nn::{Arrays, NetworkSpec, Preprocessing};
use crate::train::Observer;
use crate::{Error, Result};

/// Holds the scaling of the columns.
pub struct Columns(pub Preprocessing);

impl Featurizer for Columns {
    fn featurize(&self, pool: &Pool, _: &mut Observer) -> Result<FeatureSet> {
        let (Preprocessing::Table(scaling), Examples::Rows(rows)) = (&self.0, &pool.data.examples) else {
            return Err(Error::input("the examples are not what their schema describes"));
        };
        let values = Matrix::from_vec(scaling.width(), pool.examples.len(), scaling.inputs(rows, &pool.examples));
        let encoder = Frozen { network: NetworkSpec::mlp(self.0.clone(), &[]), arrays: Arrays::new() };
        Ok(FeatureSet::new(pool, values, Some(encoder), None))
    }
}
