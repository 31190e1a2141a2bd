//! Noticing an NVIDIA card that has no Vulkan driver, as is usual in containers and on the nodes of clusters.

use std::path::Path;

use super::AdapterInfo;

/// What to install, if this machine has such a card and none of the `adapters` is one.
pub(crate) fn missing_driver(adapters: &[AdapterInfo]) -> Option<&'static str> {
    let is_listed = adapters.iter().any(|adapter| adapter.name.contains("NVIDIA") || adapter.driver.contains("NVIDIA"));
    (!is_listed && has_nvidia_card(Path::new("/dev"))).then_some(
        "this machine has an NVIDIA card, but no Vulkan driver for it. Install Vulkan's loader (libvulkan1) and the graphics \
         part of NVIDIA's driver (libnvidia-gl); in a container, start it with NVIDIA_DRIVER_CAPABILITIES=all",
    )
}

/// The kernel's driver makes a file like `nvidia0` for each card that this process may see.
fn has_nvidia_card(devices: &Path) -> bool {
    let is_card = |name: &str| name.strip_prefix("nvidia").is_some_and(|number| number.parse::<u32>().is_ok());
    devices.read_dir().into_iter().flatten().flatten().any(|entry| entry.file_name().to_str().is_some_and(is_card))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_numbered_device_is_a_card() {
        let folder = tempfile::tempdir().unwrap();
        for (name, is_card) in [("nvidiactl", false), ("nvidia-uvm", false), ("nvidia3", true)] {
            std::fs::write(folder.path().join(name), "").unwrap();
            assert_eq!(has_nvidia_card(folder.path()), is_card);
        }
    }
}
