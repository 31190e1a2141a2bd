//! Which number of a prediction is explained.

use crate::data::{Classes, Numbers, Tags, Task, target_of};
use crate::metrics::ranked;

pub(crate) trait Explained {
    /// The index of the explained number among a prediction's `outputs`.
    fn explained_output(&self, outputs: &[f64]) -> usize;
}

impl Task {
    pub(crate) fn explained(self) -> &'static dyn Explained {
        target_of!(self)
    }
}

impl Explained for Numbers {
    fn explained_output(&self, _: &[f64]) -> usize {
        0
    }
}

impl Explained for Classes {
    /// The probability of the predicted class.
    fn explained_output(&self, outputs: &[f64]) -> usize {
        ranked(outputs)[0]
    }
}

impl Explained for Tags {
    /// The probability of the likeliest tag.
    fn explained_output(&self, outputs: &[f64]) -> usize {
        Classes.explained_output(outputs)
    }
}
