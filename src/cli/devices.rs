//! `scant devices`.

use serde::Serialize;

use super::console::{print, print_json};
use super::global::Global;
use crate::Result;
use crate::gpu::{AdapterInfo, default_device, devices, native_devices};

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    info: &'a AdapterInfo,
    default: bool,
}

pub(super) fn run(global: &Global) -> Result<()> {
    let all = devices();
    let default = default_device(&all);
    let listed = all.iter().map(|info| Listed { info, default: info.index == default });
    if global.json { print_json(&Vec::from_iter(listed)) } else { listed.into_iter().try_for_each(describe) }
}

fn describe(Listed { info, default }: Listed) -> Result<()> {
    print(format!("{}  {}{}", info.index, info.name, if default { "  (default)" } else { "" }))?;
    if info.is_native() {
        print(format!("   native, with {} instructions; needs no driver", info.driver))?;
        return print(format!("   by instruction set: {}", native_devices().join(", ")));
    }
    print(format!("   {}, {}, driver {}", info.backend, info.kind, info.driver))?;
    if let Some(bytes) = info.memory_bytes {
        print(format!("   memory: {} MiB", bytes >> 20))?;
    }
    print(format!("   features: {}", features(info)))?;
    print(format!("   limits: {}", limits(info)))
}

pub(super) fn features(info: &AdapterInfo) -> String {
    if info.features.is_empty() { "none".into() } else { info.features.join(", ") }
}

pub(super) fn limits(info: &AdapterInfo) -> String {
    format!(
        "{} MiB in a buffer; {} threads and {} KiB in a workgroup",
        info.max_buffer_bytes >> 20,
        info.max_workgroup_threads,
        info.max_workgroup_bytes >> 10
    )
}
