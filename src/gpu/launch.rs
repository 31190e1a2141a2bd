//! One kernel launch: options, buffers and parameters, matched to the shader by name.

use super::stream::MAX_FLOPS_PER_SUBMIT;
use super::{Buffer, Gpu, KernelTime, Shader};
use crate::{Error, Result};

/// A launch being put together. Finish it with [`Launch::threads`] or [`Launch::groups`].
///
/// The grid has one dimension. A grid that is too large or too slow for one dispatch is cut into several, and
/// the parameter `first_group`, which every shader should declare, holds the index of each one's first workgroup.
///
/// ```
/// use scant::gpu::{Gpu, Shader};
///
/// static DOUBLE: Shader = Shader::new("double", "
///     struct Params { first_group: u32, threads: u32 }
///     var<immediate> p: Params;
///     @group(0) @binding(0) var<storage, read_write> x: array<f32>;
///
///     @compute @workgroup_size(64)
///     fn main(@builtin(global_invocation_id) id: vec3u) {
///         let i = p.first_group * 64 + id.x;
///         if i < p.threads { x[i] *= 2.0; }
///     }", &[]);
///
/// let gpu = Gpu::new()?;
/// let x = gpu.upload(&[1f32, 2., 3.])?;
/// gpu.launch(&DOUBLE).buffer("x", &x).threads(3)?;
/// assert_eq!(x.read::<f32>()?, [2., 4., 6.]);
/// # Ok::<(), scant::Error>(())
/// ```
#[must_use]
pub struct Launch<'a> {
    gpu: &'a Gpu,
    shader: &'static Shader,
    options: Vec<(&'a str, &'a str)>,
    buffers: Vec<(&'a str, &'a Buffer)>,
    params: Vec<(&'a str, u64)>,
    flops: u64,
    elements: Option<usize>,
    shape: Vec<usize>,
    grid_height: u32,
}

impl Gpu {
    /// Starts a launch of `shader`. It will fail on the native back end, which runs no WGSL.
    pub fn launch<'a>(&'a self, shader: &'static Shader) -> Launch<'a> {
        let (options, buffers, params, shape) = Default::default();
        Launch { gpu: self, shader, options, buffers, params, flops: 0, elements: None, shape, grid_height: 1 }
    }
}

