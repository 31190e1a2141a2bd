//! An encoder whose weights no longer change, and running it on the device.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::data::{Examples, Rows};
use crate::gpu::Gpu;
use crate::nn::{Arrays, Builder, Network, NetworkSpec, Parameters};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Frozen {
    pub network: NetworkSpec,
    #[serde(skip)]
    pub arrays: Arrays,
}

impl Frozen {
    pub fn on(&self, gpu: &Gpu) -> Result<Extractor> {
        let mut builder = Builder::stored(1, &self.arrays);
        Ok(Extractor { network: self.network.build(gpu, &mut builder)?, parameters: builder.build(gpu)? })
    }
}

/// An encoder with fixed weights, on a device.
pub struct Extractor {
    network: Network,
    parameters: Parameters,
}

impl Extractor {
    /// How many features an example has.
    pub fn width(&self) -> usize {
        self.network.width()
    }

    /// The features of each example.
    pub fn features(&self, examples: &Examples) -> Result<Vec<Vec<f32>>> {
        let values = self.values(examples, &Vec::from_iter(0..examples.len()))?;
        Ok(values.chunks(self.width().max(1)).map(Vec::from).collect())
    }

    pub(crate) fn chunk_len(&self) -> usize {
        self.network.chunk_len(0, 1)
    }

    /// Those of the `chosen` examples in turn. An example gets the same bits in any company.
    pub(crate) fn values(&self, examples: &Examples, chosen: &[usize]) -> Result<Vec<f32>> {
        let (len, mut values) = (self.chunk_len(), Vec::new());
        for chunk in chosen.chunks(len) {
            let padded = self.network.padded_features(self.parameters.weights(), examples, chunk, len)?.to_vec()?;
            values.extend(&padded[..chunk.len() * self.width()]);
        }
        Ok(values)
    }
}

/// Features as the examples of a member that reads them.
pub(crate) fn as_rows(values: &[f32], width: usize) -> Examples {
    Examples::Rows(Rows { columns: width, values: values.iter().copied().map(f64::from).collect() })
}
