//! Where each rank computes, and what is wasteful about that. Every step waits for the slowest rank.

use serde::{Deserialize, Serialize};

use crate::gpu::AdapterInfo;
use crate::notices::command;
use crate::settings::DEVICE;

#[derive(Serialize, Deserialize)]
pub(super) struct Placement {
    machine: usize,
    /// The model of the device, and its back end.
    device: String,
    /// Tells the GPUs of one machine apart. The CPU has none, as ranks are meant to share it.
    card: Option<String>,
}

impl Placement {
    pub fn new(machine: usize, device: &AdapterInfo) -> Self {
        // A scheduler that shows each rank one GPU makes every index 0, so the address is the better name.
        let card = || device.bus_address.clone().unwrap_or_else(|| format!("number {}", device.index));
        Self { machine, device: device.to_string(), card: (!device.software).then(card) }
    }

    fn shares_card_with(&self, other: &Self) -> bool {
        self.card.is_some() && (self.machine, &self.card) == (other.machine, &other.card)
    }
}

/// At most one warning of each kind, for the placements of all ranks in order.
pub(super) fn warnings(all: &[Placement]) -> Vec<String> {
    let unlike = all.iter().position(|placement| placement.device != all[0].device).map(|rank| {
        format!(
            "the ranks have unlike devices, and each step waits for the slowest: rank 0 has {}, but rank \
                 {rank} has {}; check `{}` there",
            all[0].device,
            all[rank].device,
            command("devices")
        )
    });
    let shared = all.iter().enumerate().find_map(|(rank, placement)| {
        let earlier = all[..rank].iter().position(|other| other.shares_card_with(placement))?;
        Some(format!(
            "ranks {earlier} and {rank} share one GPU, {}; start one rank for each GPU, and give {DEVICE} no index",
            placement.device
        ))
    });
    unlike.into_iter().chain(shared).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::Gpu;

    /// Each rank has its machine, and its adapter's name, index and address. "soft" is a software driver.
    fn warnings_for(ranks: &[(usize, &str, usize, Option<&str>)]) -> Vec<String> {
        let placement = |&(machine, name, index, address): &(usize, &str, usize, Option<&str>)| {
            let mut adapter = Gpu::for_native_tests().info().clone();
            (adapter.name, adapter.backend, adapter.software) = (name.into(), "vulkan", name == "soft");
            (adapter.index, adapter.bus_address) = (index, address.map(String::from));
            Placement::new(machine, &adapter)
        };
        warnings(&Vec::from_iter(ranks.iter().map(placement)))
    }

    #[test]
    fn like_cards_of_their_own_and_a_shared_cpu_draw_no_warning() {
        for ranks in [
            [(0, "A", 0, Some("3b")), (0, "A", 0, Some("5e"))],
            [(0, "A", 0, Some("3b")), (1, "A", 0, Some("3b"))],
            [(0, "A", 0, None), (0, "A", 1, None)],
            [(0, "soft", 0, None), (0, "soft", 0, None)],
        ] {
            assert_eq!(warnings_for(&ranks), [""; 0], "{ranks:?}");
        }
    }

    #[test]
    fn a_shared_card_and_a_rank_without_a_gpu_are_each_named() {
        for (index, address) in [(1, Some("3b")), (0, None)] {
            let ranks = [(0, "A", 0, address), (1, "soft", 0, None), (0, "A", index, address)];
            let [unlike, shared] = &warnings_for(&ranks)[..] else { panic!("{ranks:?}") };
            assert!(unlike.contains("rank 1 has soft") && shared.contains("ranks 0 and 2 share one GPU"));
        }
    }
}
