//! Turns wgpu's error callbacks, which would otherwise panic, into typed errors.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Error, Result};

/// The first failure that nobody has seen yet.
#[derive(Clone, Default)]
pub(super) struct Failures(Arc<Mutex<Option<Error>>>);

impl Failures {
    pub fn watch(&self, device: &wgpu::Device) {
        let on_error = self.clone();
        let on_loss = self.clone();
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            on_error.report(match error {
                wgpu::Error::OutOfMemory { .. } => Error::OutOfMemory,
                other => Error::Device(one_line(&other.to_string())),
            });
        }));
        device.set_device_lost_callback(move |reason, message| {
            on_loss.report(Error::DeviceLost(one_line(&format!("{reason:?} {message}"))));
        });
    }

    pub fn report(&self, error: Error) {
        let mut slot = self.slot();
        // Losing the device explains whatever else went wrong.
        if slot.is_none() || (is_loss(&error) && !slot.as_ref().is_some_and(is_loss)) {
            *slot = Some(error);
        }
    }

    pub fn is_pending(&self) -> bool {
        self.slot().is_some()
    }

    /// Returns a pending failure once; the loss of the device, every time.
    pub fn check(&self) -> Result<()> {
        let mut slot = self.slot();
        let pending = if slot.as_ref().is_some_and(is_loss) { slot.clone() } else { slot.take() };
        pending.map_or(Ok(()), Err)
    }

    fn slot(&self) -> MutexGuard<'_, Option<Error>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_loss(error: &Error) -> bool {
    matches!(error, Error::DeviceLost(_))
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
