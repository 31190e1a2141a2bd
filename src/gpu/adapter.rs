//! Listing the devices, and choosing one.

use serde::Serialize;
use wgpu::DeviceType;

use super::{Cpu, Gpu, GpuOptions, Instructions};
use crate::ordering::OrderBy;
use crate::settings::DEVICE;
use crate::{Error, Result};

/// One adapter under one back end, or the native back end. A card that has two drivers is listed twice.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AdapterInfo {
    /// Its place in [`devices`], or [`Self::UNLISTED`].
    #[serde(serialize_with = "null_if_unlisted")]
    pub index: usize,
    /// The name that its driver reports.
    pub name: String,
    /// `vulkan`, `metal`, `dx12` or `native`.
    pub backend: &'static str,
    /// `discrete`, `integrated`, `virtual`, `other` or `cpu`.
    pub kind: &'static str,
    /// Whether it runs on the CPU: a software driver, or the native back end.
    pub software: bool,
    /// The driver's name and version, or the native back end's instruction set.
    pub driver: String,
    /// Those of `timestamps`, `subgroups`, `f16` and `cooperative-matrix` that it offers.
    pub features: Vec<&'static str>,
    /// The largest buffer that a kernel can bind.
    pub max_buffer_bytes: u64,
    /// The workgroup memory that a kernel can use.
    pub max_workgroup_bytes: u32,
    /// The most threads in a workgroup.
    pub max_workgroup_threads: u32,
    /// The fewest and the most threads in a subgroup; zeros if kernels cannot use subgroups.
    pub subgroup_sizes: [u32; 2],
    /// The side of the cooperative matrices that [`Precision::F16`](super::Precision::F16) runs on, if it can.
    pub f16_fragment: Option<u32>,
    /// The memory of a GPU, if its driver tells. Whatever runs on the CPU has none of its own.
    pub memory_bytes: Option<u64>,
    /// Where the card sits on the PCI bus, if its driver tells. Unlike the index, this is the same in every process.
    #[serde(skip)]
    pub(crate) bus_address: Option<String>,
}

impl AdapterInfo {
    /// The index of a native back end that was opened by name. It comes after the adapters, and counting those would
    /// load their drivers.
    pub const UNLISTED: usize = usize::MAX;

    /// Whether it is the native back end, which runs no WGSL.
    pub fn is_native(&self) -> bool {
        self.backend == super::cpu::BACKEND
    }

    /// Whether large unrolled shaders would take it very long to compile. That is so for WARP, the software adapter of
    /// DX12, and for the old compiler FXC, which shows itself by offering no subgroups.
    pub(crate) fn compiles_slowly(&self) -> bool {
        self.backend == wgpu::Backend::Dx12.to_str() && (self.software || self.subgroup_sizes == [0; 2])
    }
}

/// Its name and back end, for people.
impl std::fmt::Display for AdapterInfo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.is_native(), self.software) {
            (true, _) => write!(f, "the CPU (native, {})", self.driver),
            (false, true) => write!(f, "{} ({}, on the CPU)", self.name, self.backend),
            (false, false) => write!(f, "{} ({})", self.name, self.backend),
        }
    }
}

fn null_if_unlisted<S: serde::Serializer>(index: &usize, serializer: S) -> Result<S::Ok, S::Error> {
    (*index != AdapterInfo::UNLISTED).then_some(index).serialize(serializer)
}

/// Every usable wgpu adapter, best first, and after them the native back end.
pub fn devices() -> Vec<AdapterInfo> {
    candidates().into_iter().map(|chosen| chosen.info).collect()
}

pub(super) enum Choice {
    Adapter(wgpu::Adapter),
    Native(Instructions),
}

/// A device that can be opened.
pub(crate) struct Chosen {
    pub(super) choice: Choice,
    pub(super) info: AdapterInfo,
}

impl Chosen {
    pub fn info(&self) -> &AdapterInfo {
        &self.info
    }

    pub fn open(self, options: GpuOptions) -> Result<Gpu> {
        Gpu::open_chosen(self, options)
    }
}

fn candidates() -> Vec<Chosen> {
    let mut all =
        Vec::from_iter(ranked().into_iter().map(|(adapter, info)| Chosen { choice: Choice::Adapter(adapter), info }));
    let instructions = Instructions::best();
    let info = AdapterInfo { index: all.len(), ..Cpu::describe(instructions) };
    all.push(Chosen { choice: Choice::Native(instructions), info });
    all
}

/// Where several are equally good, the one whose `turn` it is.
pub(crate) fn best_real_gpu(turn: usize) -> Option<Chosen> {
    let mut all = candidates();
    let index = in_turn(all.iter().map(Chosen::info), "", turn)?;
    Some(all.swap_remove(index)).filter(|chosen| !chosen.info.software)
}

