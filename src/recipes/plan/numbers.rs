//! The learners of a number.

use std::collections::HashSet;

use super::device_learners;
use super::planned::{Planned, TextInputs};
use super::planner::Planner;
use super::scalings::{Alternatives, Scalings};
use super::table_learners::{MANY_LABELS, add_baseline, few_learners, rows_of, trees};
use crate::Result;
use crate::data::{Dataset, Numbers};
use crate::ordering::OrderBy;
use crate::recipes::learners::{Borrowing, Gp, GpVariant, LearnerInput, Linear, Loss, OnLabels, TreeMethod};
use crate::recipes::method::{Baseline, Family, Method};
use crate::recipes::options::Scale;
use crate::recipes::validate::Blend;

/// Past this many labels of a number, a second forest takes a quarter of the time and adds next to nothing.
const MOST_FOR_TWO_FORESTS: usize = 20_000;
/// An additive GP reads eight values for each input.
const MOST_ADDITIVE_INPUTS: usize = 128;
/// With more inputs than this, a GP with a free length scale for each and a network are slow, and learn little.
const MOST_DENSE_INPUTS: usize = 256;
/// Another target is used only if this many rows have that target but not this one.
const FEWEST_LENDERS: usize = 10;
const MOST_BORROWED: usize = 3;
/// The penalties of ridge regression on texts. Blending the two stands in for choosing one between them.
const RIDGES: [(&str, f32); 2] = [("", 0.2), ("stiff ", 2.0)];

impl Planned for Numbers {
    fn suits(&self, family: Family) -> bool {
        !matches!(family, Family::Classifier(_))
    }

    fn plain_network(&self) -> Method {
        Method::Nn
    }

    fn method_with_gp(&self) -> Method {
        Method::Auto
    }

    fn prepare(&self, planner: &mut Planner) -> Result<()> {
        let values = Vec::from_iter(planner.data.labels.numbers().iter().flatten().copied());
        planner.choose_range(&values)?;
        planner.choose_scale(&values)
    }

    fn add_gps(&self, planner: &mut Planner, input: &LearnerInput) {
        planner.screen_labels(input);
        planner.add_gp("rough gp", GpVariant::ROUGH, input);
        planner.add_gp("smooth gp", GpVariant::SMOOTH, input);
        planner
            .add_on_log_scale_too("smooth gp", |flags, name| Box::new(Gp::new(flags, input, &name, GpVariant::SMOOTH)));
        if let LearnerInput::Rows(_) = input {
            planner.add_gp("sparse gp", GpVariant::SPARSE, input);
            planner.plan.blend = Blend::Stacked;
        }
    }

    fn add_for_texts(&self, planner: &mut Planner, texts: &TextInputs) -> Result<()> {
        if texts.is_pretrained && texts.cells.is_none() {
            device_learners::add_learners(planner, LearnerInput::Features, LearnerInput::Features)?;
        }
        for (name, parts) in texts.parts() {
            for (prefix, penalty) in RIDGES {
                let name = &format!("{prefix}ridge on {name}");
                let ridge = |name| OnLabels { name, parts: parts.clone(), loss: Loss::Squared(penalty) };
                // The members of a combination add up, which those of a logarithm would not.
                if parts.len() == 1 {
                    planner.add_on_usual_scale(name, |_, name| Box::new(ridge(name)));
                } else if planner.plan.scale != Scale::Log {
                    planner.add(ridge(name.clone()));
                }
            }
        }
        planner.plan.blend = Blend::Stacked;
        Ok(())
    }

