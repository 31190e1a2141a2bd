//! Reporting the progress of work that has no loss.

use crate::Result;
use crate::train::{Observer, Progress};

/// A callback that passes `(done, total)` on to the observer, as the steps of `stage`.
pub(super) fn as_stage(observer: &mut Observer, stage: &str) -> impl FnMut(usize, usize) -> Result<()> {
    move |step, steps| observer(Progress { stage, step, steps, loss: None })
}