impl<'a> Launch<'a> {
    pub(crate) fn name(&self) -> &'static str {
        self.shader.name()
    }

    /// Chooses a value for one of the template's options.
    pub fn option(mut self, name: &'a str, value: &'a str) -> Self {
        self.options.push((name, value));
        self
    }

    /// Binds the storage buffer of that name, if this variant declares it.
    pub fn buffer(mut self, name: &'a str, buffer: impl Into<Option<&'a Buffer>>) -> Self {
        self.buffers.extend(buffer.into().map(|buffer| (name, buffer)));
        self
    }

    /// Sets a `u32` parameter.
    pub fn size(mut self, name: &'a str, value: usize) -> Self {
        self.params.push((name, value as u64));
        self
    }

    /// Sets an `f32` parameter.
    pub fn float(mut self, name: &'a str, value: f32) -> Self {
        self.params.push((name, value.to_bits().into()));
        self
    }

    /// Declares the arithmetic that the launch does, so that no submission runs long enough to be reset.
    pub fn flops(mut self, flops: usize) -> Self {
        self.flops = flops as u64;
        self
    }

    /// Declares the sizes that a profile lists the launch under.
    pub fn shape(mut self, sizes: &[usize]) -> Self {
        self.shape = sizes.to_vec();
        self
    }

    /// Declares how many elements it reads and writes, where that is not all of its buffers.
    pub(crate) fn moves(mut self, elements: usize) -> Self {
        self.elements = Some(elements);
        self
    }

    /// Gives the grid a second dimension, which the baseline shader expects.
    pub(crate) fn grid_height(mut self, workgroups: u32) -> Self {
        self.grid_height = workgroups;
        self
    }

    /// Runs at least `count` threads, and sets the parameter `threads` to `count`.
    pub fn threads(self, count: usize) -> Result<()> {
        self.size("threads", count).run(|workgroup_size| count.div_ceil(workgroup_size))
    }

    /// Runs exactly `count` workgroups.
    pub fn groups(self, count: usize) -> Result<()> {
        self.run(|_| count)
    }

    fn run(self, count_groups: impl Fn(usize) -> usize) -> Result<()> {
        let gpu = self.gpu;
        if gpu.0.engine.driver().is_none() {
            let name = self.shader.name();
            return Err(Error::input(format!(
                "the shader {name} needs a wgpu adapter; the native back end runs no WGSL"
            )));
        }
        let variant = self.shader.variant(&self.options)?;
        if count_groups(1) == 0 {
            return Ok(());
        }
        let pipeline = gpu.pipeline(&variant)?;
        let missing = |name: &str| variant.failure(format!("{name} was not given"));
        let buffers = (pipeline.buffers.iter())
            .map(|(name, _)| named(&self.buffers, name).ok_or_else(|| missing(name)))
            .collect::<Result<Vec<_>>>()?;
        if buffers.iter().any(|buffer| buffer.gpu() != gpu) {
            return Err(variant.failure("its buffers are on different devices"));
        }
        let first_group = pipeline.params.iter().position(|name| name == "first_group");
        let mut words = (pipeline.params.iter())
            .map(|name| match name.as_str() {
                "first_group" => Ok(0),
                _ => self.word(name, named(&self.params, name).ok_or_else(|| missing(name))?),
            })
            .collect::<Result<Vec<_>>>()?;
        let bind_group = gpu.bind_group(&pipeline, &buffers)?;

        let groups = count_groups(pipeline.workgroup_size);
        self.word("the thread count", (groups as u64).saturating_mul(pipeline.workgroup_size as u64))?;
        let slices = self.flops.div_ceil(MAX_FLOPS_PER_SUBMIT / 2).max(1) as usize;
        let slice = groups.div_ceil(slices).min(gpu.driver().limits.max_compute_workgroups_per_dimension as usize);
        if slice < groups && first_group.is_none() {
            return Err(variant.failure(format!("{groups} workgroups need the parameter first_group")));
        }
        for start in (0..groups).step_by(slice) {
            let count = slice.min(groups - start);
            let part = |whole: u64| (whole as f64 * count as f64 / groups as f64) as u64;
            let (flops, lens) = (part(self.flops), || buffers.iter().map(|buffer| buffer.len()));
            let describe = || KernelTime {
                name: pipeline.name.clone(),
                shape: if self.shape.is_empty() { Vec::from_iter(lens().max()) } else { self.shape.clone() },
                flops,
                bytes: part(4 * self.elements.unwrap_or_else(|| lens().sum()) as u64),
                ..KernelTime::default()
            };
            if let Some(index) = first_group {
                words[index] = start as u32;
            }
            gpu.timed(describe, || {
                gpu.dispatch(flops, |pass| {
                    pass.set_pipeline(&pipeline.raw);
                    pass.set_bind_group(0, &bind_group, &[]);
                    if !words.is_empty() {
                        pass.set_immediates(0, bytemuck::cast_slice(&words));
                    }
                    pass.dispatch_workgroups(count as u32, self.grid_height, 1);
                })
            })?;
        }
        Ok(())
    }

    fn word(&self, name: &str, value: u64) -> Result<u32> {
        let what = || format!("{name} of {}", self.shader.name());
        u32::try_from(value).map_err(|_| Error::Limit { what: what(), needed: value, limit: u32::MAX.into() })
    }
}

fn named<T: Copy>(entries: &[(&str, T)], name: &str) -> Option<T> {
    entries.iter().find(|(key, _)| *key == name).map(|&(_, value)| value)
}
