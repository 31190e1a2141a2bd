//! Recording and submitting commands, with one compute pass kept open and few submissions in flight.
//!
//! Submitting and waiting go through wgpu-core, the layer below wgpu. Its wait returns an error if the device is lost,
//! where wgpu's own panics.

use std::time::Instant;

use wgpu::wgc::device::WaitIdleError;

use super::receipts::Receipts;
use super::staging::Uploads;
use super::{Engine, Gpu};
use crate::{Error, Result};

/// One submission is being recorded while at most two run.
pub(super) const SLOTS: usize = 3;
/// Windows resets a GPU that spends 2 s on one submission; a weak integrated GPU does this much in a fifth of that.
pub(super) const MAX_FLOPS_PER_SUBMIT: u64 = 40_000_000_000;
const MAX_DISPATCHES_PER_SUBMIT: usize = 4096;
/// On Metal, wgpu gives up the device at 4,096 command buffers in one submission. A pass takes two, and the copies
/// before it a third. The profiler gives each dispatch a pass of its own.
const MAX_PASSES_PER_SUBMIT: usize = 1024;

/// The number that wgpu-core gives a submission.
pub(super) type Submission = u64;

pub(super) struct Stream {
    // Declared before its encoder, so that it is dropped first.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: Option<wgpu::CommandEncoder>,
    device: wgpu::Device,
    /// Whether the open pass is being timed, which a signature in it would lengthen.
    is_stamped: bool,
    /// On Metal each pass, and each run of copies between two, is a command buffer that can be ended alone. Elsewhere
    /// one signature vouches for the whole submission.
    signs_every_pass: bool,
    receipts: Receipts,
    recorded: Recorded,
    slots: [Slot; SLOTS],
    current: usize,
    pub downloads: Option<wgpu::Buffer>,
    pub exchanges: Option<[wgpu::Buffer; 2]>,
}

/// What the next submission holds so far.
#[derive(Default)]
struct Recorded {
    flops: u64,
    dispatches: usize,
    passes: usize,
}

#[derive(Default)]
struct Slot {
    uploads: Uploads,
    submission: Option<Submission>,
}

impl Stream {
    pub fn new(device: &wgpu::Device, receipts: Receipts) -> Self {
        Self {
            pass: None,
            encoder: None,
            device: device.clone(),
            is_stamped: false,
            signs_every_pass: device.adapter_info().backend == wgpu::Backend::Metal,
            receipts,
            recorded: Recorded::default(),
            slots: Default::default(),
            current: 0,
            downloads: None,
            exchanges: None,
        }
    }

    pub fn last_submission(&self) -> Option<Submission> {
        self.slots[(self.current + SLOTS - 1) % SLOTS].submission
    }

    pub fn uploads(&mut self) -> &mut Uploads {
        &mut self.slots[self.current].uploads
    }

    /// Ends the open pass, if there is one, and takes the encoder.
    fn take_encoder(&mut self) -> wgpu::CommandEncoder {
        if let Some(mut pass) = self.pass.take().filter(|_| self.signs_every_pass && !self.is_stamped) {
            self.receipts.sign(&mut pass);
        }
        self.encoder.take().unwrap_or_else(|| self.device.create_command_encoder(&Default::default()))
    }

    fn begin_pass(&mut self, timestamp_writes: Option<wgpu::ComputePassTimestampWrites>) {
        let mut encoder = self.take_encoder();
        self.is_stamped = timestamp_writes.is_some();
        if self.signs_every_pass && !self.is_stamped {
            // Made here and nowhere else, the carry also vouches for the copies that it follows.
            self.receipts.carry(&mut encoder);
        }
        let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
        self.pass = Some(encoder.begin_compute_pass(&descriptor).forget_lifetime());
        self.encoder = Some(encoder);
        self.recorded.passes += 1;
    }