    fn add_all_for_table(&self, planner: &mut Planner, scalings: &Scalings) -> Result<()> {
        let warped = &rows_of(&scalings.warped);
        let straight = &rows_of(&scalings.straight);
        let width = scalings.warped.width();
        let has_few = planner.labels <= MANY_LABELS;
        let has_gps = device_learners::suits_gp(planner, warped);
        if has_gps {
            planner.screen_labels(warped);
            planner.add_gp("sparse gp", GpVariant::SPARSE, warped);
            if has_few {
                planner.add_gp("straight sparse gp", GpVariant::SPARSE, straight);
            }
            let has_all = has_few && width <= MOST_DENSE_INPUTS;
            if has_all {
                planner.add_gp("offset gp", GpVariant::OFFSET, straight);
            }
            if width <= MOST_ADDITIVE_INPUTS {
                planner.add_gp("additive gp", GpVariant::ADDITIVE, warped);
            }
            let others = [("smooth gp", GpVariant::SMOOTH), ("rough gp", GpVariant::ROUGH)];
            for (name, variant) in others.into_iter().take(if has_all { 2 } else { 1 }) {
                if !planner.add_on_log_scale_too(name, |flags, name| Box::new(Gp::new(flags, warped, &name, variant))) {
                    planner.add_gp(name, variant, warped);
                }
            }
            add_borrowing(planner, warped);
        }
        let kinds = [("extra trees", TreeMethod::ExtraTrees), ("boosting", TreeMethod::Boosting)];
        for (name, method) in kinds.into_iter().skip(usize::from(planner.labels > MOST_FOR_TWO_FORESTS)) {
            planner.add_on_usual_scale(name, |_, name| Box::new(trees(name, method, scalings)));
        }
        add_baseline(planner, Baseline::Forest, scalings);
        if !has_gps || !are_mostly_replicates(planner.data) {
            add_baseline(planner, Baseline::Linear, scalings);
            add_log_linear(planner, scalings);
        }
        if width <= MOST_DENSE_INPUTS {
            device_learners::add_network_to_auto(planner, warped.clone());
        }
        planner.plan.blend = Blend::Stacked;
        Ok(())
    }

    fn add_few_for_table(&self, planner: &mut Planner, scalings: &Scalings, alternatives: &Alternatives) {
        let (learners, has_gp) = few_learners(planner, scalings, alternatives, GpVariant::SPARSE);
        if has_gp {
            planner.screen_labels(&rows_of(&scalings.warped));
        }
        learners.into_iter().for_each(|(name, make)| planner.add_on_usual_scale(name, make));
        add_log_linear(planner, scalings);
        planner.plan.blend = Blend::Stacked;
    }
}

/// Adds ridge regression of the logarithm, if held-out labels are to choose the scale.
fn add_log_linear(planner: &mut Planner, scalings: &Scalings) {
    let scaling = Some(scalings.warped.clone());
    planner.add_on_log_scale_too("linear", |_, name| Box::new(Linear { name, is_discriminant: false, scaling }));
}

/// Replicates share a fold, so no held-out label shows that a linear model misses a setting which was measured often.
fn are_mostly_replicates(data: &Dataset) -> bool {
    let labeled = data.labeled();
    2 * HashSet::<u64>::from_iter(labeled.iter().map(|&i| data.examples.fingerprint(i))).len() <= labeled.len()
}

/// Adds a learner for each of the few other targets with the most rows that lack this target.
fn add_borrowing(planner: &mut Planner, input: &LearnerInput) {
    let others = planner.options.other_targets.iter().filter(|other| other.values.len() == planner.data.examples.len());
    let mut others = Vec::from_iter(others.map(|it| (Borrowing::lenders(planner.data, &it.values).len(), it)));
    others.order_by_key(|&(lenders, _)| std::cmp::Reverse(lenders));
    let least = FEWEST_LENDERS.max(planner.labels / 4);
    for (index, (_, other)) in others.into_iter().filter(|it| it.0 >= least).take(MOST_BORROWED).enumerate() {
        let gp = |name: &str, variant| Gp::new(&planner.flags, input, &format!("{name} {}", index + 1), variant);
        planner.add(Borrowing {
            name: format!("through {}", other.name),
            other: other.values.clone(),
            of_other: gp("other target", GpVariant::SPARSE),
            of_remainder: gp("remainder", GpVariant::SMOOTH),
        });
    }
}
