//! What the user must know about the folds before trusting a held-out score.

use std::collections::BTreeSet;

use super::Folds;
use crate::data::{Dataset, SplitKind};
use crate::notices::{note, warning};
use crate::recipes::problem::Problem;
use crate::settings::FROM;

/// With fewer independent labels, the held-out errors say little about new examples.
const ENOUGH_CLUSTERS: usize = 10;
const MOST_NAMED: usize = 10;

impl Folds {
    /// Says whether replicates were kept together, and warns if too few labels are independent of each other.
    pub fn report_clusters(&self) {
        let labels = self.cluster_of.len();
        let count = BTreeSet::from_iter(&self.cluster_of).len();
        if self.kind == SplitKind::Later {
            return;
        } else if count < labels && self.kind == SplitKind::Random {
            let finding =
                format!("the {labels} labeled examples are replicates or near-copies of {count} different ones");
            note!(
                "copies",
                format!("{finding}; copies share a fold, so that the held-out score is that of new examples")
            );
        }
        if count >= ENOUGH_CLUSTERS || self.scored().is_empty() {
            return;
        }
        let (problem, needed) = match self.kind {
            SplitKind::Group => (format!("the labels come from only {count} groups"), "rows of at least 10 groups"),
            _ if count < labels => (format!("only {count} labeled examples differ"), "at least 10 different ones"),
            _ => (format!("there are only {count} labels"), "at least 10 examples"),
        };
        warning!(
            "few_labels",
            format!("{problem}, too few to trust the score and the uncertainty"),
            format!("label {needed}")
        );
    }

    /// Names the classes of which no fold holds out a label. `classes` are those of the labels, and `learned` says for
    /// each example whether it had to be trained on because an earlier model was.
    pub fn warn_of_unscored_classes(&self, data: &Dataset, classes: &[u32], learned: &[bool]) {
        let scored: BTreeSet<_> =
            classes.iter().zip(&self.fold_of).filter_map(|(&class, fold)| fold.and(Some(class))).collect();
        let learned_classes: BTreeSet<_> =
            data.labeled().into_iter().zip(classes).filter_map(|(i, class)| learned[i].then_some(class)).collect();
        let unscored = data.schema.class_names().iter().zip(0..).filter(|(_, class)| !scored.contains(class));
        // A listed class that has no label gets a warning of its own.
        let unscored =
            unscored.filter(|(name, class)| classes.contains(class) || !data.schema.descriptions.contains_key(*name));
        let (known, rare): (Vec<_>, Vec<_>) = unscored.partition(|(_, class)| learned_classes.contains(class));
        if let Some(names) = name_some(&rare) {
            warning!(
                "classes_not_scored",
                format!("too few labels to hold one out, so these are learned but not scored: {names}")
            );
        }
        if let Some(names) = name_some(&known) {
            note!(
                "classes_not_scored",
                format!("no label is new to the model of {FROM}, so these are learned but not scored: {names}")
            );
        }
    }
}

/// Names the tags that have too few labels to be learned.
pub fn warn_of_rare_tags(problem: &Problem) {
    let counts = problem.one_hot(&Vec::from_iter(0..problem.labeled.len())).column_sum();
    let rare = problem.data.schema.class_names().iter().zip(0..).filter(|&(_, tag)| counts[tag as usize] < 2.0);
    if let Some(names) = name_some(&Vec::from_iter(rare)) {
        warning!(
            "rare_tags",
            format!("these tags have fewer than two labels, so they will seldom be predicted: {names}"),
            "label more examples of each"
        );
    }
}

fn name_some(classes: &[(&String, u32)]) -> Option<String> {
    let named = Vec::from_iter(classes.iter().take(MOST_NAMED).map(|(name, _)| name));
    let more = if classes.len() > MOST_NAMED { format!(" and {} more", classes.len() - MOST_NAMED) } else { "".into() };
    (!named.is_empty()).then(|| format!("{named:?}{more}"))
}
