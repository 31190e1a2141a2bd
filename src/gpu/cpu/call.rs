//! One call of a native kernel, counted and timed as a dispatch is on a GPU.

use std::time::Instant;

use super::Cpu;
use crate::gpu::{Buffer, Engine, Gpu, KernelTime};
use crate::{Error, Result};

/// A call being described for the counters and the profile. Finish it with [`Call::run`].
#[must_use]
pub(crate) struct Call<'a> {
    gpu: &'a Gpu,
    name: &'static str,
    variant: &'a [&'a str],
    shape: &'a [usize],
    flops: usize,
    elements: Option<usize>,
}

impl Gpu {
    /// Starts a call of the native kernel `name`, on a problem of this `shape`.
    pub(crate) fn call<'a>(&'a self, name: &'static str, shape: &'a [usize]) -> Call<'a> {
        Call { gpu: self, name, variant: &[], shape, flops: 0, elements: None }
    }
}

impl<'a> Call<'a> {
    /// Words that tell this use of the kernel from others.
    pub fn variant(self, variant: &'a [&'a str]) -> Self {
        Self { variant, ..self }
    }

    pub fn flops(self, flops: usize) -> Self {
        Self { flops, ..self }
    }

    /// Declares how many elements it reads and writes, where that is not all of its buffers.
    pub fn moves(self, elements: usize) -> Self {
        Self { elements: Some(elements), ..self }
    }

    /// Runs `kernel` on the elements of the buffers. An input that is `None` has no elements. No output may share
    /// its memory with another buffer.
    pub fn run<'b, const I: usize, const O: usize>(
        self,
        inputs: [impl Into<Option<&'b Buffer>>; I],
        outputs: [&Buffer; O],
        kernel: impl FnOnce(&Cpu, [&[f32]; I], [&mut [f32]; O]),
    ) -> Result<()> {
        let inputs = inputs.map(Into::into);
        let buffers = || inputs.into_iter().flatten().chain(outputs);
        let cpu = match &self.gpu.0.engine {
            Engine::Native(cpu) if buffers().all(|buffer| buffer.gpu() == self.gpu) => cpu,
            Engine::Native(_) | Engine::Wgpu(_) => {
                return Err(Error::Device(format!("{}: its buffers are on different devices", self.name)));
            }
        };
        let uses = |output: &Buffer| buffers().filter(|buffer| buffer.shares_memory_with(output)).count();
        if outputs.iter().any(|output| uses(output) > 1) {
            return Err(Error::Device(format!("{}: it would read a buffer that it writes", self.name)));
        }
        self.gpu.0.failures.check()?;
        self.gpu.count_dispatch(self.flops as u64);
        let describe = || KernelTime {
            name: format!("{}[{}]", self.name, self.variant.join(" ")),
            shape: self.shape.to_vec(),
            flops: self.flops as u64,
            bytes: 4 * self.elements.unwrap_or_else(|| buffers().map(Buffer::len).sum()) as u64,
            ..KernelTime::default()
        };
        let read = inputs.map(|input| input.map(Buffer::values));
        let mut written = outputs.map(Buffer::values_mut);
        let read = read.each_ref().map(|values| values.as_deref().unwrap_or_default());
        let written = written.each_mut().map(|values| &mut **values);
        let since = Instant::now();
        kernel(cpu, read, written);
        self.gpu.note_native_kernel(since, &describe);
        Ok(())
    }
}
