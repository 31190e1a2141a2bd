//! Starting and stopping the two threads that work behind the page.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use super::session::Session;
use crate::notices::failure;
use crate::runtime::Runtime;
use crate::{Error, Result};

/// The device's thread gets this long to save its caches or a checkpoint. A download cannot be interrupted.
const STOPPING_TIME: Duration = Duration::from_secs(10);

/// The two background threads, which stop when this is dropped.
pub struct Workers {
    session: Arc<Session>,
    /// Its sender is dropped once the device has been closed.
    closed: Receiver<()>,
}

impl Workers {
    pub fn start(session: &Arc<Session>, runtime: Runtime) -> Self {
        let [fitter, device] = [session.clone(), session.clone()];
        let (until_closed, closed) = channel();
        std::thread::spawn(move || fitter.keep_fitting());
        std::thread::spawn(move || {
            device.use_device(&runtime);
            drop((runtime, until_closed));
        });
        Self { session: session.clone(), closed }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.session.update(|state| state.is_stopping = true);
        _ = self.closed.recv_timeout(STOPPING_TIME);
    }
}

impl Session {
    /// Training interrupts the computing of features, which resumes afterwards. Labeling goes on if either fails.
    fn use_device(self: &Arc<Self>, runtime: &Runtime) {
        while let Some(state) = self.wait_until(|state| state.training.step.is_some() || state.preparing.is_some()) {
            let trains = state.training.step.is_some();
            drop(state);
            let work = || if trains { self.train(runtime) } else { self.prepare_features(runtime) };
            let crashed = |_| Err(Error::Check("scant failed; its terminal says where".into()));
            let outcome: Result<()> = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(crashed);
            if let Err(Error::Interrupted) = outcome {
                continue;
            }
            let error =
                outcome.inspect_err(|error| failure!("page_work_failed", error)).err().map(|error| error.to_string());
            self.update(|state| match trains {
                true => (state.training.step, state.training.error) = (None, error),
                false => (state.preparing, state.trouble) = (None, error),
            });
        }
    }
}
