//! A pretrained encoder's features are slow to compute, so the device's disk cache keeps them for later rounds and
//! commands.

use std::collections::HashMap;

use crate::gpu::Gpu;

/// The size limit of one file. The newest examples are kept.
const MOST_BYTES: usize = 256 << 20;
/// The size limit of all files together, over all encoders, image sizes and devices.
const MOST_BYTES_IN_ALL: u64 = 1 << 30;
const FILE_PREFIX: &str = "features-";

/// Its file is a list of records: an example's fingerprint, then its features.
pub(super) struct FeatureCache {
    gpu: Gpu,
    file: String,
    record_len: usize,
    records: Vec<u8>,
    /// Where each fingerprint's record starts.
    starts: HashMap<u64, usize>,
    stored_bytes: usize,
}

impl FeatureCache {
    /// For the encoder with this hash, if the device has a cache.
    pub fn open(gpu: &Gpu, encoder: u32, width: usize) -> Option<Self> {
        let file = format!("{FILE_PREFIX}{encoder:08x}-{width}");
        let record_len = 8 + 4 * width;
        let is_wanted = gpu.cache().is_enabled() && !gpu.serves_requests();
        let records = is_wanted.then(|| gpu.cache().read(&file).unwrap_or_default())?;
        let prints = records.chunks_exact(record_len).map(|record| bytemuck::pod_read_unaligned(&record[..8]));
        let starts = prints.zip((0..).step_by(record_len)).collect();
        Some(Self { gpu: gpu.clone(), file, record_len, stored_bytes: records.len(), records, starts })
    }

    pub fn get(&self, fingerprint: u64) -> Option<Vec<f32>> {
        let record = &self.records[*self.starts.get(&fingerprint)?..][..self.record_len];
        Some(bytemuck::pod_collect_to_vec(&record[8..]))
    }

    pub fn put(&mut self, fingerprint: u64, features: &[f32]) {
        if self.records.len() - self.stored_bytes < MOST_BYTES {
            self.starts.insert(fingerprint, self.records.len());
            self.records.extend(fingerprint.to_ne_bytes().iter().chain(bytemuck::cast_slice(features)));
        }
    }
}

impl Drop for FeatureCache {
    /// Writes the file. This happens after Ctrl-C too, so that the next run reuses the features.
    fn drop(&mut self) {
        if self.records.len() > self.stored_bytes {
            let first = self.records.len().saturating_sub(MOST_BYTES / self.record_len * self.record_len);
            self.gpu.cache().write(&self.file, &self.records[first..]);
            self.gpu.cache().trim(FILE_PREFIX, MOST_BYTES_IN_ALL);
        }
    }
}
