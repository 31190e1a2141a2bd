//! Recording and submitting commands, with one compute pass kept open and few submissions in flight.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use super::staging::Uploads;
use super::{Engine, Gpu};
use crate::{Error, Result};

/// One submission is being recorded while at most two run.
const SLOTS: usize = 3;
/// Windows resets a GPU that spends 2 s on one submission; a weak integrated GPU does this much in a fifth of that.
pub(super) const MAX_FLOPS_PER_SUBMIT: u64 = 40_000_000_000;
const MAX_DISPATCHES_PER_SUBMIT: usize = 4096;

#[derive(Default)]
pub(super) struct Stream {
    // Declared before its encoder, so that it is dropped first.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: Option<wgpu::CommandEncoder>,
    flops: u64,
    dispatches: usize,
    slots: [Slot; SLOTS],
    current: usize,
    pub downloads: Option<wgpu::Buffer>,
    pub exchanges: Option<[wgpu::Buffer; 2]>,
}

#[derive(Default)]
struct Slot {
    uploads: Uploads,
    submission: Option<wgpu::SubmissionIndex>,
}

impl Stream {
    pub fn last_submission(&self) -> Option<wgpu::SubmissionIndex> {
        self.slots[(self.current + SLOTS - 1) % SLOTS].submission.clone()
    }

    pub fn uploads(&mut self) -> &mut Uploads {
        &mut self.slots[self.current].uploads
    }
}

impl Gpu {
    /// Starts the recorded work without waiting for it, unless earlier submissions are still queued.
    pub fn submit(&self) -> Result<()> {
        self.0.failures.check()?;
        let Some(driver) = self.0.engine.driver() else { return Ok(()) };
        let mut stream = driver.stream.borrow_mut();
        stream.pass = None;
        let Some(encoder) = stream.encoder.take() else { return Ok(()) };
        (stream.flops, stream.dispatches) = (0, 0);
        let current = stream.current;
        let slot = &mut stream.slots[current];
        slot.uploads.before_submit();
        let (commands, since) = (encoder.finish(), Instant::now());
        slot.submission = driver.queue.submit([commands]);
        // Mesa blocks in there until the submission before has ended.
        self.note_wait(since);
        slot.uploads.after_submit();

        let next = (current + 1) % SLOTS;
        stream.current = next;
        match stream.slots[next].submission.take() {
            Some(oldest) => self.poll(Some(oldest)),
            None => self.0.failures.check(),
        }
    }

    /// Runs all recorded work to its end.
    pub fn wait(&self) -> Result<()> {
        self.submit()?;
        match self.0.engine {
            Engine::Wgpu(_) => self.poll(None),
            Engine::Native(_) => Ok(()),
        }
    }

    pub(super) fn poll(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        // wgpu panics if the driver loses the device during a wait.
        let (wait, since) = (wgpu::PollType::Wait { submission_index, timeout: None }, Instant::now());
        match catch_unwind(AssertUnwindSafe(|| self.driver().device.poll(wait))) {
            Ok(Ok(_)) => {}
            Ok(Err(cause)) => self.0.failures.report(Error::Device(cause.to_string())),
            Err(_) => self.0.failures.report(Error::DeviceLost("the driver failed during a wait".into())),
        }
        self.note_wait(since);
        self.0.failures.check()
    }

    /// Records commands that cannot be part of a compute pass.
    pub(super) fn encode(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut stream = self.driver().stream.borrow_mut();
        stream.pass = None;
        record(stream.encoder.get_or_insert_with(|| self.driver().device.create_command_encoder(&Default::default())));
    }

    /// Records one dispatch into the open pass.
    pub(super) fn dispatch(&self, flops: u64, record: impl FnOnce(&mut wgpu::ComputePass<'static>)) -> Result<()> {
        let full = {
            let Stream { pass, encoder, flops: recorded, dispatches, .. } = &mut *self.driver().stream.borrow_mut();
            let encoder =
                encoder.get_or_insert_with(|| self.driver().device.create_command_encoder(&Default::default()));
            record(pass.get_or_insert_with(|| encoder.begin_compute_pass(&Default::default()).forget_lifetime()));
            *recorded += flops;
            *dispatches += 1;
            *recorded >= MAX_FLOPS_PER_SUBMIT / 2 || *dispatches >= MAX_DISPATCHES_PER_SUBMIT
        };
        self.count_dispatch(flops);
        if full { self.submit() } else { Ok(()) }
    }

    /// Gives the next dispatches a pass of their own, stamped at both ends.
    pub(super) fn begin_stamped_pass(&self, query_set: &wgpu::QuerySet, first_query: u32) {
        let mut pass = None;
        self.encode(|encoder| {
            let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(first_query),
                end_of_pass_write_index: Some(first_query + 1),
            });
            let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
            pass = Some(encoder.begin_compute_pass(&descriptor).forget_lifetime());
        });
        self.driver().stream.borrow_mut().pass = pass;
    }
}
