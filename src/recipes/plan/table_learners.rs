//! The learners of a table that numbers and classes have in common.

use super::device_learners;
use super::planner::Planner;
use super::scalings::{Alternatives, Scalings};
use crate::data::Scaling;
use crate::nn::Preprocessing;
use crate::recipes::flags::Flags;
use crate::recipes::learners::{Gp, GpVariant, Learner, LearnerInput, Linear, TreeMethod, Trees};
use crate::recipes::method::Baseline;

/// Past this many labels, the slower of two similar learners is left out, and unlabeled rows have little to add.
pub(super) const MANY_LABELS: usize = 1000;

/// Makes a learner of the given name.
pub(super) type LearnerMaker<'a> = Box<dyn FnOnce(&Flags, String) -> Box<dyn Learner> + 'a>;

pub(super) fn rows_of(scaling: &Scaling) -> LearnerInput {
    LearnerInput::Rows(Preprocessing::Table(scaling.clone()))
}

pub(super) fn trees(name: impl Into<String>, method: TreeMethod, scalings: &Scalings) -> Trees {
    Trees { name: name.into(), method, scaling: Some(scalings.warped.clone()) }
}

pub(super) fn learner_of(baseline: Baseline, name: String, scalings: &Scalings) -> Box<dyn Learner> {
    match baseline {
        Baseline::Forest => Box::new(trees(name, TreeMethod::RandomForest, scalings)),
        Baseline::Linear => Box::new(Linear { name, is_discriminant: false, scaling: Some(scalings.straight.clone()) }),
    }
}

pub(super) fn add_baseline(planner: &mut Planner, baseline: Baseline, scalings: &Scalings) {
    planner.add_on_usual_scale(baseline.name(), |_, name| learner_of(baseline, name, scalings));
}

/// A few groups or blocks of time cannot weigh a dozen learners, so new groups and later rows get one learner of each
/// kind, and a few that read the columns in another way. It also says whether a Gaussian process is among them.
pub(super) fn few_learners<'a>(
    planner: &mut Planner,
    scalings: &'a Scalings,
    Alternatives { other, last_level, steady }: &'a Alternatives,
    variant: GpVariant,
) -> (Vec<(&'static str, LearnerMaker<'a>)>, bool) {
    let has_gp = device_learners::suits_gp(planner, &rows_of(&scalings.warped));
    let mut learners: Vec<(&str, LearnerMaker)> = vec![
        ("extra trees", Box::new(|_, name| Box::new(trees(name, TreeMethod::ExtraTrees, scalings)))),
        ("forest", Box::new(|_, name| learner_of(Baseline::Forest, name, scalings))),
        ("linear", Box::new(|_, name| learner_of(Baseline::Linear, name, scalings))),
    ];
    for (name, own) in [("gp", Some(scalings)), ("last level gp", last_level.as_ref()), ("steady gp", steady.as_ref())]
    {
        if let Some(input) = own.map(|own| rows_of(&own.warped)).filter(|_| has_gp) {
            learners.push((name, Box::new(move |flags, name| Box::new(Gp::new(flags, &input, &name, variant)))));
        }
    }
    if let Some(others) = other {
        learners.push(("other linear", Box::new(|_, name| learner_of(Baseline::Linear, name, others))));
        learners.push(("other trees", Box::new(|_, name| Box::new(trees(name, TreeMethod::ExtraTrees, others)))));
    }
    (learners, has_gp)
}
