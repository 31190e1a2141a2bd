//! Passing buffers through the host, with the copies of one overlapping the host's work on another.

use wgpu::{BufferUsages, MapMode};

use super::{Buffer, Gpu};
use crate::Result;

/// The elements of one bucket: 4 MiB, which is past a network's latency and small beside a large model.
const BUCKET: usize = 1 << 20;

impl Gpu {
    /// Lets `change` rewrite the buffers, in buckets; it also gets the index of each bucket's buffer. Meanwhile the
    /// device copies the next bucket out, and the one before back in.
    pub(crate) fn exchange(&self, buffers: &[&Buffer], mut change: impl FnMut(usize, &mut [f32])) -> Result<()> {
        if self.0.engine.driver().is_none() {
            for (index, buffer) in buffers.iter().enumerate() {
                buffer.values_mut().chunks_mut(BUCKET).for_each(|bucket| change(index, bucket));
            }
            return Ok(());
        }
        let buckets = buffers.iter().enumerate().flat_map(|(index, buffer)| {
            (0..buffer.len()).step_by(BUCKET).map(move |at| (index, buffer.view(at, BUCKET.min(buffer.len() - at))))
        });
        let buckets = Vec::from_iter(buckets);
        let kept = self.driver().stream.borrow_mut().exchanges.take();
        let create = || self.create_buffer(4 * BUCKET as u64, BufferUsages::MAP_READ | BufferUsages::COPY_DST, false);
        let stagings = kept.map_or_else(|| Ok::<_, crate::Error>([create()?, create()?]), Ok)?;
        let start_copy = |turn: usize| {
            let (Some((_, bucket)), staging) = (buckets.get(turn), &stagings[turn % 2]) else { return Ok(None) };
            self.encode(|encoder| {
                encoder.copy_buffer_to_buffer(bucket.raw(), bucket.byte_offset(), staging, 0, bucket.byte_len());
            });
            self.submit()?;
            staging.map_async(MapMode::Read, ..bucket.byte_len(), |_| {});
            Ok::<_, crate::Error>(self.driver().stream.borrow().last_submission())
        };
        let mut copied = start_copy(0)?;
        for (turn, (index, bucket)) in buckets.iter().enumerate() {
            self.poll(std::mem::replace(&mut copied, start_copy(turn + 1)?))?;
            let staging = &stagings[turn % 2];
            let mapped = staging.get_mapped_range(..bucket.byte_len()).map_err(|cause| self.map_failure(cause))?;
            let mut values = bytemuck::pod_collect_to_vec(&mapped);
            drop(mapped);
            staging.unmap();
            change(*index, &mut values);
            bucket.write(&values)?;
        }
        self.driver().stream.borrow_mut().exchanges = Some(stagings);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_element_of_every_bucket_passes_through_once() -> Result<()> {
        [Gpu::for_wgsl_tests(), Gpu::for_native_tests()].iter().try_for_each(check_buckets)
    }

    fn check_buckets(gpu: &Gpu) -> Result<()> {
        let long = Vec::from_iter((0..2 * BUCKET + 5).map(|i| i as f32));
        let buffers = [&gpu.upload(&long)?, &gpu.upload(&[7f32])?];
        for _ in 0..2 {
            gpu.exchange(&buffers, |index, values| values.iter_mut().for_each(|value| *value += 1.0 + index as f32))?;
        }
        assert!(buffers[0].read::<f32>()?.into_iter().eq(long.iter().map(|value| value + 2.0)));
        assert_eq!(buffers[1].read::<f32>()?, [11.0]);
        Ok(())
    }
}
