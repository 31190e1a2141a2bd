//! Compiled pipelines and their bind groups, cached. Layouts are read from the shader, never repeated in Rust.

use std::borrow::Cow;
use std::rc::Rc;

use foldhash::HashMap;
use naga::{AddressSpace, StorageAccess, TypeInner};

use super::cache::DiskCache;
use super::inaccuracy::with_errors;
use super::name::Declared;
use super::{Buffer, Gpu, Shader, Variant};
use crate::Result;

/// Far above what a training step uses; it only bounds a program whose shapes never repeat.
const MAX_BIND_GROUPS: usize = 1 << 16;

pub(super) struct Pipeline {
    pub name: String,
    pub raw: wgpu::ComputePipeline,
    pub workgroup_size: usize,
    /// The storage buffers, and the binding number of each.
    pub buffers: Declared,
    bindings: Vec<u32>,
    /// The members of the immediate struct, each one 32-bit word.
    pub params: Declared,
    id: usize,
    layout: wgpu::BindGroupLayout,
}

#[derive(Default)]
pub(super) struct Cache {
    /// By shader and the index of its variant.
    pipelines: HashMap<(*const Shader, usize), Rc<Pipeline>>,
    /// By the pipeline's id, followed by the identity of each buffer.
    bind_groups: HashMap<Vec<usize>, wgpu::BindGroup>,
    /// Room for such a key, so that finding a bind group allocates nothing.
    key: Vec<usize>,
}

impl Cache {
    pub fn forget_bind_groups(&mut self) {
        self.bind_groups.clear();
    }
}

/// The driver's compiled pipelines, kept between runs where the back end allows it (Vulkan).
pub(super) struct Binaries {
    pub raw: wgpu::PipelineCache,
    file: String,
    stored_len: usize,
}

impl Binaries {
    pub fn open(device: &wgpu::Device, adapter: &wgpu::Adapter, disk: &DiskCache) -> Option<Self> {
        let usable = disk.is_enabled() && device.features().contains(wgpu::Features::PIPELINE_CACHE);
        let file = wgpu::util::pipeline_cache_key(&adapter.get_info()).filter(|_| usable)?;
        let data = disk.read(&file);
        let descriptor = wgpu::PipelineCacheDescriptor { label: None, data: data.as_deref(), fallback: true };
        // SAFETY: `save` is the only writer of this file, from `get_data`, and its checksum has just been verified.
        let raw = unsafe { device.create_pipeline_cache(&descriptor) };
        Some(Self { raw, file, stored_len: data.map_or(0, |data| data.len()) })
    }

    pub fn save(&self, disk: &DiskCache) {
        if let Some(data) = self.raw.get_data().filter(|data| data.len() != self.stored_len) {
            disk.write(&self.file, &data);
        }
    }
}

impl Gpu {
    pub(super) fn pipeline(&self, shader: &'static Shader, variant: usize) -> Result<Rc<Pipeline>> {
        let key = (std::ptr::from_ref(shader), variant);
        if let Some(pipeline) = self.driver().pipelines.borrow().pipelines.get(&key) {
            return Ok(pipeline.clone());
        }
        let pipeline = Rc::new(self.compile(&shader.variant(variant))?);
        self.driver().pipelines.borrow_mut().pipelines.insert(key, pipeline.clone());
        self.0.counters.borrow_mut().pipelines += 1;
        Ok(pipeline)
    }

    /// `buffers` follow the order of `pipeline.buffers`.
    pub(super) fn bind_group(&self, pipeline: &Pipeline, buffers: &[&Buffer]) -> Result<wgpu::BindGroup> {
        let cache = &mut *self.driver().pipelines.borrow_mut();
        cache.key.clear();
        cache.key.push(pipeline.id);
        buffers.iter().for_each(|buffer| cache.key.extend(buffer.identity()));
        if let Some(group) = cache.bind_groups.get(&cache.key) {
            return Ok(group.clone());
        }
        let entries: Vec<_> = (pipeline.bindings.iter().zip(buffers))
            .map(|(&binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.binding() })
            .collect();
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout: &pipeline.layout, entries: &entries };
        let group = self.driver().device.create_bind_group(&descriptor);
        self.0.failures.check()?;
        if cache.bind_groups.len() >= MAX_BIND_GROUPS {
            cache.forget_bind_groups();
        }
        cache.bind_groups.insert(cache.key.clone(), group.clone());
        self.0.counters.borrow_mut().bind_groups += 1;
        Ok(group)
    }

    fn compile(&self, variant: &Variant) -> Result<Pipeline> {
        let (module, _) = variant.parse(&with_errors(variant.wgsl()?, self.0.options.built_in_error))?;
        let [entry] = &module.entry_points[..] else { return Err(variant.failure("needs exactly one entry point")) };
        let workgroup_size = entry.workgroup_size.iter().product::<u32>() as usize;
        let mut buffers = Declared::default();
        let mut entries = Vec::new();
        let mut params = Declared::default();
        for (_, global) in module.global_variables.iter() {
            match (global.space, global.binding, &module.types[global.ty].inner) {
                (AddressSpace::Storage { access }, Some(naga::ResourceBinding { binding, .. }), _) => {
                    buffers.push(global.name.as_deref());
                    entries.push(storage_entry(binding, !access.contains(StorageAccess::STORE)));
                }
                (AddressSpace::Immediate, _, TypeInner::Struct { members, span })
                    if *span as usize == 4 * members.len() =>
                {
                    members.iter().for_each(|member| params.push(member.name.as_deref()));
                }
                (AddressSpace::Immediate, ..) => return Err(variant.failure("immediates must be a struct of scalars")),
                _ => {}
            }
        }

        let device = &self.driver().device;
        let name = variant.to_string();
        let label = Some(name.as_str());
        let descriptor = wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Naga(Cow::Owned(module)) };
        let shader = if variant.shader.is_trusted() && !self.0.options.checked_shaders {
            // SAFETY: only built-in shaders are trusted. Their loops are bounded by sizes, and the ops that launch
            // them check those sizes against the buffers and keep divisors above zero. The kernel tests run
            // each of them with the checks on as well.
            unsafe { device.create_shader_module_trusted(descriptor, wgpu::ShaderRuntimeChecks::unchecked()) }
        } else {
            device.create_shader_module(descriptor)
        };
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
        let raw = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &[Some(&layout)],
                immediate_size: 4 * params.names.len() as u32,
            })),
            module: &shader,
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: !variant.shader.is_trusted(),
                ..Default::default()
            },
            cache: self.driver().binaries.as_ref().map(|binaries| &binaries.raw),
        });
        self.0.failures.check()?;
        let bindings = entries.iter().map(|entry| entry.binding).collect();
        Ok(Pipeline { name, raw, workgroup_size, buffers, bindings, params, id: self.counters().pipelines, layout })
    }
}

fn storage_entry(binding: u32, read_only: bool) -> wgpu::BindGroupLayoutEntry {
    let ty = wgpu::BufferBindingType::Storage { read_only };
    wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
        count: None,
    }
}
