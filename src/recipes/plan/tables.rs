//! The plan for a table: which learners `auto` blends, and the baselines that every method is set against.

use std::collections::HashSet;

use super::device_learners::{self, MOST_UNLABELED, add_learners};
use super::learnable::{LARGE_GP, Learnable};
use super::planner::{Planner, Yardstick};
use super::scalings::{Alternatives, Scalings};
use crate::data::{self, ColumnKind, Dataset, Rows, Scaling, SplitKind};
use crate::nn::Preprocessing;
use crate::notices::Notice;
use crate::recipes::features::{Columns, Embeddings, Featurizer};
use crate::recipes::flags::Flags;
use crate::recipes::learners::{
    Borrowing, Gp, GpVariant, Learner, LearnerInput, Linear, LogisticOnFeatures, RowSpreading, Spreading, TreeMethod,
    Trees,
};
use crate::recipes::method::{Baseline, ClassifierLoss, Family};
use crate::recipes::validate::{Blend, Validation};
use crate::settings::METHOD_GP;
use crate::{Error, Key, Result};

const FEWEST_EMBEDDING_COLUMNS: usize = 100;
/// Past this many labels, one fold is enough to score and to blend by.
const MOST_FOR_ALL_FOLDS: usize = 2500;
/// Past this many labels, the slower of two like learners is left out, and unlabeled rows have little to add.
const MANY_LABELS: usize = 1000;
/// Past this many labels of a number, a second forest takes a quarter of the time and adds next to nothing.
const MOST_FOR_TWO_FORESTS: usize = 20_000;
/// An additive GP reads eight values for each input.
const MOST_ADDITIVE_INPUTS: usize = 128;
/// With more inputs than this, a GP with a free length scale for each and a network are slow, and learn little.
const MOST_DENSE_INPUTS: usize = 256;
/// Boosting grows a tree for each class in every round.
const MOST_BOOSTED_CLASSES: usize = 30;
/// Another target helps only if at least this many rows have it alone.
const FEWEST_LENDERS: usize = 10;
const MOST_BORROWED: usize = 3;

