//! The survey of a run's own data.

use std::collections::{HashMap, HashSet};

use rand::seq::IndexedRandom;

use super::question::Question;
use super::survey::{Known, Survey};
use crate::data::{Dataset, Examples, Pick, SLOW_CHUNK_LEN, SplitKind, Structure};
use crate::model::Predictions;
use crate::notices::warning;
use crate::recipes::ClassShares;
use crate::run::{Run, Verdict};
use crate::settings::{GROUP, TRUST_LABELS};
use crate::{Key, Result};

/// Of more examples, a random sample is predicted. The error of its mean is far below that of any number of labels.
pub(crate) const MOST_PREDICTED: usize = 200_000;
/// The most predicted values to hold, which matters where there are very many classes.
const MOST_VALUES: usize = 1 << 24;

/// `predict` is given a chunk of examples, the number done before it, and their total, which is at most
/// `most_predicted`.
pub(crate) fn survey_of_run<'a>(
    run: &Run,
    data: &'a Dataset,
    question: &Question,
    most_predicted: usize,
    predict: &mut dyn FnMut(&Examples, usize, usize) -> Result<Predictions>,
) -> Result<Survey<'a>> {
    let model = run.model();
    let target = model.schema().task().measured();
    let classes = model.schema().class_names();
    let names = target.names(classes);
    let mistyped = run.left_out(data);
    let examples = Vec::from_iter((0..data.examples.len()).filter(|example| mistyped.binary_search(example).is_err()));
    let [drawn, chosen] = [&question.drawn, &question.chosen].map(HashSet::<&usize>::from_iter);
    // Whoever states the classes' shares says that the labels do not have them.
    let has_stated_shares = matches!(run.options().class_shares, Some(ClassShares::Stated(_)));
    let pick = |example: usize| match data.origin.pick(example) {
        _ if drawn.contains(&example) => Pick::Drawn,
        Pick::Given if has_stated_shares || chosen.contains(&example) => Pick::Chosen,
        stated => stated,
    };
    warn_of_gaps(data, &mistyped, data.unlabeled().into_iter().filter(|&it| pick(it) == Pick::Drawn).count());

    let verdicts = held_out_verdicts(run, data);
    let held_out = |example: usize| target.of_held_out(&verdicts.get(&example)?.outcome, classes);
    let known = |(example, group)| {
        let values = data.written_label(example).and_then(|label| target.of_label(&label, classes)).unwrap_or_default();
        Known { example, values, held_out: held_out(example), pick: pick(example), group }
    };
    let labeled = data.labeled().into_iter().zip(groups_of_labels(run, data)?);
    let labels = labeled.filter(|(example, _)| mistyped.binary_search(example).is_err()).map(known).collect();
    let mut survey = Survey { data, examples, names, are_shares: target.are_shares(), labels, predictions: Vec::new() };

    // Predictions help only if some example lacks a label, and some label can measure their error.
    let can_help = survey.labels.len() < survey.examples.len()
        && survey.labels.iter().any(|label| label.pick != Pick::Chosen && label.held_out.is_some());
    let count = if can_help { most_predicted.min(MOST_VALUES / survey.names.len()) } else { 0 };
    let predicted = Vec::from_iter(survey.examples.sample(&mut Key(0).named("predicted").rng(), count).copied());
    for chunk in predicted.chunks(if data.examples.need_encoder() { SLOW_CHUNK_LEN } else { 8192 }) {
        let predictions = predict(&data.examples.select(chunk), survey.predictions.len(), predicted.len())?;
        let of_example = |(index, &example): (usize, &usize)| {
            (example, held_out(example).unwrap_or_else(|| target.of_prediction(predictions.outputs(index))))
        };
        survey.predictions.extend(chunk.iter().enumerate().map(of_example));
    }
    Ok(survey)
}

fn warn_of_gaps(data: &Dataset, mistyped: &[usize], unanswered: usize) {
    if let [first, ..] = mistyped {
        let finding = format!("the estimate leaves out {} examples whose labels look mistyped", mistyped.len());
        let remedy = format!("correct them, or train with {TRUST_LABELS}");
        warning!("mistyped_left_out", format!("{finding}, the first with the id {}", data.origin.id(*first)), remedy);
    }
    if unanswered > 0 {
        let finding = format!("{unanswered} examples of the random sample have no label");
        warning!(
            "sample_incomplete",
            finding,
            "if they differ from the others, the estimate is off, so label them too"
        );
    }
}

/// The held-out prediction of each labeled example that has one. Labels that were held out for being the latest are no
/// random sample of the labels, so they give none.
fn held_out_verdicts<'a>(run: &'a Run, data: &Dataset) -> HashMap<usize, &'a Verdict> {
    let is_random = run.held_out().is_some_and(|score| score.split != SplitKind::Later);
    let by_content =
        HashMap::<_, _>::from_iter(run.verdicts.iter().filter(|_| is_random).map(|it| (it.fingerprint, it)));
    let by_id = HashMap::<_, _>::from_iter(run.verdicts.iter().map(|it| ((it.fingerprint, it.id.clone()), it)));
    let of_example = |example: usize| {
        let fingerprint = data.examples.fingerprint(example);
        let alike = *by_content.get(&fingerprint)?;
        // An id may have changed, as when rows have been sorted.
        Some((example, by_id.get(&(fingerprint, data.origin.id(example))).copied().unwrap_or(alike)))
    };
    data.labeled().into_iter().filter_map(of_example).collect()
}

/// The group of each label: one that the user has named, or else one that training held out whole.
fn groups_of_labels(run: &Run, data: &Dataset) -> Result<Vec<Option<usize>>> {
    let labeled = data.labeled();
    if let Some(groups) = &data.groups {
        return Ok(labeled.iter().map(|&example| Some(groups[example] as usize)).collect());
    }
    if run.held_out().is_some_and(|score| score.split == SplitKind::Group) {
        if let Some(groups) = Structure::find(data, None)?.groups {
            return Ok(groups.firsts[..labeled.len()].iter().copied().map(Some).collect());
        }
        let finding = "training held out groups that this data does not show, so the intervals may be too narrow";
        warning!("groups_unknown", finding, format!("name them with {GROUP}"));
    }
    Ok(vec![None; labeled.len()])
}
