//! `scant devices`.

use serde::Serialize;
use serde_json::json;

use super::console::{print, print_json};
use super::global::Global;
use crate::Result;
use crate::gpu::{AdapterInfo, devices, missing_driver, native_devices};
use crate::runtime::{Verdict, usual_cache};

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    info: &'a AdapterInfo,
    /// Whether large jobs run on this device by default.
    default: bool,
    /// The result of the check on first use, which only hardware GPUs get.
    check: Option<Verdict>,
}

pub(super) fn run(global: &Global) -> Result<()> {
    let all = devices();
    let cache = usual_cache();
    missing_driver(&all).inspect(|advice| log::info!("{advice}"));
    let check = |info: &AdapterInfo| (!info.software).then(|| Verdict::of(info, cache.as_ref()));
    let default = if check(&all[0]).is_some_and(|verdict| verdict.failure.is_none()) { 0 } else { all.len() - 1 };
    let listed = all.iter().map(|info| Listed { info, default: info.index == default, check: check(info) });
    if global.json { print_json(&Vec::from_iter(listed)) } else { listed.into_iter().try_for_each(describe) }
}

fn describe(Listed { info, default, check }: Listed) -> Result<()> {
    let mark = if info.is_native() { "  (default)" } else { "  (default for large jobs)" };
    print(format!("{}  {}{}", info.index, info.name, if default { mark } else { "" }))?;
    if info.is_native() {
        print(format!("   native, with {} instructions; needs no driver", info.driver))?;
        return print(format!("   by instruction set: {}", native_devices().join(", ")));
    }
    print(format!("   {}, {}, driver {}", info.backend, info.kind, info.driver))?;
    if let Some(bytes) = info.memory_bytes {
        print(format!("   memory: {} MiB", bytes >> 20))?;
    }
    match check {
        Some(Verdict { failure: Some(failure), .. }) => {
            print(format!("   check: failed, so it runs only when named: {failure}"))?
        }
        Some(Verdict { passed, .. }) if passed.is_empty() => print("   check: comes with its first job")?,
        Some(Verdict { passed, .. }) => {
            let names = passed.iter().map(|family| json!(family).as_str().unwrap_or_default().replace('_', " "));
            print(format!("   check: passed for {}", Vec::from_iter(names).join(", ")))?;
        }
        None => {}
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