/// Makes a learner of the given name.
type LearnerMaker<'a> = Box<dyn FnOnce(&Flags, String) -> Box<dyn Learner> + 'a>;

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
    let (method, warped) = (planner.options.method, Preprocessing::Table(scalings.warped.clone()));
    let input = LearnerInput::Rows(warped.clone());
    planner.featurize(Columns(warped), MOST_UNLABELED);
    match method.family() {
        Family::Auto => {
            planner.options.ranks.require_one("auto on a table")?;
            match &planner.data.schema.classes {
                _ if takes_few_learners(planner) => {
                    few_learners(planner, scalings, &scalings.alternatives(planner, columns, rows))
                }
                Some(_) if holds_embeddings(planner.data) => auto_for_embeddings(planner, scalings),
                Some(_) if !can_weigh_candidates(planner.data) => add_learners(planner, input.clone(), input)?,
                Some(classes) => auto_for_classes(planner, scalings, classes.len()),
                None => auto_for_numbers(planner, scalings)?,
            }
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

/// How many labels the data counts as, when deciding whether one held-out fold is enough. Labels that resemble each other
/// make a single fold less sure, so a group counts as at most ten, and labels in time order as a tenth of their number.
fn independent_labels(Planner { structure, labels, plan, .. }: &Planner) -> usize {
    match (plan.split, &structure.groups) {
        (SplitKind::Later, ..) => labels / 10,
        (SplitKind::Group, Some(groups)) => HashSet::<&usize>::from_iter(&groups.firsts[..*labels]).len() * 10,
        (SplitKind::Group | SplitKind::Random, ..) => *labels,
    }
    .min(*labels)
}

/// Only one split of a run gets all learners of `auto`. That is the usual split if the model can tell which rows it is for,
/// and otherwise the leading one, whose blend then serves every row.
fn takes_few_learners(Planner { structure, plan, .. }: &Planner) -> bool {
    let has_all = if structure.can_choose(structure.usual()) { structure.usual() } else { structure.leading };
    plan.split != has_all
}

/// A few groups or blocks of time cannot weigh a dozen learners, so new examples get one of each kind, and a few that read
/// the columns in another way.
fn few_learners(planner: &mut Planner, scalings: &Scalings, Alternatives { other, last_level, steady }: &Alternatives) {
    let warped = &rows_of(&scalings.warped);
    let has_gp = device_learners::suits_gp(planner, warped);
    let mut learners: Vec<(&str, LearnerMaker)> = vec![
        ("extra trees", Box::new(|_, name| Box::new(trees(name, TreeMethod::ExtraTrees, scalings)))),
        ("forest", Box::new(|_, name| learner_of(Baseline::Forest, name, scalings))),
        ("linear", Box::new(|_, name| learner_of(Baseline::Linear, name, scalings))),
    ];
    let variant = planner.data.schema.classes.as_ref().map_or(GpVariant::SPARSE, |all| GpVariant::selective(all.len()));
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
    if planner.data.schema.classes.is_some() {
        for (name, make) in learners {
            planner.add_boxed_candidate(make(&planner.flags, name.into()), 1.0);
        }
        return;
    }
    if has_gp {
        planner.screen_labels(warped);
    }
    learners.into_iter().for_each(|(name, make)| planner.add_on_usual_scale(name, make));
    planner.add_on_log_scale_too("linear", |_, name| {
        Box::new(Linear { name, is_discriminant: false, scaling: scalings.warped.clone() })
    });
    planner.plan.blend = Blend::Stacked;
}

/// Whether it is a table of classes with so many numbers that no single one says much.
fn holds_embeddings(data: &Dataset) -> bool {
    let columns = data.schema.input.columns();
    let numbers = columns.iter().filter(|column| column.kind == ColumnKind::Number).count();
    numbers >= FEWEST_EMBEDDING_COLUMNS && 10 * numbers >= 9 * columns.len()
}

/// Whether two classes have a label to spare. On a single held-out class, the most confident candidate would always win.
fn can_weigh_candidates(data: &Dataset) -> bool {
    let mut seen = HashSet::new();
    let labels = data.labeled().into_iter().map(|i| data.label(i));
    HashSet::<Option<String>>::from_iter(labels.filter(|label| !seen.insert(label.clone()))).len() > 1
}

fn rows_of(scaling: &Scaling) -> LearnerInput {
    LearnerInput::Rows(Preprocessing::Table(scaling.clone()))
}

fn trees(name: impl Into<String>, method: TreeMethod, scalings: &Scalings) -> Trees {
    Trees { name: name.into(), method, scaling: scalings.warped.clone() }
}

fn learner_of(baseline: Baseline, name: String, scalings: &Scalings) -> Box<dyn Learner> {
    match baseline {
        Baseline::Forest => Box::new(trees(name, TreeMethod::RandomForest, scalings)),
        Baseline::Linear => Box::new(Linear { name, is_discriminant: false, scaling: scalings.straight.clone() }),
    }
}

fn add_baseline(planner: &mut Planner, baseline: Baseline, scalings: &Scalings) {
    planner.add_on_usual_scale(baseline.name(), |_, name| learner_of(baseline, name, scalings));
}

fn auto_for_numbers(planner: &mut Planner, scalings: &Scalings) -> Result<()> {
    let (warped, straight) = (&rows_of(&scalings.warped), &rows_of(&scalings.straight));
    let (width, has_few) = (scalings.warped.width(), planner.labels <= MANY_LABELS);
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
        planner.add_on_log_scale_too("linear", |_, name| {
            Box::new(Linear { name, is_discriminant: false, scaling: scalings.warped.clone() })
        });
    }
    if width <= MOST_DENSE_INPUTS {
        device_learners::add_network_to_auto(planner, warped.clone());
    }
    planner.plan.blend = Blend::Stacked;
    Ok(())
}

/// Replicates share a fold, so no held-out label shows that a linear model misses a setting which was measured often.
fn are_mostly_replicates(data: &Dataset) -> bool {
    let labeled = data.labeled();
    2 * HashSet::<u64>::from_iter(labeled.iter().map(|&i| data.examples.fingerprint(i))).len() <= labeled.len()
}

/// Adds a learner for each of the other targets that most rows have without this one.
fn add_borrowing(planner: &mut Planner, input: &LearnerInput) {
    let others = planner.options.other_targets.iter().filter(|other| other.values.len() == planner.data.examples.len());
    let mut others = Vec::from_iter(others.map(|it| (Borrowing::lenders(planner.data, &it.values).len(), it)));
    others.sort_by_key(|&(lenders, _)| std::cmp::Reverse(lenders));
    let least = FEWEST_LENDERS.max(planner.labels / 4);
    for (index, (_, other)) in others.into_iter().filter(|it| it.0 >= least).take(MOST_BORROWED).enumerate() {
        let gp = |name: &str, variant| Gp::new(&planner.flags, input, &format!("{name} {}", index + 1), variant);
        let (of_other, of_remainder) = (gp("other target", GpVariant::SPARSE), gp("remainder", GpVariant::SMOOTH));
        planner.add(Borrowing {
            name: format!("through {}", other.name),
            other: other.values.clone(),
            of_other,
            of_remainder,
        });
    }
}

fn auto_for_classes(planner: &mut Planner, scalings: &Scalings, classes: usize) {
    let (warped, straight) = (&rows_of(&scalings.warped), &rows_of(&scalings.straight));
    planner.add_candidate(trees("extra trees", TreeMethod::ExtraTrees, scalings), 1.0);
    if device_learners::suits_gp(planner, warped) {
        planner.add_candidate(Gp::new(&planner.flags, warped, "gp", GpVariant::selective(classes)), 1.0);
        if planner.labels <= MANY_LABELS {
            planner.add_candidate(Gp::new(&planner.flags, straight, "offset gp", GpVariant::OFFSET_FOR_CLASSES), 1.0);
        }
    }
    let scaling = scalings.warped.clone();
    planner.add_candidate(Linear { name: "discriminant".into(), is_discriminant: true, scaling }, 1.0);
    if planner.labels <= MANY_LABELS && planner.data.examples.len() >= 2 * planner.labels {
        planner.add_candidate(RowSpreading(scalings.warped.clone()), 1.0);
    }
    add_usual_classifiers(planner, scalings, classes);
}

fn auto_for_embeddings(planner: &mut Planner, scalings: &Scalings) {
    planner.say(
        Notice::note("plan", "auto takes this wide table for embeddings, and fits no GP")
            .with_remedy(format!("{METHOD_GP} does")),
    );
    let columns = Columns(Preprocessing::Table(scalings.warped.clone()));
    planner.featurize(Embeddings { columns, key: planner.flags.key }, MOST_UNLABELED);
    planner.add_candidate(Spreading::ON_EMBEDDINGS.on_trunk(), 1.0);
    planner.add_candidate(LogisticOnFeatures, 1.0);
    // The columns may also be measurements, of which only a few matter.
    add_usual_classifiers(planner, scalings, planner.data.schema.classes.as_ref().map_or(0, Vec::len));
}

fn add_usual_classifiers(planner: &mut Planner, scalings: &Scalings, classes: usize) {
    if classes <= MOST_BOOSTED_CLASSES {
        planner.add_candidate(trees("boosting", TreeMethod::Boosting, scalings), 1.0);
    }
    for baseline in [Baseline::Forest, Baseline::Linear] {
        planner.add_boxed_candidate(learner_of(baseline, baseline.name().into(), scalings), 1.0);
    }
}
