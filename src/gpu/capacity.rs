//! How much memory a GPU has. wgpu does not say, so each back end's own API is asked.

/// The size of the GPU's own memory, or of what it may use of the system's. It does not change with what is in use, so
/// plans that follow from it repeat.
pub(super) fn memory_bytes(adapter: &wgpu::Adapter) -> Option<u64> {
    from_vulkan(adapter).or_else(|| from_system_api(adapter)).filter(|&bytes| bytes > 0)
}

#[cfg(not(target_vendor = "apple"))]
fn from_vulkan(adapter: &wgpu::Adapter) -> Option<u64> {
    const DEVICE_LOCAL: u32 = 1;
    // SAFETY: the handles belong to `adapter`, which outlives the query. The query changes and destroys nothing.
    let memory = unsafe {
        let raw = adapter.as_hal::<wgpu::hal::api::Vulkan>()?;
        raw.shared_instance().raw_instance().get_physical_device_memory_properties(raw.raw_physical_device())
    };
    // An integrated GPU may call only a small part of the system's memory its own, and can use the rest as well.
    let is_discrete = adapter.get_info().device_type == wgpu::DeviceType::DiscreteGpu;
    let heaps = memory.memory_heaps_as_slice().iter();
    heaps.filter(|heap| !is_discrete || heap.flags.as_raw() & DEVICE_LOCAL != 0).map(|heap| heap.size).max()
}

#[cfg(target_vendor = "apple")]
fn from_vulkan(_: &wgpu::Adapter) -> Option<u64> {
    None
}

#[cfg(target_vendor = "apple")]
fn from_system_api(adapter: &wgpu::Adapter) -> Option<u64> {
    use objc2_metal::MTLDevice;
    // SAFETY: the device belongs to `adapter`, which outlives the query. The query changes and destroys nothing.
    let raw = unsafe { adapter.as_hal::<wgpu::hal::api::Metal>() }?;
    Some(raw.raw_device().recommendedMaxWorkingSetSize())
}

#[cfg(windows)]
fn from_system_api(adapter: &wgpu::Adapter) -> Option<u64> {
    // SAFETY: the handle belongs to `adapter`, which outlives the query. The query changes and destroys nothing.
    let description = unsafe { adapter.as_hal::<wgpu::hal::api::Dx12>()?.as_raw().GetDesc1() }.ok()?;
    let is_discrete = adapter.get_info().device_type == wgpu::DeviceType::DiscreteGpu;
    Some((description.DedicatedVideoMemory + if is_discrete { 0 } else { description.SharedSystemMemory }) as u64)
}

#[cfg(not(any(windows, target_vendor = "apple")))]
fn from_system_api(_: &wgpu::Adapter) -> Option<u64> {
    None
}
