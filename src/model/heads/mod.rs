//! The heads that turn a network's features into outputs. Each is a file that implements [`PredictionHead`].

mod gp;
mod head;
mod inducing;
mod linear;
mod trees;
mod whitening;

use serde::{Deserialize, Serialize};

use crate::nn::{Arrays, Builder, GpHead, GpKernel, Linear};
use crate::objectives::HEAD;
use crate::{Error, Result};
pub(super) use gp::ConditionedGp;
pub(super) use head::PredictionHead;
pub(crate) use trees::{TreeHead, TreeKind};

/// A head, as a saved model describes it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum HeadSpec {
    Linear,
    Gp(GpKernel),
    Trees(TreeKind),
}

impl HeadSpec {
    /// Declares the head's parameters, for features of this `width`. Trees have no parameters, and are read from
    /// `arrays`.
    pub(super) fn build(
        self,
        builder: &mut Builder,
        arrays: &Arrays,
        width: usize,
        outputs: usize,
    ) -> Result<Box<dyn PredictionHead>> {
        let damaged = || Error::input("the model's trees are damaged; train it again");
        Ok(match self {
            Self::Linear => Box::new(Linear::new(builder, HEAD, width, outputs)?),
            Self::Gp(kernel) => Box::new(ConditionedGp::new(GpHead::new(builder, kernel, width)?)),
            Self::Trees(kind) => Box::new(TreeHead::stored(kind, arrays, width, outputs).ok_or_else(damaged)?),
        })
    }
}
