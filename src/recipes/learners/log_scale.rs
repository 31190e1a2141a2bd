//! A learner of a number's logarithm. That suits a quantity whose causes multiply, and whose errors grow with its size.

use super::Learner;
use crate::data::mean_and_std;
use crate::model::{LogScale, Units};
use crate::recipes::problem::Problem;
use crate::recipes::validate::{Folds, Validated};
use crate::settings::SCALE_LINEAR;
use crate::train::Observer;
use crate::{Error, Result};

/// Its outputs are turned back into the target's units, so it can be blended with learners on the linear scale.
pub struct OnLogScale(pub Box<dyn Learner>);

impl Learner for OnLogScale {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn takes_over_learned_weights(&self) -> bool {
        self.0.takes_over_learned_weights()
    }

    fn fit(&self, problem: &Problem, folds: &Folds, observer: &mut Observer) -> Result<Validated> {
        let log = LogScale::fit(&problem.values)
            .ok_or_else(|| Error::input(format!("no label is above 0; use {SCALE_LINEAR}")))?;
        let logs = problem.mapped(|value| log.apply(value));
        let (mean, std) = mean_and_std(&logs.values);
        Ok(self.0.fit(&logs, folds, observer)?.in_units(Units { mean, std, log: Some(log) }, problem))
    }
}
