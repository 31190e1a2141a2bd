//! Every kernel against its reference, gradient checks, golden values from PyTorch, and the engine's known faults.
//! A machine without an adapter fails these tests.

mod accuracy;
mod catalogue;
mod directions;
mod encoders;
mod engine;
mod golden_values;
mod launches;
mod native;
mod reference_features;
mod resuming;
mod shaders;
mod shapes;
mod training;
mod transformers;

use scant::gpu::{Gpu, GpuOptions, TileFamily, native_devices};

const FAMILIES: [TileFamily; 2] = [TileFamily::Register, TileFamily::Workgroup];

fn open(device: Option<&str>, change: impl FnOnce(&mut GpuOptions)) -> Gpu {
    let mut options = GpuOptions::default();
    options.device = device.map(str::to_owned);
    change(&mut options);
    Gpu::open(options).unwrap()
}

/// The best adapter, or the one in `SCANT_DEVICE`.
fn wgsl_with(change: impl FnOnce(&mut GpuOptions)) -> Gpu {
    let gpu = open(None, change);
    assert!(!gpu.info().is_native(), "this test needs an adapter; `make test` installs one");
    gpu
}

fn wgsl() -> Gpu {
    wgsl_with(|_| {})
}

fn wgsl_of(family: TileFamily) -> Gpu {
    wgsl_with(|options| options.family = Some(family))
}

fn native_with(change: impl FnOnce(&mut GpuOptions)) -> Gpu {
    open(Some("cpu"), change)
}

fn native() -> Gpu {
    native_with(|_| {})
}

fn both_back_ends() -> [Gpu; 2] {
    [wgsl(), native()]
}

/// The native back end on each instruction set of this machine.
fn every_native_path(change: impl Fn(&mut GpuOptions)) -> Vec<Gpu> {
    native_devices().iter().map(|device| open(Some(device), &change)).collect()
}

/// Both families of tiles, and each instruction set.
fn every_path(change: impl Fn(&mut GpuOptions)) -> Vec<Gpu> {
    let of_family = |family| {
        wgsl_with(|options| {
            options.family = Some(family);
            change(options);
        })
    };
    FAMILIES.map(of_family).into_iter().chain(every_native_path(&change)).collect()
}
