//! One kernel launch: options, buffers and parameters, matched to the shader by name.

use super::name::Name;
use super::stream::MAX_FLOPS_PER_SUBMIT;
use super::{Buffer, Gpu, KernelTime, Shader};
use crate::{Error, Result};

const FIRST_GROUP: Name = Name::of("first_group");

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
    options: Vec<(Name, &'a str)>,
    buffers: Vec<(Name, &'a Buffer)>,
    params: Vec<(Name, u64)>,
    flops: u64,
    elements: Option<usize>,
    shape: Vec<usize>,
    grid_height: u32,
}

impl Gpu {
    /// Starts a launch of `shader`. It will fail on the native back end, which runs no WGSL.
    pub fn launch<'a>(&'a self, shader: &'static Shader) -> Launch<'a> {
        Launch {
            gpu: self,
            shader,
            // These are enough for every built-in shader, so that no list has to grow.
            options: Vec::with_capacity(8),
            buffers: Vec::with_capacity(8),
            params: Vec::with_capacity(32),
            flops: 0,
            elements: None,
            shape: Vec::new(),
            grid_height: 1,
        }
    }
}

impl<'a> Launch<'a> {
    pub(crate) fn name(&self) -> &'static str {
        self.shader.name()
    }

    /// Chooses a value for one of the template's options.
    #[inline]
    pub fn option(mut self, name: &'a str, value: &'a str) -> Self {
        self.options.push((Name::of(name), value));
        self
    }

    /// Binds the storage buffer of that name, if this variant declares it.
    #[inline]
    pub fn buffer(mut self, name: &'a str, buffer: impl Into<Option<&'a Buffer>>) -> Self {
        self.buffers.extend(buffer.into().map(|buffer| (Name::of(name), buffer)));
        self
    }

    /// Sets a `u32` parameter.
    #[inline]
    pub fn size(mut self, name: &'a str, value: usize) -> Self {
        self.params.push((Name::of(name), value as u64));
        self
    }

    /// Sets an `f32` parameter.
    #[inline]
    pub fn float(mut self, name: &'a str, value: f32) -> Self {
        self.params.push((Name::of(name), value.to_bits().into()));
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
        let variant = self.shader.variant_index(&self.options)?;
        if count_groups(1) == 0 {
            return Ok(());
        }
        let pipeline = gpu.pipeline(self.shader, variant)?;
        let failure = |cause: String| self.shader.variant(variant).failure(cause);
        let missing = |name: &str| failure(format!("{name} was not given"));
        let mut buffers = Vec::with_capacity(pipeline.buffers.names.len());
        for (index, name) in pipeline.buffers.names.iter().enumerate() {
            buffers.push(name.find(&self.buffers).ok_or_else(|| missing(&pipeline.buffers.texts[index]))?);
        }
        if buffers.iter().any(|buffer| buffer.gpu() != gpu) {
            return Err(failure("its buffers are on different devices".into()));
        }
        let first_group = pipeline.params.names.iter().position(|&name| name == FIRST_GROUP);
        let mut words = vec![0; pipeline.params.names.len()];
        for (index, name) in pipeline.params.names.iter().enumerate().filter(|&(index, _)| Some(index) != first_group) {
            let text = || &pipeline.params.texts[index];
            let value = name.find(&self.params).ok_or_else(|| missing(text()))?;
            words[index] = u32::try_from(value).map_err(|_| self.past_a_word(text(), value))?;
        }
        let bind_group = gpu.bind_group(&pipeline, &buffers)?;

        let groups = count_groups(pipeline.workgroup_size);
        let threads = (groups as u64).saturating_mul(pipeline.workgroup_size as u64);
        if threads > u32::MAX.into() {
            return Err(self.past_a_word("the thread count", threads));
        }
        let slices = self.flops.div_ceil(MAX_FLOPS_PER_SUBMIT / 2).max(1) as usize;
        let slice = groups.div_ceil(slices).min(gpu.driver().limits.max_compute_workgroups_per_dimension as usize);
        if slice < groups && first_group.is_none() {
            return Err(failure(format!("{groups} workgroups need the parameter first_group")));
        }
        for start in (0..groups).step_by(slice) {
            let count = slice.min(groups - start);
            let part = |whole: u64| (whole as f64 * count as f64 / groups as f64) as u64;
            let flops = part(self.flops);
            let lens = || buffers.iter().map(|buffer| buffer.len());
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

    fn past_a_word(&self, name: &str, value: u64) -> Error {
        Error::Limit { what: format!("{name} of {}", self.shader.name()), needed: value, limit: u32::MAX.into() }
    }
}
