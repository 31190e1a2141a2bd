//! Running a learner on each fold, and then on all labels.

use super::Folds;
use crate::Result;
use crate::metrics::Temperature;
use crate::model::{Member, Outputs};
use crate::recipes::learners::{Learner, Problem};
use crate::train::{Entry, Kept, Observer};

/// What a learner, or a blend of learners, has learned, and what it predicted for labels that it had not seen.
pub struct Validated {
    pub name: String,
    pub members: Vec<Member>,
    pub folds: Folds,
    /// The outputs for each label from the fold that held it out; zeros for a label that no fold did.
    pub held_out: Outputs,
    pub usual_temperature: Temperature,
}

pub fn cross_validate(
    learner: &dyn Learner,
    problem: &Problem,
    folds: &Folds,
    observer: &mut Observer,
) -> Result<Validated> {
    let folds = if learner.takes_one_fold() { folds.first_only() } else { folds.clone() };
    let mut fit = || {
        let splits = folds.splits();
        let mut fitter = learner.start(problem, &splits, observer)?;
        let mut held_out = Outputs::zeros(problem.labeled.len(), problem.outputs());
        for split in splits.iter().filter(|split| !split.held_out.is_empty()) {
            fitter.predict_held_out(split, &mut held_out, observer)?;
        }
        Ok(Fitted { members: fitter.finish(observer)?, held_out })
    };
    let Fitted { members, held_out } = match learner.checkpoint_entry() {
        Some(entry) => problem.checkpoints.remember(entry, fit)?,
        None => fit()?,
    };
    problem.gpu.trim();
    let usual_temperature = learner.usual_temperature(problem);
    Ok(Validated { name: learner.name().into(), members, folds, held_out, usual_temperature })
}

struct Fitted {
    members: Vec<Member>,
    held_out: Outputs,
}

/// Only a learner with a single member names a [checkpoint entry](Learner::checkpoint_entry).
impl Kept for Fitted {
    fn to_entry(&self) -> Entry {
        Entry::new((&self.members[0], &self.held_out), self.members[0].arrays.clone())
    }

    fn from_entry(entry: Entry) -> Option<Self> {
        let (member, held_out) = entry.facts()?;
        Some(Self { members: vec![Member { arrays: entry.arrays, ..member }], held_out })
    }
}
