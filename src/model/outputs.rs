//! A member's outputs for some examples, before calibration.

use serde::{Deserialize, Serialize};

use crate::onnx::Value;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Outputs {
    /// `[examples, outputs]`.
    pub values: Vec<f64>,
    /// One per example, noise included; 0 from a linear head and from boosted trees.
    pub variances: Vec<f64>,
}

/// [`Outputs`] in an ONNX graph: `[rows, outputs]` and `[rows, 1]`.
#[derive(Clone, Copy)]
pub(crate) struct ExportedOutputs<'g> {
    pub values: Value<'g>,
    pub variances: Value<'g>,
}

impl Outputs {
    pub fn zeros(examples: usize, outputs: usize) -> Self {
        Self { values: vec![0.0; examples * outputs], variances: vec![0.0; examples] }
    }

    pub fn of(&self, example: usize) -> &[f64] {
        let outputs = self.values.len() / self.variances.len();
        &self.values[example * outputs..][..outputs]
    }

    pub fn set(&mut self, example: usize, values: &[f64], variance: f64) {
        self.values[example * values.len()..][..values.len()].copy_from_slice(values);
        self.variances[example] = variance;
    }

    pub fn is_finite(&self) -> bool {
        self.values.iter().chain(&self.variances).all(|value| value.is_finite())
    }

    pub fn add(&mut self, other: &Self, weight: f64) {
        let pairs = self.values.iter_mut().zip(&other.values).chain(self.variances.iter_mut().zip(&other.variances));
        pairs.for_each(|(sum, value)| *sum += weight * value);
    }
}
