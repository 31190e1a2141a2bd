//! The short check that a GPU must pass before a job runs on it unasked.

use serde::{Deserialize, Serialize};

use super::{checks, relative_error};
use crate::gpu::Gpu;
use crate::{Error, Result};

/// Each back end is within 1e-3 of the float64 reference, even through a Cholesky factor.
const TOLERANCE: f64 = 2e-3;

/// Kernels that are needed together, and so are checked together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum KernelFamily {
    /// Products, sums, losses and the optimiser, which every job needs.
    Products,
    GaussianProcesses,
    Images,
    Texts,
    Sequences,
    Transformers,
    Signals,
}

impl KernelFamily {
    pub const ALL: [Self; 7] = [
        Self::Products,
        Self::GaussianProcesses,
        Self::Images,
        Self::Texts,
        Self::Sequences,
        Self::Transformers,
        Self::Signals,
    ];

    /// A case for each kernel that a driver is likely to get wrong, at a size that takes several workgroups.
    fn case_names(self) -> &'static [&'static str] {
        match self {
            Self::Products => &[
                "matmul/132x20x36",
                "matmul/65x63x33",
                "linear/2x3x2051-batch1x1",
                "sum/2x2049x3",
                "layer-norm/3x130x8",
                "cross-entropy/3x257",
                "adamw/3x260-clipped",
                "random/300",
            ],
            Self::GaussianProcesses => {
                &["cholesky/3x100", "solve/2x132x8", "gp-loss/2x70x45x1", "gp-prediction/1x130x2x1"]
            }
            Self::Images => &[
                "conv2d/3x15x13x4-3x3x20",
                "conv2d-train/2x9x12x4-3x3x8-stride2",
                "max-pool/2x7x5x3-3-stride2",
                "prepare/5x7x3-into-2x3x4",
            ],
            Self::Texts => &["embedding/40x70x32", "sparse-product/33x20x16x9", "conv1d-max/5x9x3x7x3"],
            Self::Sequences => &["gru-sequence/2x6x4x20", "bilinear/3x2x5x7x9"],
            Self::Transformers => {
                &["attention/130x2x32", "attention/padded-24x3x64", "gelu/260", "dense-int8/55x131x37-add"]
            }
            Self::Signals => &["spectrogram/35x200x32", "random-convolutions/7x37x3x9", "conv2d/3x15x13x4-3x3x20"],
        }
    }

    /// Compares the results and the gradients of `gpu` with those of the `native` back end.
    pub fn check(self, gpu: &Gpu, native: &Gpu) -> Result<()> {
        for case in checks().iter().filter(|case| self.case_names().contains(&case.name())) {
            for (got, expected) in case.results_and_gradients(gpu)?.iter().zip(case.results_and_gradients(native)?) {
                let error = relative_error(got, &Vec::from_iter(expected.into_iter().map(f64::from)));
                if error > TOLERANCE {
                    return Err(Error::Check(format!(
                        "its result for {} is off by {error:.1e} of its size",
                        case.name()
                    )));
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_named_case_exists() {
        let all = checks();
        for name in KernelFamily::ALL.into_iter().flat_map(KernelFamily::case_names) {
            assert!(all.iter().any(|case| case.name() == *name), "{name}");
        }
    }
}
