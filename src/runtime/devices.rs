//! The devices of a runtime, and which of them a job gets.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::{Arc, Weak};

use super::demand::Demand;
use super::verdict::Verdict;
use crate::gpu::{AdapterInfo, Gpu, GpuOptions, best_real_gpu, missing_driver};
use crate::model::{Model, OnDevice, Predictor};
use crate::notices::{command_with, note};
use crate::{Error, Result};

/// The open devices. Only the runtime's thread uses them.
pub(super) struct Devices {
    options: GpuOptions,
    /// The device that the user has named, or else the native back end. It takes every job that no GPU does.
    usual: Gpu,
    gpu: Candidate,
    /// The device that the last job ran on, so that each change gets one note.
    announced: Option<Gpu>,
    /// The devices' copies of each model that has been used, for as long as the caller holds that model.
    models: Vec<(Weak<Model>, Gpu, Rc<OnDevice>)>,
}

/// The GPU that large jobs may get.
enum Candidate {
    /// No job has needed one yet, so no driver has been loaded.
    Unsought,
    Open(Gpu, Verdict),
    /// There is no GPU, it has failed, or the user has named a device.
    None,
}

impl Devices {
    pub fn open(options: GpuOptions) -> Result<Self> {
        // Only a GPU can compute in half precision, so asking for that is asking for the GPU.
        let is_named = options.named_device().is_some() || options.is_device_fixed || options.precision.is_half();
        let device = if is_named { options.device.clone() } else { Some("cpu".into()) };
        let usual = Gpu::open(GpuOptions { device, prefer_native: true, ..options.clone() })?;
        let gpu = if is_named { Candidate::None } else { Candidate::Unsought };
        let mut devices = Self { options, usual, gpu, announced: None, models: Vec::new() };
        if is_named {
            devices.announce(devices.usual.clone());
        }
        Ok(devices)
    }

    pub fn usual(&self) -> &Gpu {
        &self.usual
    }

    /// The device for a job. A GPU must first pass the check of each family of kernels that the job needs.
    pub fn choose(&mut self, Demand(families): &Demand) -> Gpu {
        if families.is_empty() {
            return self.usual.clone();
        } else if let Candidate::Unsought = self.gpu {
            self.gpu = self.seek_gpu();
        }
        let Candidate::Open(gpu, verdict) = &mut self.gpu else { return self.usual.clone() };
        let gpu = gpu.clone();
        let unchecked = BTreeSet::from_iter(families.iter().filter(|family| !verdict.passed.contains(family)));
        if unchecked.is_empty() {
            return gpu;
        }
        match unchecked.iter().try_for_each(|family| family.check(&gpu, &self.usual)) {
            Ok(()) => {
                verdict.passed.extend(unchecked);
                verdict.store(gpu.cache());
                gpu
            }
            Err(error) => {
                // A driver that cannot compile a shader may report that as the loss of the device.
                self.pass_over(&error, !matches!(error, Error::OutOfMemory));
                self.usual.clone()
            }
        }
    }

    fn seek_gpu(&self) -> Candidate {
        let Some(adapter) = best_real_gpu(self.options.turn) else {
            missing_driver(&[]).inspect(|advice| note!("driver_missing", advice));
            return Candidate::None;
        };
        let info = adapter.info().clone();
        let verdict = Verdict::of(adapter.info(), self.options.cache.as_ref());
        // Memory that another program holds can keep a GPU from opening, so that is tried again next time.
        let opened =
            verdict.failure.clone().map_or_else(|| adapter.open(self.options.clone()).map_err(|it| cause_of(&it)), Err);
        opened
            .inspect_err(|cause| note_passing_over(&info, cause))
            .map_or(Candidate::None, |gpu| Candidate::Open(gpu, verdict))
    }

    /// Stops using the GPU. With `is_lasting`, the failure is cached, so that later commands do not try the GPU either.
    fn pass_over(&mut self, error: &Error, is_lasting: bool) {
        let Candidate::Open(gpu, verdict) = std::mem::replace(&mut self.gpu, Candidate::None) else { return };
        note_passing_over(gpu.info(), &cause_of(error));
        if is_lasting {
            Verdict { failure: Some(cause_of(error)), ..verdict }.store(gpu.cache());
        }
        self.models.retain(|(_, device, _)| *device != gpu);
    }

    /// Like [`Self::choose`], and it tells the user.
    pub fn begin(&mut self, demand: &Demand) -> Gpu {
        let gpu = self.choose(demand);
        self.announce(gpu.clone());
        gpu
    }

    fn announce(&mut self, gpu: Gpu) {
        if self.announced.as_ref() != Some(&gpu) {
            note!("device", format!("running on {}", gpu.info()));
        }
        self.announced = Some(gpu);
    }

    /// Runs work that can be restarted. If it fails on a GPU that the user did not name, it runs again on the CPU.
    pub fn run<T>(&mut self, demand: &Demand, mut work: impl FnMut(&mut Self, &Gpu) -> Result<T>) -> Result<T> {
        let gpu = self.begin(demand);
        match work(self, &gpu) {
            Err(error @ (Error::Device(_) | Error::DeviceLost(_) | Error::OutOfMemory)) if gpu != self.usual => {
                self.pass_over(&error, matches!(error, Error::Device(_)));
                self.run(&Demand::CPU, work)
            }
            result => result,
        }
    }

    /// The model is moved to the device once, and stays there while the caller holds it.
    pub fn predictor<'a>(&mut self, gpu: &Gpu, model: &'a Arc<Model>) -> Result<Predictor<'a>> {
        let is_wanted =
            |(known, device, _): &&(Weak<Model>, Gpu, _)| known.as_ptr() == Arc::as_ptr(model) && device == gpu;
        if let Some((.., on_device)) = self.models.iter().find(is_wanted) {
            return Ok(Predictor { model, on_device: on_device.clone() });
        }
        let predictor = model.predictor(gpu)?;
        if *gpu != self.usual {
            // Compile the model's shaders now, while the work can still fall back to the CPU.
            gpu.in_smaller_pieces_if_need_be(|| predictor.predict(&model.schema().input.blanks(1)))?;
        }
        self.models.push((Arc::downgrade(model), gpu.clone(), predictor.on_device.clone()));
        Ok(predictor)
    }

    pub fn forget_dropped_models(&mut self) {
        self.models.retain(|(model, ..)| model.strong_count() > 0);
    }
}

/// An error's message without its remedy, which is for someone who has named the device.
fn cause_of(error: &Error) -> String {
    let message = error.to_string();
    message.rsplit_once("; ").map_or(&*message, |(cause, _)| cause).into()
}

fn note_passing_over(adapter: &AdapterInfo, cause: &str) {
    let selftest = command_with("selftest", "", &[("device", &adapter.index.to_string())]);
    let remedy = format!("update its driver, or see `{selftest}`");
    note!("gpu_passed_over", format!("{adapter} is passed over, and the CPU is used: {cause}"), remedy);
}
