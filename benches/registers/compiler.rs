//! A Vulkan device that compiles shaders and says what it made of them. wgpu cannot open a device that runs nothing,
//! and does not pass these statistics on, so this calls Vulkan itself.

use std::collections::BTreeMap;

use ash::khr::pipeline_executable_properties as properties;
use ash::vk;
use naga::back::spv;
use scant::gpu::Variant;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The driver's figures for one shader, under the driver's names for them.
pub type Statistics = BTreeMap<String, u64>;

/// Its Vulkan objects live until the process ends.
pub struct Compiler {
    pub name: String,
    device: ash::Device,
    properties: properties::Device,
    _loader: ash::Entry,
}

impl Compiler {
    /// Opens the first device of RADV, which is Mesa's driver for AMD's GPUs.
    pub fn open() -> Result<Self> {
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        // SAFETY: each call gets complete descriptions that outlive it, and handles that came from the call before.
        unsafe {
            let loader = ash::Entry::load()?;
            let instance =
                loader.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
            let radv = instance.enumerate_physical_devices()?.into_iter().find_map(|physical| {
                let mut driver = vk::PhysicalDeviceDriverProperties::default();
                let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
                instance.get_physical_device_properties2(physical, &mut all);
                let card = all.properties;
                let name =
                    format!("{:?}, {:?}", card.device_name_as_c_str().ok()?, driver.driver_info_as_c_str().ok()?);
                (driver.driver_id == vk::DriverId::MESA_RADV).then_some((physical, name.replace('"', "")))
            });
            let (physical, name) = radv.ok_or("RADV shows no device; `make registers` has it pretend to have one")?;

            // wgpu turns on both kinds of robust access, and they change the code that is generated.
            let features = vk::PhysicalDeviceFeatures::default().robust_buffer_access(true);
            let mut robustness = vk::PhysicalDeviceRobustness2FeaturesEXT::default().robust_buffer_access2(true);
            let mut statistics =
                vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default().pipeline_executable_info(true);
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let extensions = [properties::NAME.as_ptr(), ash::ext::robustness2::NAME.as_ptr()];
            let description = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions)
                .enabled_features(&features)
                .push_next(&mut robustness)
                .push_next(&mut statistics);
            let device = instance.create_device(physical, &description, None)?;
            Ok(Self { name, properties: properties::Device::new(&instance, &device), device, _loader: loader })
        }
    }

    pub fn compile(&self, variant: &Variant) -> Result<Statistics> {
        let (module, info) = variant.module()?;
        let code = spv::write_vec(&module, &info, &as_for_built_in_shaders(), None)?;
        let bindings = Vec::from_iter(module.global_variables.iter().filter_map(|(_, global)| {
            let binding = vk::DescriptorSetLayoutBinding::default().binding(global.binding?.binding);
            let buffer = binding.descriptor_type(vk::DescriptorType::STORAGE_BUFFER).descriptor_count(1);
            Some(buffer.stage_flags(vk::ShaderStageFlags::COMPUTE))
        }));
        let immediates = [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::COMPUTE).size(128)];
        let device = &self.device;
        // SAFETY: naga has validated the code, and the layout covers all of its bindings. Nothing is ever submitted, so
        // nothing is in use when it is destroyed. RADV gives every statistic as a 64-bit integer, which is checked.
        unsafe {
            let shader = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)?;
            let set = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let sets = [device.create_descriptor_set_layout(&set, None)?];
            let layout = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&immediates);
            let layout = device.create_pipeline_layout(&layout, None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
            let description = vk::ComputePipelineCreateInfo::default()
                .flags(vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR)
                .stage(stage.module(shader).name(c"main"))
                .layout(layout);
            let pipelines = device.create_compute_pipelines(vk::PipelineCache::null(), &[description], None);
            let pipeline = pipelines.map_err(|(_, cause)| cause)?[0];
            let executable = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline);
            let mut statistics = Statistics::new();
            for statistic in self.properties.get_pipeline_executable_statistics(&executable)? {
                if statistic.format == vk::PipelineExecutableStatisticFormatKHR::UINT64 {
                    statistics.insert(statistic.name_as_c_str()?.to_str()?.into(), statistic.value.u64);
                }
            }
            device.destroy_pipeline(pipeline, None);
            device.destroy_pipeline_layout(layout, None);
            device.destroy_descriptor_set_layout(sets[0], None);
            device.destroy_shader_module(shader, None);
            Ok(statistics)
        }
    }
}

/// What wgpu asks of naga for a shader that runs without checks.
fn as_for_built_in_shaders() -> spv::Options<'static> {
    spv::Options {
        lang_version: (1, 6),
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        emit_int_div_checks: false,
        ..Default::default()
    }
}
