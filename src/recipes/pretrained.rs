//! A frozen pretrained encoder's features. They take long, so they are kept in the device's cache for later rounds.

use std::collections::{HashMap, HashSet};

use super::encoded::Encoded;
use super::pool::report;
use super::ridge::Affine;
use super::subspace::{Matrix, leading_directions, less_mean, rank_for};
use crate::data::{Examples, ImageSize};
use crate::gpu::Gpu;
use crate::model::{Frozen, Pretrained};
use crate::train::{Observer, Pace};
use crate::{Key, Result};

const COMPONENT_IMAGES: usize = 4000;
/// Components are scaled by their variance to this power: -0.5 would whiten them fully.
const COMPONENT_POWER: f64 = -0.15;
/// A cache file keeps the latest images that fit this.
const CACHED_BYTES: usize = 256 << 20;

pub(super) fn encode(
    gpu: &Gpu,
    pretrained: &Pretrained,
    size: ImageSize,
    images: (&Examples, &[usize]),
    key: Key,
    observer: &mut Observer,
) -> Result<Encoded> {
    let frozen = pretrained.frozen(size, 1);
    let raw = features(gpu, &frozen, &format!("features-{:08x}-{size}", pretrained.fingerprint()), images, observer)?;
    let sample = Vec::from_iter((0..raw.ncols()).step_by(raw.ncols().div_ceil(COMPONENT_IMAGES)));
    let mean = raw.column_mean();
    let centred = less_mean(raw.select_columns(&sample), &mean);
    let (transposed, size) = (centred.transpose(), [rank_for(sample.len()), raw.nrows()]);
    let covariance_times = |rows: &Matrix| Ok(rows * &centred * &transposed);
    let weight = leading_directions(size, COMPONENT_POWER, 3, key.named("components"), covariance_times)?;
    Ok(Encoded::projected(frozen, &raw, &Affine { bias: -&weight * mean, weight }))
}

/// The cache file is a list of records: an image's fingerprint, then its features.
fn features(
    gpu: &Gpu,
    frozen: &Frozen,
    file: &str,
    (examples, chosen): (&Examples, &[usize]),
    observer: &mut Observer,
) -> Result<Matrix> {
    let (extractor, print) = (frozen.on(gpu)?, |&i: &usize| examples.fingerprint(i).to_le_bytes());
    let (width, mut records) = (extractor.width(), gpu.cache().read(file).unwrap_or_default());
    let (record_len, mut pace) = (8 + 4 * width, Pace::start(0));
    let mut known: HashSet<_> = records.chunks_exact(record_len).map(|record| record[..8].to_vec()).collect();
    let missing = Vec::from_iter(chosen.iter().copied().filter(|i| known.insert(print(i).into())));
    let computed = missing.chunks(extractor.chunk_len()).try_fold(0, |done, chunk| {
        for (i, own) in chunk.iter().zip(extractor.values(examples, chunk)?.chunks(width)) {
            records.extend(print(i).iter().chain(bytemuck::cast_slice(own)));
        }
        pace.reach(done + chunk.len());
        pace.forecast("encoding the images", missing.len());
        report(observer, "features", done + chunk.len(), missing.len()).map(|()| done + chunk.len())
    });
    // Also after Ctrl-C, so that the next run goes on from here.
    if !missing.is_empty() {
        gpu.cache().write(file, &records[records.len().saturating_sub(CACHED_BYTES / record_len * record_len)..]);
    }
    computed?;
    let by_print: HashMap<_, _> = records.chunks_exact(record_len).map(|record| record.split_at(8)).collect();
    let values = chosen.iter().flat_map(|i| bytemuck::pod_collect_to_vec::<_, f32>(by_print[&print(i)[..]]));
    Ok(Matrix::from_iterator(width, chosen.len(), values))
}
