//! Every kernel against its reference, gradient checks, golden values from PyTorch, and the engine's known faults.
//! A machine without an adapter fails these tests.

mod catalogue;
mod encoders;
mod engine;
mod golden_values;
mod resuming;
mod shaders;
mod shapes;
mod timm;
mod training;

use scant::gpu::{Gpu, GpuOptions, TileFamily};

const FAMILIES: [TileFamily; 2] = [TileFamily::Register, TileFamily::Workgroup];

fn gpu_with(change: impl FnOnce(&mut GpuOptions)) -> Gpu {
    let mut options = GpuOptions::default();
    change(&mut options);
    Gpu::open(options).expect("these tests need an adapter; `make test` installs one")
}

fn gpu_of(family: TileFamily) -> Gpu {
    gpu_with(|options| options.family = Some(family))
}
