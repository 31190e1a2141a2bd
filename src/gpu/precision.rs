//! The precisions of products, and running them in f16 on cooperative matrices.

use serde::{Deserialize, Serialize};
use wgpu::{CooperativeScalarType, ExperimentalFeatures, Features};

use super::{AdapterInfo, Gpu};
use crate::settings::{DEVICE, PRECISION_F16};
use crate::{Error, Result};

const FEATURES: Features =
    Features::SHADER_F16.union(Features::SUBGROUP).union(Features::EXPERIMENTAL_COOPERATIVE_MATRIX);

/// What `gemm/cooperative_tiles.wgsl` needs of an adapter.
const WORKGROUP_BYTES: u32 = 24 << 10;
const LARGEST_SUBGROUP: u32 = 64;

/// What the operands of products and convolutions are rounded to. Tensors are always f32.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::IntoStaticStr,
    strum::EnumMessage,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Precision {
    /// Not at all.
    #[default]
    F32,
    /// To half precision, for a GPU's matrix units.
    F16,
    /// To 8-bit integers, for a frozen transformer.
    Int8,
}

impl Precision {
    /// Whether products run on f16 matrix units, and so the loss needs scaling.
    pub(crate) fn is_half(self) -> bool {
        match self {
            Self::F32 | Self::Int8 => false,
            Self::F16 => true,
        }
    }
}

/// The side of the square f16 fragments, with f32 sums, that the adapter multiplies.
pub(super) fn fragment_side(adapter: &wgpu::Adapter) -> Option<u32> {
    let offers = |&side: &u32| {
        adapter.cooperative_matrix_properties().iter().any(|it| {
            [it.m_size, it.n_size, it.k_size] == [side; 3]
                && (it.ab_type, it.cr_type) == (CooperativeScalarType::F16, CooperativeScalarType::F32)
                && !it.saturating_accumulation
        })
    };
    let usable = adapter.features().contains(FEATURES)
        && adapter.limits().max_compute_workgroup_storage_size >= WORKGROUP_BYTES
        && adapter.get_info().subgroup_max_size <= LARGEST_SUBGROUP;
    [16, 8].into_iter().filter(|_| usable).find(offers)
}

/// Refuses a precision that the device cannot run in.
pub(super) fn check(precision: Precision, info: &AdapterInfo) -> Result<()> {
    if precision.is_half() && info.f16_fragment.is_none() {
        return Err(Error::input(format!(
            "{PRECISION_F16} needs cooperative matrices of f16 with f32 sums, which {} ({}, {}) lacks; leave the flag \
                 out, update the driver, or choose another {DEVICE}",
            info.name, info.backend, info.driver
        )));
    }
    Ok(())
}

/// What to ask of the adapter, so that its device can run in `precision`.
pub(super) fn needs(precision: Precision, info: &AdapterInfo) -> Result<(Features, ExperimentalFeatures)> {
    check(precision, info)?;
    match precision {
        Precision::F32 | Precision::Int8 => Ok((Features::empty(), ExperimentalFeatures::disabled())),
        // SAFETY: the token accepts that wgpu may validate cooperative matrices incompletely. Ours load and store
        // only inside fixed workgroup arrays, at a size and type that the adapter lists, from whole subgroups.
        Precision::F16 => Ok((FEATURES, unsafe { ExperimentalFeatures::enabled() })),
    }
}

impl Gpu {
    /// Runs `work` with its products and convolutions in `precision`. F16 needs a device that was opened with it in
    /// [`GpuOptions::precision`](super::GpuOptions::precision).
    pub fn with_precision<T>(&self, precision: Precision, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if precision.is_half() && self.0.options.precision != precision {
            return Err(Error::input("this device was opened for f32; open it with GpuOptions::precision set to F16"));
        }
        let outer = self.0.precision.replace(precision);
        let outcome = work();
        self.0.precision.set(outer);
        outcome
    }

    /// The side of a fragment, while products run in f16.
    pub(crate) fn f16_fragment(&self) -> Option<u32> {
        self.0.info.f16_fragment.filter(|_| self.0.precision.get().is_half())
    }
}