    /// All that has been recorded, if anything has, followed by a signature and the report.
    fn finish(&mut self) -> Option<wgpu::CommandBuffer> {
        self.encoder.as_ref()?;
        if self.pass.is_none() || self.is_stamped {
            self.begin_pass(None);
        }
        self.receipts.sign(&mut self.pass.take()?);
        let mut encoder = self.take_encoder();
        if !self.signs_every_pass {
            self.receipts.carry(&mut encoder);
        }
        self.receipts.report(&mut encoder, self.current);
        self.recorded = Recorded::default();
        self.uploads().before_submit();
        Some(encoder.finish())
    }
}

impl Recorded {
    fn fills_a_submission(&self) -> bool {
        self.flops >= MAX_FLOPS_PER_SUBMIT / 2
            || self.dispatches >= MAX_DISPATCHES_PER_SUBMIT
            || self.passes >= MAX_PASSES_PER_SUBMIT
    }
}

impl Gpu {
    /// Starts the recorded work without waiting for it, unless earlier submissions are still queued.
    pub fn submit(&self) -> Result<()> {
        self.0.failures.check()?;
        let Some(driver) = self.0.engine.driver() else { return Ok(()) };
        let mut stream = driver.stream.borrow_mut();
        let Some(commands) = stream.finish() else { return Ok(()) };
        let since = Instant::now();
        let submission = driver.core_queue.submit(commands.as_core().as_slice());
        // Mesa blocks in there until the submission before has ended.
        self.note_wait(since);
        let current = stream.current;
        let was_rejected = self.0.failures.is_pending();
        stream.slots[current].submission = submission.filter(|_| !was_rejected);
        stream.uploads().after_submit();
        if was_rejected {
            stream.receipts.forget_rejected();
        } else {
            stream.receipts.await_report(current);
        }

        let next = (current + 1) % SLOTS;
        stream.current = next;
        let oldest = stream.slots[next].submission.take();
        drop(stream);
        // Any wait also brings back the mapping of a rejected submission's uploads.
        if oldest.is_some() || was_rejected { self.poll(oldest) } else { self.0.failures.check() }
    }

    /// Runs all recorded work to its end.
    pub fn wait(&self) -> Result<()> {
        self.submit()?;
        match self.0.engine {
            Engine::Wgpu(_) => self.poll(None),
            Engine::Native(_) => Ok(()),
        }
    }

    /// Waits for a submission, or else for the last one, and checks that all work up to there ran.
    pub(super) fn poll(&self, submission_index: Option<Submission>) -> Result<()> {
        let driver = self.driver();
        let since = Instant::now();
        let outcome = match driver.core_device.poll(wgpu::wgt::PollType::Wait { submission_index, timeout: None }) {
            Ok(_) => driver.stream.borrow_mut().receipts.check(),
            Err(WaitIdleError::Device(cause)) => Err(Error::DeviceLost(format!("during a wait: {cause}"))),
            Err(cause) => Err(Error::Device(cause.to_string())),
        };
        if let Err(error) = outcome {
            self.0.failures.report(error);
        }
        self.note_wait(since);
        self.0.failures.check()
    }

    /// Records commands that cannot be part of a compute pass.
    pub(super) fn encode(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut stream = self.driver().stream.borrow_mut();
        let encoder = stream.take_encoder();
        record(stream.encoder.insert(encoder));
    }

