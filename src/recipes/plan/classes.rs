//! The learners of classes.

use std::collections::HashSet;

use super::device_learners::{self, MOST_UNLABELED, add_learners};
use super::planned::{Planned, TextInputs};
use super::planner::Planner;
use super::scalings::{Alternatives, Scalings};
use super::table_learners::{MANY_LABELS, few_learners, learner_of, rows_of, trees};
use super::text_learners::add_classifiers;
use crate::Result;
use crate::data::{Classes, ColumnKind, Dataset};
use crate::nn::Preprocessing;
use crate::notices::Notice;
use crate::recipes::class_shift::shares_of;
use crate::recipes::features::{Columns, Embeddings};
use crate::recipes::flags::flag;
use crate::recipes::learners::{Gp, GpVariant, LearnerInput, Linear, OnLabels, RowSpreading, Spreading, TreeMethod};
use crate::recipes::method::{Baseline, Family, Method};
use crate::settings::METHOD_GP;

const FEWEST_EMBEDDING_COLUMNS: usize = 100;
/// Boosting grows a tree for each class in every round.
const MOST_BOOSTED_CLASSES: usize = 30;

impl Planned for Classes {
    fn suits(&self, family: Family) -> bool {
        !matches!(family, Family::Regressor(_))
    }

    fn plain_network(&self) -> Method {
        Method::Supervised
    }

    fn method_with_gp(&self) -> Method {
        Method::Gp
    }

    /// Refuses shares that do not suit the classes, before any training.
    fn prepare(&self, Planner { data, flags, .. }: &mut Planner) -> Result<()> {
        let names = data.schema.class_names();
        let classes = Vec::from_iter((0..data.examples.len()).filter_map(|i| Some(data.labels.class(i)? as usize)));
        let of_labels = shares_of(classes.into_iter(), names.len());
        flag!(flags.class_shares).iter().try_for_each(|stated| stated.resolve(names, &of_labels).map(drop))
    }

    fn add_gps(&self, planner: &mut Planner, input: &LearnerInput) {
        planner.add(Gp::new(&planner.flags, input, "gp", GpVariant::FOR_CLASSES));
    }

    fn add_for_texts(&self, planner: &mut Planner, texts: &TextInputs) -> Result<()> {
        add_classifiers(planner, texts);
        Ok(())
    }

    fn add_all_for_table(&self, planner: &mut Planner, scalings: &Scalings) -> Result<()> {
        if holds_embeddings(planner.data) {
            auto_for_embeddings(planner, scalings);
        } else if can_weigh_candidates(planner.data) {
            auto_for_classes(planner, scalings);
        } else {
            add_learners(planner, rows_of(&scalings.warped), rows_of(&scalings.warped))?;
        }
        Ok(())
    }

    fn add_few_for_table(&self, planner: &mut Planner, scalings: &Scalings, alternatives: &Alternatives) {
        let variant = GpVariant::selective(planner.data.schema.outputs());
        for (name, make) in few_learners(planner, scalings, alternatives, variant).0 {
            planner.add_boxed_candidate(make(&planner.flags, name.into()), 1.0);
        }
    }
}

/// Whether it is a table of classes with so many numbers that no single one says much.
fn holds_embeddings(data: &Dataset) -> bool {
    let columns = data.schema.input.columns();
    let numbers = columns.iter().filter(|column| column.kind == ColumnKind::Number).count();
    numbers >= FEWEST_EMBEDDING_COLUMNS && 10 * numbers >= 9 * columns.len()
}

/// Whether two classes have two or more labels. On a single held-out class, the most confident candidate would always
/// win.
fn can_weigh_candidates(data: &Dataset) -> bool {
    let mut seen = HashSet::new();
    let labels = data.labeled().into_iter().map(|i| data.label(i));
    HashSet::<Option<String>>::from_iter(labels.filter(|label| !seen.insert(label.clone()))).len() > 1
}

fn auto_for_classes(planner: &mut Planner, scalings: &Scalings) {
    let classes = planner.data.schema.outputs();
    let warped = &rows_of(&scalings.warped);
    let straight = &rows_of(&scalings.straight);
    planner.add_candidate(trees("extra trees", TreeMethod::ExtraTrees, scalings), 1.0);
    if device_learners::suits_gp(planner, warped) {
        planner.add_candidate(Gp::new(&planner.flags, warped, "gp", GpVariant::selective(classes)), 1.0);
        if planner.labels <= MANY_LABELS {
            planner.add_candidate(Gp::new(&planner.flags, straight, "offset gp", GpVariant::OFFSET_FOR_CLASSES), 1.0);
        }
    }
    let scaling = Some(scalings.warped.clone());
    planner.add_candidate(Linear { name: "discriminant".into(), is_discriminant: true, scaling }, 1.0);
    if planner.labels <= MANY_LABELS && planner.data.examples.len() >= 2 * planner.labels {
        planner.add_candidate(RowSpreading(scalings.warped.clone()), 1.0);
    }
    add_usual_classifiers(planner, scalings);
}

fn auto_for_embeddings(planner: &mut Planner, scalings: &Scalings) {
    planner.say(
        Notice::note("plan", "auto takes this wide table for embeddings, and fits no GP")
            .with_remedy(format!("{METHOD_GP} does")),
    );
    let columns = Columns(Preprocessing::Table(scalings.warped.clone()));
    planner.featurize(Embeddings { columns, key: planner.flags.key }, MOST_UNLABELED);
    planner.add_candidate(Spreading::ON_EMBEDDINGS.on_trunk(), 1.0);
    planner.add_candidate(OnLabels::logistic_on_features(), 1.0);
    // The columns may also be measurements, of which only a few matter.
    add_usual_classifiers(planner, scalings);
}

fn add_usual_classifiers(planner: &mut Planner, scalings: &Scalings) {
    if planner.data.schema.outputs() <= MOST_BOOSTED_CLASSES {
        planner.add_candidate(trees("boosting", TreeMethod::Boosting, scalings), 1.0);
    }
    for baseline in [Baseline::Forest, Baseline::Linear] {
        planner.add_boxed_candidate(learner_of(baseline, baseline.name().into(), scalings), 1.0);
    }
}