pub(super) fn choose(options: &GpuOptions) -> Result<Chosen> {
    let wanted = &options.named_device().unwrap_or_default();
    if let Some(instructions) = Cpu::named(wanted)? {
        return Ok(Chosen { choice: Choice::Native(instructions), info: Cpu::describe(instructions) });
    }
    let mut all = candidates();
    let native = all.len() - 1;
    let found = match wanted.parse::<usize>() {
        Ok(index) if index < all.len() => Some(index),
        // "4090" is part of a name; "7" is an index that does not exist.
        Ok(index) if index < 100 => None,
        _ if wanted.is_empty() && options.prefer_native && all[0].info.software => Some(native),
        _ => in_turn(all.iter().map(Chosen::info), wanted, options.turn),
    };
    match found {
        Some(index) => Ok(all.swap_remove(index)),
        None if native == 0 => Err(Error::NoAdapter),
        None => {
            let names: Vec<_> =
                all.iter().map(Chosen::info).map(|info| format!("{} ({})", info.index, info.name)).collect();
            Err(Error::input(format!("no adapter matches {wanted:?}; give {DEVICE} one of: {}", names.join(", "))))
        }
    }
}

/// The index of one of the adapters that have `name` in theirs, and the kind and back end of the best such.
fn in_turn<'a>(all: impl Iterator<Item = &'a AdapterInfo>, name: &str, turn: usize) -> Option<usize> {
    let mut named = Vec::from_iter(all.filter(|info| info.name.to_lowercase().contains(&name.to_lowercase())));
    let best = *named.first()?;
    named.retain(|info| (info.kind, info.backend) == (best.kind, best.backend));
    Some(named[turn % named.len()].index)
}

fn ranked() -> Vec<(wgpu::Adapter, AdapterInfo)> {
    let descriptor = wgpu::InstanceDescriptor {
        backends: wgpu::Backends::VULKAN | wgpu::Backends::METAL | wgpu::Backends::DX12,
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    }
    .with_env();
    let backends = descriptor.backends;
    let instance = wgpu::Instance::new(descriptor);
    let mut all = pollster::block_on(instance.enumerate_adapters(backends));
    all.retain(|adapter| adapter.features().contains(wgpu::Features::IMMEDIATES));
    // Vulkan before DX12 on the same card: DX12 may fall back to the slow FXC compiler.
    all.order_by_key(|adapter| (rank_and_kind(adapter).0, adapter.get_info().backend == wgpu::Backend::Dx12));
    all.into_iter().enumerate().map(|(index, adapter)| (adapter.clone(), describe(index, &adapter))).collect()
}

fn rank_and_kind(adapter: &wgpu::Adapter) -> (u8, &'static str) {
    match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => (0, "discrete"),
        DeviceType::IntegratedGpu => (1, "integrated"),
        DeviceType::VirtualGpu => (2, "virtual"),
        DeviceType::Other => (3, "other"),
        DeviceType::Cpu => (4, "cpu"),
    }
}

fn describe(index: usize, adapter: &wgpu::Adapter) -> AdapterInfo {
    let info = adapter.get_info();
    let limits = adapter.limits();
    let has_subgroups = adapter.features().contains(wgpu::Features::SUBGROUP);
    let software = info.device_type == DeviceType::Cpu;
    let features = [
        (wgpu::Features::TIMESTAMP_QUERY, "timestamps"),
        (wgpu::Features::SUBGROUP, "subgroups"),
        (wgpu::Features::SHADER_F16, "f16"),
        (wgpu::Features::EXPERIMENTAL_COOPERATIVE_MATRIX, "cooperative-matrix"),
    ];
    AdapterInfo {
        index,
        name: info.name,
        backend: info.backend.to_str(),
        kind: rank_and_kind(adapter).1,
        software,
        driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
        features: features.into_iter().filter(|(f, _)| adapter.features().contains(*f)).map(|(_, name)| name).collect(),
        // Kernels index with u32, and keep its upper half free for sentinels.
        max_buffer_bytes: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min((1 << 32) - 256),
        max_workgroup_bytes: limits.max_compute_workgroup_storage_size,
        max_workgroup_threads: limits.max_compute_invocations_per_workgroup,
        subgroup_sizes: if has_subgroups { [info.subgroup_min_size, info.subgroup_max_size] } else { [0; 2] },
        f16_fragment: super::precision::fragment_side(adapter),
        memory_bytes: super::capacity::memory_bytes(adapter).filter(|_| !software),
        // Under DX12, wgpu gives two cards of one model the address of the first.
        bus_address: Some(info.device_pci_bus_id).filter(|it| !it.is_empty() && info.backend == wgpu::Backend::Vulkan),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_take_turns_on_the_best_cards_and_never_see_one_through_two_drivers() {
        let listed = [
            ("A 1", "discrete", "vulkan"),
            ("A 2", "discrete", "vulkan"),
            ("A 1", "discrete", "dx12"),
            ("B", "cpu", "vulkan"),
        ];
        let any = Cpu::describe(Instructions::Portable);
        let all = Vec::from_iter(listed.iter().enumerate().map(|(index, &(name, kind, backend))| AdapterInfo {
            index,
            name: name.into(),
            kind,
            backend,
            ..any.clone()
        }));
        assert_eq!([0, 1, 2].map(|turn| in_turn(all.iter(), "", turn)), [Some(0), Some(1), Some(0)]);
        assert_eq!(["b", "C"].map(|name| in_turn(all.iter(), name, 1)), [Some(3), None]);
    }
}
