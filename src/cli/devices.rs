//! `scant devices`.

use super::Global;
use super::console::{print, print_json};
use crate::gpu::adapters;
use crate::{Error, Result};

pub(super) fn run(global: &Global) -> Result<()> {
    let all = adapters();
    if all.is_empty() {
        return Err(Error::NoAdapter);
    }
    if global.json {
        return print_json(&all);
    }
    all.iter().try_for_each(|adapter| {
        print(format!("{}  {}{}", adapter.index, adapter.name, if adapter.index == 0 { "  (default)" } else { "" }))?;
        print(format!("   {}, {}, driver {}", adapter.backend, adapter.kind, adapter.driver))?;
        let features = if adapter.features.is_empty() { "none".into() } else { adapter.features.join(", ") };
        print(format!("   features: {features}"))?;
        print(format!(
            "   limits: {} MiB in a buffer; {} threads and {} KiB in a workgroup",
            adapter.max_buffer_bytes >> 20,
            adapter.max_workgroup_threads,
            adapter.max_workgroup_bytes >> 10
        ))
    })
}
