//! On which scales a number is learned, and whether its labels are screened first.

use super::planner::Planner;
use crate::data::wild_labels;
use crate::recipes::Scale;
use crate::recipes::flags::{Flags, flag};
use crate::recipes::learners::{Gp, GpVariant, Learner, LearnerInput, OnLogScale};
use crate::recipes::screening::FEWEST_LABELS;
use crate::settings::SCALE_LOG;
use crate::{Error, Result};

/// Where the greatest label is under this many times the least, the logarithm is almost a line.
const LEAST_RATIO: f64 = 2.0;

impl Planner<'_> {
    /// `Auto` only where the two scales are both possible, and differ.
    pub fn choose_scale(&mut self, values: &[f64]) -> Result<()> {
        let flags = &self.flags;
        let tame = values.iter().zip(wild_labels(values)).filter(|(_, is_wild)| !is_wild);
        let [least, most] = tame.fold([f64::MAX, f64::MIN], |[least, most], (&it, _)| [least.min(it), most.max(it)]);
        self.plan.scale = match flag!(flags.scale).unwrap_or_default() {
            Scale::Log => match values.iter().position(|&value| value < 0.0) {
                Some(label) => {
                    let id = self.data.origin.id(self.data.labeled()[label]);
                    let value = values[label];
                    return Err(Error::input(format!("{SCALE_LOG} takes no negative label, and id {id} is {value}")));
                }
                None => Scale::Log,
            },
            // Errors shrink again towards an upper bound, so they do not grow with the label.
            Scale::Auto if self.plan.range.1.is_some() => Scale::Linear,
            Scale::Auto if least >= 0.0 && most > LEAST_RATIO * least => Scale::Auto,
            Scale::Auto | Scale::Linear => Scale::Linear,
        };
        Ok(())
    }

    /// Adds a learner on the linear scale, or on the logarithmic scale if the user has asked for that. `make` gets its
    /// name.
    pub fn add_on_usual_scale(&mut self, name: &str, make: impl FnOnce(&Flags, String) -> Box<dyn Learner>) {
        match self.plan.scale {
            Scale::Log => self.add(OnLogScale(make(&self.flags, format!("log {name}")))),
            Scale::Auto | Scale::Linear => self.plan.learners.push(make(&self.flags, name.into())),
        }
    }

    /// Adds a learner on the logarithmic scale, if held-out labels are to choose the scale. Returns whether it did.
    pub fn add_on_log_scale_too(&mut self, name: &str, make: impl FnOnce(&Flags, String) -> Box<dyn Learner>) -> bool {
        if self.plan.scale == Scale::Auto {
            self.add(OnLogScale(make(&self.flags, format!("log {name}"))));
        }
        self.plan.scale == Scale::Auto
    }

    pub fn add_gp(&mut self, name: &str, variant: GpVariant, input: &LearnerInput) {
        self.add_on_usual_scale(name, |flags, name| Box::new(Gp::new(flags, input, &name, variant)));
    }

    pub fn screen_labels(&mut self, input: &LearnerInput) {
        let flags = &self.flags;
        if !flag!(flags.trust_labels) && self.labels >= FEWEST_LABELS {
            self.plan.screening = Some(Gp::for_screening(flags, input));
        }
    }
}