    /// Records one dispatch into the open pass.
    pub(super) fn dispatch(&self, flops: u64, record: impl FnOnce(&mut wgpu::ComputePass<'static>)) -> Result<()> {
        let mut stream = self.driver().stream.borrow_mut();
        if stream.pass.is_none() {
            stream.begin_pass(None);
        }
        if let Some(pass) = &mut stream.pass {
            record(pass);
        }
        stream.recorded.flops += flops;
        stream.recorded.dispatches += 1;
        let is_full = stream.recorded.fills_a_submission();
        drop(stream);
        self.count_dispatch(flops);
        if is_full { self.submit() } else { Ok(()) }
    }

    /// Gives the next dispatches a pass of their own, stamped at both ends.
    pub(super) fn begin_stamped_pass(&self, query_set: &wgpu::QuerySet, first_query: u32) {
        self.driver().stream.borrow_mut().begin_pass(Some(wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(first_query),
            end_of_pass_write_index: Some(first_query + 1),
        }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::{Buffer, Shader};

    static DOUBLE: Shader = Shader::new(
        "double",
        "@group(0) @binding(0) var<storage, read_write> x: f32;
         @compute @workgroup_size(1) fn main() { x *= 2.0; }",
        &[],
    );

    fn double(x: &Buffer) -> Result<()> {
        x.gpu().launch(&DOUBLE).buffer("x", x).groups(1)
    }

    fn signing_as_on_metal() -> Gpu {
        let gpu = Gpu::for_wgsl_tests();
        gpu.driver().stream.borrow_mut().signs_every_pass = true;
        gpu
    }

    fn assert_ended_early(x: &Buffer) {
        for _ in 0..2 {
            let read = x.read::<f32>();
            assert!(matches!(&read, Err(Error::DeviceLost(cause)) if cause.contains("early")), "{read:?}");
        }
    }

    #[test]
    fn passes_and_copies_that_all_ran_are_accepted() -> Result<()> {
        for gpu in [Gpu::for_wgsl_tests(), signing_as_on_metal()] {
            let (x, y) = (gpu.upload(&[1f32])?, gpu.alloc(1)?);
            for round in 1..8 {
                double(&x)?;
                y.copy_from(&x);
                gpu.time_kernels(|| double(&y))?;
                double(&y).and_then(|()| gpu.submit())?;
                assert_eq!(y.read::<f32>()?, [2f32.powi(round + 2)]);
            }
        }
        Ok(())
    }

    #[test]
    fn a_pass_that_never_ran_fails_every_later_read() -> Result<()> {
        let gpu = signing_as_on_metal();
        let (x, stream) = (gpu.upload(&[1f32])?, &gpu.driver().stream);
        let mut before = stream.borrow_mut().take_encoder();
        stream.borrow().receipts.carry(&mut before);
        double(&x)?;
        drop(stream.borrow_mut().take_encoder());
        stream.borrow_mut().encoder = Some(before);
        double(&x)?;
        assert_ended_early(&x);
        Ok(())
    }

    #[test]
    fn copies_that_never_ran_fail_every_later_read_though_the_pass_after_them_ran() -> Result<()> {
        let gpu = signing_as_on_metal();
        let x = gpu.upload(&[1f32])?;
        gpu.wait()?;
        x.write(&[5f32])?;
        let mut stream = gpu.driver().stream.borrow_mut();
        stream.begin_pass(None);
        // The upload and the carry are dropped, and the pass begins again without them.
        stream.pass = None;
        let mut encoder = stream.device.create_command_encoder(&Default::default());
        stream.pass = Some(encoder.begin_compute_pass(&Default::default()).forget_lifetime());
        stream.encoder = Some(encoder);
        drop(stream);
        double(&x)?;
        assert_ended_early(&x);
        Ok(())
    }

    #[test]
    fn a_submission_has_few_enough_passes_for_metal_even_when_profiled() -> Result<()> {
        let gpu = Gpu::for_wgsl_tests();
        let (x, mut most_passes) = (gpu.zeros(1)?, 0);
        let timings = gpu.time_kernels(|| {
            (0..2100).try_for_each(|_| {
                most_passes = gpu.driver().stream.borrow().recorded.passes.max(most_passes);
                double(&x)
            })
        })?;
        assert_eq!(timings.kernels.len(), 2100);
        // The next dispatch and the signature each add a pass.
        assert!(3 * (most_passes + 2) < 4096, "{most_passes}");
        Ok(())
    }
}
