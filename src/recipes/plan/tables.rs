//! The plan for a table: its scalings, its folds, and the baselines that every method is set against.

use std::collections::HashSet;

use super::device_learners::{MOST_UNLABELED, add_learners};
use super::learnable::{LARGE_GP, Learnable};
use super::planner::{Planner, Yardstick};
use super::scalings::Scalings;
use super::spectra;
use super::table_learners::{add_baseline, learner_of};
use crate::data::{Dataset, Rows, SplitKind};
use crate::nn::Preprocessing;
use crate::recipes::features::{Columns, Featurizer};
use crate::recipes::learners::LearnerInput;
use crate::recipes::method::{Baseline, ClassifierLoss, Family};
use crate::recipes::validate::Validation;
use crate::{Error, Key, Result};

/// Past this many labels, one fold is enough to score and to blend by.
const MOST_FOR_ALL_FOLDS: usize = 2500;

/// The most scaled cells to hold as features. Of a very wide table, fewer rows get any.
const MOST_VALUES: usize = 1 << 26;
/// A table with this many labeled cells has large products, even with few labels.
const MANY_CELLS: usize = 500_000;

impl Learnable for Rows {
    fn suits(&self, family: Family) -> bool {
        !matches!(family, Family::Classifier(loss) if loss != ClassifierLoss::Supervised)
    }

    fn plan(&self, planner: &mut Planner) -> Result<()> {
        plan(planner)
    }

    fn usual_featurizer(&self, data: &Dataset, _: bool, _: Key) -> Result<(Box<dyn Featurizer>, usize)> {
        let scaling = Preprocessing::fit(data)?;
        let most = MOST_VALUES / scaling.shape()[0].max(1);
        Ok((Box::new(Columns(scaling)), most))
    }

    fn is_large(&self, _: &Dataset, labels: usize) -> bool {
        labels >= LARGE_GP || labels * self.columns >= MANY_CELLS
    }
}

fn plan(planner: &mut Planner) -> Result<()> {
    let Some((columns, rows)) = planner.data.table() else {
        return Err(Error::input("the examples are not what their schema describes"));
    };
    let scalings = &Scalings::fit(planner, columns, rows);
    let method = planner.options.method;
    let warped = Preprocessing::Table(scalings.warped.clone());
    let input = LearnerInput::Rows(warped.clone());
    planner.featurize(Columns(warped), MOST_UNLABELED);
    match method.family() {
        Family::Auto => {
            planner.options.ranks.require_one("auto on a table")?;
            if takes_few_learners(planner) {
                let alternatives = &scalings.alternatives(planner, columns, rows);
                planner.target().add_few_for_table(planner, scalings, alternatives);
            } else {
                planner.target().add_all_for_table(planner, scalings)?;
            }
            spectra::add_learners(planner, scalings, columns, rows);
        }
        Family::Baseline(baseline) => {
            planner.options.ranks.require_one(&method.to_string())?;
            add_baseline(planner, baseline, scalings);
        }
        Family::Gp | Family::Classifier(_) | Family::Regressor(_) => add_learners(planner, input.clone(), input)?,
    }
    match (planner.options.folds, method.family()) {
        (Some(1), _) => planner.plan.validation = Validation::Tenth,
        (None, Family::Auto | Family::Gp | Family::Baseline(_)) if independent_labels(planner) > MOST_FOR_ALL_FOLDS => {
            planner.plan.validation = Validation::Fifth
        }
        _ => {}
    }
    if planner.plan.validation.gives_a_score() && planner.options.ranks.share().ranks == 1 {
        for baseline in [Baseline::Forest, Baseline::Linear] {
            let apart = || Yardstick::Apart(learner_of(baseline, baseline.name().into(), scalings));
            let own = planner.plan.learner_names().iter().position(|&name| name == baseline.name());
            let is_the_method = own.is_some() && planner.plan.learners.len() == 1;
            planner.plan.baselines.extend((!is_the_method).then(|| own.map_or_else(apart, Yardstick::InBlend)));
        }
    }
    Ok(())
}

/// How many labels the data counts as, when deciding whether one held-out fold is enough. Labels that resemble each
/// other make a single fold less sure, so a group counts as at most ten, and labels in time order as a tenth of their
/// number.
fn independent_labels(Planner { structure, labels, plan, .. }: &Planner) -> usize {
    match (plan.split, &structure.groups) {
        (SplitKind::Later, _) => labels / 10,
        (SplitKind::Group, Some(groups)) => HashSet::<&usize>::from_iter(&groups.firsts[..*labels]).len() * 10,
        (SplitKind::Group | SplitKind::Random, _) => *labels,
    }
    .min(*labels)
}

/// Only one split of a run gets all learners of `auto`. That is the usual split if the model can tell which rows it is
/// for, and otherwise the leading split, whose blend then serves every row.
fn takes_few_learners(Planner { structure, plan, .. }: &Planner) -> bool {
    let has_all = if structure.can_choose(structure.usual()) { structure.usual() } else { structure.leading };
    plan.split != has_all
}
