//! The one error type. Every message is a single line that gives the cause and, where there is one, the remedy.

use std::path::{Path, PathBuf};

use crate::settings::{BATCH, DEVICE, DEVICE_CPU, LR, METHOD_NN};

/// A result whose error is scant's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Everything that can go wrong.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data, a model file or an option cannot be used as given.
    #[error("{0}")]
    Input(String),
    /// An op was given tensors whose shapes do not fit it.
    #[error("{op}: {problem}")]
    Shape {
        /// The op's name.
        op: &'static str,
        /// The shapes, and what was expected of them.
        problem: String,
    },
    /// A result could not be written.
    #[error("cannot write {}: {cause}; check the path, its permissions and the free space", path.display())]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// What the system reported.
        cause: String,
    },
    /// A pretrained model could not be fetched.
    #[error("cannot download {what}: {cause}")]
    Download {
        /// The file and its model.
        what: String,
        /// What went wrong, and the remedy.
        cause: String,
    },
    /// An adapter was asked for, and the machine offers none that can run compute shaders.
    #[error(
        "no Vulkan, Metal or DX12 adapter found; use {}, or install your GPU's driver or a software one \
                 (Debian and Ubuntu: apt-get install libvulkan1 mesa-vulkan-drivers)",
        DEVICE_CPU
    )]
    NoAdapter,
    /// A job needs more than the adapter or a kernel allows.
    #[error("{what} needs {needed}, over the limit of {limit}; use a smaller batch, model or input")]
    Limit {
        /// What was asked for, with its unit.
        what: String,
        /// How much it takes.
        needed: u64,
        /// How much there is.
        limit: u64,
    },
    /// The device ran out of memory.
    #[error(
        "the device is out of memory; close other programs that use it, or use a smaller {} or another {}",
        BATCH,
        DEVICE
    )]
    OutOfMemory,
    /// The driver reset or destroyed the device.
    #[error("the device was lost ({0}); run again, or choose another {device}", device = DEVICE)]
    DeviceLost(String),
    /// A shader or a command was rejected.
    #[error("the device rejected a command: {0}")]
    Device(String),
    /// The loss or the weights grew without bound, or stopped being finite.
    #[error("training diverged at step {step}: the loss or the weights blew up; try a lower {}", LR)]
    Diverged {
        /// The first step that failed, counted from 1.
        step: usize,
    },
    /// A covariance matrix could not be factored, even with the most jitter allowed.
    #[error("the Gaussian process's covariance matrix cannot be factored; try a lower {}, or {}", LR, METHOD_NN)]
    NotPositiveDefinite,
    /// A kernel's result differs from its reference.
    #[error("{0}")]
    Check(String),
    /// The caller asked to stop.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// Whether the user's input or usage is at fault, rather than the machine or the run.
    pub fn is_input(&self) -> bool {
        matches!(self, Self::Input(_))
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::Input(message.into())
    }

    pub(crate) fn shape(op: &'static str, problem: impl Into<String>) -> Self {
        Self::Shape { op, problem: problem.into() }
    }

    pub(crate) fn write(path: &Path, cause: impl ToString) -> Self {
        Self::Write { path: path.to_owned(), cause: cause.to_string() }
    }
}
