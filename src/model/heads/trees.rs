//! The head of a member that predicts with trees. They run on the host, whatever the device.

use serde::{Deserialize, Serialize};

use super::head::PredictionHead;
use crate::Result;
use crate::algorithms::matrix::Matrix;
use crate::algorithms::trees::Ensemble;
use crate::autograd::Tensor;
use crate::model::outputs::{ExportedOutputs, Outputs};
use crate::nn::{Array, Arrays, Weights};
use crate::onnx::{Element, Value};
use crate::parallel;

const DIRECTIONS: &str = "trees.directions";
/// A forest may give a class no vote, whose logarithm is not finite. So this floor, divided by the square root of the
/// number of classes, is added to each class's share.
const VOTE_FLOOR: f64 = 0.05;
const EXAMPLES_IN_A_JOB: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TreeKind {
    /// Each tree predicts on its own, so their spread tells how sure they are.
    Forest,
    /// Only the trees' sum predicts.
    Boosted,
}

pub(crate) struct TreeHead {
    pub kind: TreeKind,
    /// The trees read an example's features, followed by its product with each of these rows.
    pub directions: Matrix,
    pub ensemble: Ensemble,
}

impl TreeHead {
    /// `None` unless the arrays hold sound trees for features of this `width`.
    pub fn stored(kind: TreeKind, arrays: &Arrays, width: usize, outputs: usize) -> Option<Self> {
        let directions = arrays.get(DIRECTIONS).map_or(&[][..], |array| &array.values);
        let count = directions.len().checked_div(width)?;
        let ensemble = Ensemble::from_arrays(arrays, width + count, outputs)?;
        Some(Self { kind, directions: Matrix::from_row_slice(count, width, &directions[..count * width]), ensemble })
    }

    pub fn arrays(&self) -> Arrays {
        let mut arrays = self.ensemble.to_arrays();
        let (count, width) = self.directions.shape();
        let directions = Array { shape: vec![count, width], values: self.directions.transpose().as_slice().into() };
        arrays.extend((count > 0).then(|| (DIRECTIONS.into(), directions)));
        arrays
    }

    /// The trees' inputs, a column for each example: its `features`, followed by their products with the `directions`.
    pub fn extended(directions: &Matrix, features: &[f32]) -> Matrix {
        let (count, width) = directions.shape();
        let mut all = Vec::with_capacity(features.len() / width * (width + count));
        for example in features.chunks(width) {
            all.extend(example);
            all.extend(directions.row_iter().map(|row| row.iter().zip(example).map(|(a, b)| a * b).sum::<f32>()));
        }
        Matrix::from_vec(width + count, features.len() / width, all)
    }

    pub fn predict(&self, features: &[f32]) -> Outputs {
        let predict = |features: &[f32]| {
            if self.directions.is_empty() {
                return self.ensemble.predict(features, self.directions.ncols());
            }
            let extended = Self::extended(&self.directions, features);
            self.ensemble.predict(extended.as_slice(), extended.nrows())
        };
        let parts =
            parallel::flat_map_chunks(features, EXAMPLES_IN_A_JOB * self.directions.ncols(), |job| vec![predict(job)]);
        let [mut values, mut variances] = [0, 1].map(|i| Vec::from_iter(parts.iter().flat_map(|it| &it[i]).copied()));
        match (self.kind, values.len() / variances.len().max(1)) {
            (TreeKind::Forest, ..=1) => {}
            (TreeKind::Forest, classes) => {
                values.iter_mut().for_each(|share| *share = (*share + VOTE_FLOOR / (classes as f64).sqrt()).ln())
            }
            (TreeKind::Boosted, _) => variances.fill(0.0),
        }
        Outputs { values, variances }
    }
}

impl PredictionHead for TreeHead {
    fn outputs(&self, _: &Weights, features: &Tensor) -> Result<Outputs> {
        Ok(self.predict(&features.to_vec()?))
    }

    fn export<'g>(&self, _: &Weights, _: &Arrays, features: Value<'g>) -> Result<ExportedOutputs<'g>> {
        let (count, width) = self.directions.shape();
        let mut inputs = features.cast(Element::Float);
        if count > 0 {
            // A running sum rounds as `extended` does. A matrix product would not, and a row might cross a threshold.
            let directions = features.graph.floats(&[count, width], self.directions.transpose().as_slice());
            let terms = inputs.reshaped(&[0, 1, width as i64]) * directions.cast(Element::Float);
            inputs = Value::joined(&[inputs, terms.running_sum(2).column(width - 1).reshaped(&[0, 0])], 1);
        }
        let [values, variances] = self.ensemble.export(inputs);
        Ok(match (self.kind, self.ensemble.outputs) {
            (TreeKind::Forest, ..=1) => ExportedOutputs { values, variances },
            (TreeKind::Forest, classes) => {
                ExportedOutputs { values: (values + VOTE_FLOOR / (classes as f64).sqrt()).ln(), variances }
            }
            (TreeKind::Boosted, _) => ExportedOutputs { values, variances: values.zeros() },
        })
    }
}
