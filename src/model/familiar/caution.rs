//! Why one prediction is doubtful.

use std::fmt;

/// Why a prediction is doubtful. It displays as a phrase for the user.
#[derive(Clone, Debug, PartialEq)]
pub struct Caution {
    cause: String,
    /// The particulars of this example, such as its value.
    detail: String,
}

impl Caution {
    pub(super) fn new(cause: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { cause: cause.into(), detail: detail.into() }
    }

    /// The phrase without the particulars of its example, so that cautions can be counted by it.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl fmt::Display for Caution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.cause, self.detail)
    }
}
