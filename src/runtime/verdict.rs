//! The result of checking an adapter and its driver on first use. It is cached, so that the check runs only once.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::cases::KernelFamily;
use crate::gpu::{AdapterInfo, DiskCache};

const FILE: &str = "verdict";

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Verdict {
    pub passed: BTreeSet<KernelFamily>,
    /// What went wrong, if anything has. The adapter is then used only when it is named.
    pub failure: Option<String>,
}

impl Verdict {
    /// Another version of scant or of the driver has a verdict of its own.
    pub fn of(adapter: &AdapterInfo, cache: Option<&PathBuf>) -> Self {
        let bytes = DiskCache::new(cache, adapter).read(FILE);
        bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub fn all_passed() -> Self {
        Self { passed: KernelFamily::ALL.into(), failure: None }
    }

    pub fn store(&self, cache: &DiskCache) {
        cache.write(FILE, &serde_json::to_vec(self).unwrap_or_default());
    }
}

/// The folder in `SCANT_CACHE`, or else `scant` in the user's cache folder. An empty `SCANT_CACHE` turns the cache off.
pub(crate) fn usual_cache() -> Option<PathBuf> {
    match std::env::var_os("SCANT_CACHE") {
        Some(folder) => (!folder.is_empty()).then(|| folder.into()),
        None => dirs::cache_dir().map(|folder| folder.join("scant")),
    }
}
