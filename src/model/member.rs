//! One member of a model: its architecture, its arrays and its weight in the blend.

use serde::{Deserialize, Serialize};

use super::Units;
use super::heads::HeadSpec;
use crate::data::TextField;
use crate::nn::{Arrays, NetworkSpec, Preprocessing};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Architecture {
    pub network: NetworkSpec,
    pub head: HeadSpec,
    /// The number of outputs: 1 for a number, or else the number of classes.
    pub outputs: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredMember")]
pub(crate) struct Member {
    pub weight: f64,
    #[serde(flatten)]
    pub architecture: Architecture,
    /// `None` where its outputs are in the model's own units.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub units: Option<Units>,
    /// For rows with texts: the text that it reads, in place of the cells.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<TextField>,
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
    units: Option<Units>,
    text: Option<TextField>,
}

impl From<StoredMember> for Member {
    fn from(StoredMember { weight, network, head, outputs, units, text }: StoredMember) -> Self {
        Self { weight, architecture: Architecture { network, head, outputs }, units, text, arrays: Arrays::new() }
    }
}

impl Member {
    pub fn new(architecture: Architecture, arrays: Arrays) -> Self {
        Self { weight: 1.0, architecture, units: None, text: None, arrays }
    }

    /// Its arrays without the labeled points of a GP, whose number differs from one member to the next.
    pub fn parameters(&self) -> Arrays {
        let own = self.arrays.iter().filter(|(name, _)| !name.starts_with("gp.") || name.starts_with("gp.log_"));
        own.map(|(name, array)| (name.clone(), array.clone())).collect()
    }

    /// Whether it reads the features of the model's trunk, and not the examples themselves.
    pub fn reads_trunk(&self) -> bool {
        matches!(self.architecture.network.preprocessing, Preprocessing::Features { .. })
    }
}
