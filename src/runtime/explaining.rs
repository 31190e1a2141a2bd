//! Explaining predictions on a runtime's devices.

use std::sync::Arc;

use super::Runtime;
use crate::Result;
use crate::answers::Explainer;
use crate::answers::explain::ModelRunner;
use crate::data::{Dataset, Examples};
use crate::model::{Model, Predictions};

struct OnRuntime<'a> {
    runtime: &'a Runtime,
    model: &'a Arc<Model>,
    keep_going: &'a dyn Fn() -> Result<()>,
}

impl ModelRunner for OnRuntime<'_> {
    fn predict(&self, examples: &Examples) -> Result<Predictions> {
        (self.keep_going)()?;
        self.runtime.predict(self.model, examples)
    }

    fn features(&self, examples: &Examples) -> Result<Vec<Vec<f32>>> {
        (self.keep_going)()?;
        self.runtime.run_predictor(self.model, examples.len(), |predictor| predictor.features(examples))
    }
}

impl Runtime {
    /// What explains a model's predictions. With its training `data`, that includes similar labeled examples.
    /// `keep_going` is called now and then, and an error from it ends the work.
    #[doc(hidden)]
    pub fn explainer<'a>(
        &'a self,
        model: &'a Arc<Model>,
        data: Option<&'a Dataset>,
        keep_going: &'a dyn Fn() -> Result<()>,
    ) -> Result<Explainer<'a>> {
        Explainer::new(model, Box::new(OnRuntime { runtime: self, model, keep_going }), data)
    }
}
