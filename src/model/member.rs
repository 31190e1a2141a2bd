//! One member of a model, and what it says about examples.

use serde::{Deserialize, Serialize};

use crate::nn::{Arrays, GpKernel, NetworkSpec, Preprocessing};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum HeadSpec {
    Linear,
    Gp(GpKernel),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Architecture {
    pub network: NetworkSpec,
    pub head: HeadSpec,
    /// One for a number, and one per class otherwise.
    pub outputs: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredMember")]
pub(crate) struct Member {
    pub weight: f64,
    #[serde(flatten)]
    pub architecture: Architecture,
    #[serde(skip)]
    pub arrays: Arrays,
}

/// A member's fields as they are stored. To read them through `flatten`, serde would first copy a whole vocabulary.
#[derive(Deserialize)]
struct StoredMember {
    weight: f64,
    network: NetworkSpec,
    head: HeadSpec,
    outputs: usize,
}

impl From<StoredMember> for Member {
    fn from(StoredMember { weight, network, head, outputs }: StoredMember) -> Self {
        Self { weight, architecture: Architecture { network, head, outputs }, arrays: Arrays::new() }
    }
}

impl Member {
    /// Whether it reads the features of the model's trunk, and not the examples themselves.
    pub fn reads_trunk(&self) -> bool {
        matches!(self.architecture.network.preprocessing, Preprocessing::Features { .. })
    }
}

/// What a member says about some examples, before calibration.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Outputs {
    /// `[examples, outputs]`.
    pub values: Vec<f64>,
    /// One per example, noise included; 0 from a linear head.
    pub variances: Vec<f64>,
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

    pub fn add(&mut self, other: &Self, weight: f64) {
        let pairs = self.values.iter_mut().zip(&other.values).chain(self.variances.iter_mut().zip(&other.variances));
        pairs.for_each(|(sum, value)| *sum += weight * value);
    }
}
