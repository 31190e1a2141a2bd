//! The learners of texts that need no network: one for each column of texts, and some for their combinations.

use std::sync::Arc;

use super::device_learners::MOST_UNLABELED;
use super::planned::TextInputs;
use super::planner::{BESIDE_PRETRAINED, Planner};
use crate::data::{Dataset, Scaling, Terms, TextField};
use crate::model::Pretrained;
use crate::notices::Notice;
use crate::recipes::features::{PretrainedFeatures, Topics, telling_texts};
use crate::recipes::learners::{Beside, OnLabels, Part, SelfTraining, Spreading, WithNames};

/// Self-training learns from at most this many unlabeled texts.
pub(super) const MOST_SELF_TAUGHT: usize = 50_000;
/// With fewer labels of each class than this, the names count for more than the labels, and few labels can be held out to
/// show that. The learners that read the names then start with this much more weight.
const FEW_LABELS_PER_CLASS: usize = 3;
const PRIOR_OF_NAMES: f64 = 20.0;
/// The least and the greatest prior weight of each learner of the columns beside the texts. There are about eight such
/// learners, so at the least weight they count together about as much as one learner of texts.
const PRIOR_OF_CELLS: [f64; 2] = [0.1, 6.0];
/// With this many labels, that prior weight is 1. It is greater with fewer, since words need more labels than columns do.
const LABELS_FOR_WORDS: f64 = 30.0;
/// The prior weight of a learner that reads only one of several columns of texts. It is low because averaging such
/// learners is worse than one learner of all the columns, unless one column is clearly the best.
const PRIOR_OF_ONE_TEXT: f64 = 0.2;

/// Whether some word occurs in two of these texts.
fn share_a_word(data: &Dataset, field: TextField) -> bool {
    let share_among = |count: usize| {
        let first = data.examples.select(&Vec::from_iter(0..count.min(data.examples.len())));
        let first = first.text_field(field);
        !Terms::fit(&Vec::from_iter(first.text_columns()[0].iter()), data.word_rules, 1).is_empty()
    };
    [100, MOST_SELF_TAUGHT].into_iter().any(share_among)
}

impl TextInputs {
    pub(super) fn of(data: &Dataset, is_pretrained: bool, cells: Option<Scaling>) -> Self {
        let names = data.schema.input.text_columns();
        let columns = names.iter().enumerate().filter(|_| names.len() > 1);
        let columns = columns.map(|(column, name)| (TextField::Column(column), format!(" of {name}")));
        let mut fields = Vec::from_iter([(TextField::Joined, String::new())].into_iter().chain(columns));
        // Plain texts are all that there is, so they are refused later if they have no terms.
        fields.retain(|&(field, _)| names.is_empty() || share_a_word(data, field));
        Self { fields, is_pretrained, cells }
    }

    /// Each part alone, and then their combinations, with what messages call them.
    pub(super) fn parts(&self) -> Vec<(String, Vec<Part>)> {
        let of_fields = |noun: &'static str, part: fn(TextField) -> Part| {
            self.fields.iter().map(move |(field, of)| (format!("{noun}{of}"), vec![part(*field)]))
        };
        let mut all = Vec::from_iter(of_fields("terms", Part::Terms));
        all.extend(of_fields("features", Part::Features).filter(|_| self.is_pretrained));
        // A word may mean one thing in a title and another in a body, so a combination keeps the columns apart.
        let apart = if self.fields.len() > 2 { &self.fields[1..] } else { &self.fields[..self.fields.len().min(1)] };
        let mut together = Vec::from_iter(apart.iter().map(|&(field, _)| Part::Terms(field)));
        if together.len() > 1 {
            all.push(("terms of each text".into(), together.clone()));
        }
        together.extend(self.is_pretrained.then_some(Part::Features(TextField::Joined)));
        if self.is_pretrained && together.len() > 1 {
            all.push(("terms and features".into(), together.clone()));
        }
        if let Some(cells) = self.cells.clone().filter(|_| !together.is_empty()) {
            together.push(Part::Cells(cells));
            all.push(("texts and columns".into(), together));
        }
        all
    }
}

/// Makes a frozen `pretrained` encoder the plan's featurizer.
pub(super) fn use_pretrained(planner: &mut Planner, pretrained: Arc<Pretrained>) {
    let featurizer = PretrainedFeatures { pretrained, key: planner.flags.key };
    let most_unlabeled = featurizer.affordable(&planner.data.examples, planner.budget).min(MOST_UNLABELED);
    planner.featurize(featurizer, most_unlabeled);
    planner.why_unused = " with a frozen encoder".into();
    let count = planner.data.examples.len().min(planner.labels + most_unlabeled);
    planner.say(Notice::note("plan", format!("the pretrained encoder stays frozen, and reads {count} texts")));
}

pub(super) fn has_telling_names(data: &Dataset) -> bool {
    telling_texts(&data.schema, data.schema.class_names().iter()).is_some()
}

pub(super) fn add_classifiers(planner: &mut Planner, texts: &TextInputs) {
    let classes = planner.data.schema.outputs();
    planner
        .scale_priors((LABELS_FOR_WORDS / planner.labels as f64).powi(2).clamp(PRIOR_OF_CELLS[0], PRIOR_OF_CELLS[1]));
    let has_names = texts.is_pretrained && has_telling_names(planner.data);
    if texts.is_pretrained {
        let prior = if has_names && planner.labels < FEW_LABELS_PER_CLASS * classes { PRIOR_OF_NAMES } else { 1.0 };
        let name = if texts.cells.is_some() { "spreading on texts" } else { "spreading" };
        planner.add_candidate(Spreading::ON_EMBEDDINGS.on_trunk().named(name), 1.0);
        planner.add_candidate(WithNames::Prototypes, prior);
        if has_names {
            planner.add_candidate(WithNames::Logistic, prior.sqrt());
        }
    }
    let of_terms = if texts.is_pretrained { BESIDE_PRETRAINED } else { 1.0 };
    if share_a_word(planner.data, TextField::Joined) {
        let topics = Topics { outputs: classes, key: planner.flags.key.named("topics") };
        planner.add_candidate(Beside::new(topics, MOST_SELF_TAUGHT, SelfTraining), of_terms);
    } else if texts.cells.is_none() {
        planner.say(
            Notice::warning("short_texts", "no word occurs in two texts, so there is no self-training")
                .with_remedy("check that this is the right column"),
        );
    }
    for (name, parts) in texts.parts() {
        let is_one_column =
            matches!(parts[..], [Part::Terms(TextField::Column(_)) | Part::Features(TextField::Column(_))]);
        let prior = match parts[..] {
            // With the names, it is there already.
            [Part::Features(TextField::Joined)] if has_names => continue,
            [.., Part::Terms(_)] => of_terms,
            [Part::Features(_)] => 0.15,
            _ => 1.0,
        };
        planner.add_candidate(
            OnLabels::logistic(format!("logistic on {name}"), parts),
            prior * if is_one_column { PRIOR_OF_ONE_TEXT } else { 1.0 },
        );
    }
}
