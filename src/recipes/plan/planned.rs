//! What a kind of target supplies to a plan.

use super::planner::Planner;
use super::scalings::{Alternatives, Scalings};
use crate::Result;
use crate::data::{Scaling, Task, TextField, target_of};
use crate::recipes::learners::LearnerInput;
use crate::recipes::method::{ClassifierLoss, Family, Method};

/// What there is to learn from in texts, or in rows with texts.
pub(crate) struct TextInputs {
    /// Each text that has terms to learn from, with the name of its column. Plain texts have no name, and nor do the joined
    /// texts of a row, which come first.
    pub fields: Vec<(TextField, String)>,
    /// Whether the plan's features are those of a pretrained encoder.
    pub is_pretrained: bool,
    /// How the other columns are scaled, if there are any.
    pub cells: Option<Scaling>,
}

pub(crate) trait Planned {
    /// Whether the methods of this family can learn the target.
    fn suits(&self, family: Family) -> bool;

    /// The method that trains a network on the labels alone.
    fn plain_network(&self) -> Method;

    /// What `auto` means on features, where a Gaussian process fits the device.
    fn method_with_gp(&self) -> Method;

    /// Reads the options that concern the target, before any learner is added.
    fn prepare(&self, planner: &mut Planner) -> Result<()>;

    /// Adds the Gaussian processes of `gp`.
    fn add_gps(&self, planner: &mut Planner, input: &LearnerInput);

    /// Adds the learners that `auto` blends on texts, beside any that the plan has for other columns.
    fn add_for_texts(&self, planner: &mut Planner, texts: &TextInputs) -> Result<()>;

    /// Adds the learners that `auto` blends on a table.
    fn add_all_for_table(&self, planner: &mut Planner, scalings: &Scalings) -> Result<()>;

    /// Adds the few learners that `auto` blends for new groups or later rows.
    fn add_few_for_table(&self, planner: &mut Planner, scalings: &Scalings, alternatives: &Alternatives);
}

impl Task {
    pub(in crate::recipes) fn planned(self) -> &'static dyn Planned {
        target_of!(self)
    }
}

impl Planner<'_> {
    pub fn target(&self) -> &'static dyn Planned {
        self.data.schema.task().planned()
    }

    /// Whether the recipes for classifiers apply to the target.
    pub fn can_classify(&self) -> bool {
        self.target().suits(Family::Classifier(ClassifierLoss::Supervised))
    }
}
