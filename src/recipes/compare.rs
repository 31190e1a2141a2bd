//! Comparing methods at several label counts, over several seeds. Within a seed, all methods get the same labels and
//! the same test examples.

use serde::Serialize;

use super::validate::{Folds, clusters_of};
use super::{Method, Options, train};
use crate::data::{Dataset, Examples, KeepLabels, Labels};
use crate::gpu::Gpu;
use crate::metrics::{Metric, mean_with_error};
use crate::notices::{note, warning};
use crate::settings::{KEEP_LABELS, SEEDS, TEST, TEST_DATA};
use crate::train::Observer;
use crate::{Error, Key, Result};

/// Without test data, each seed sets aside one label in this many.
const TEST_EVERY: usize = 4;
const MOST_SEEDS: usize = 1000;

/// What to [`compare`].
#[derive(Clone, Debug, Default)]
pub struct Contest {
    /// Each is set against the first. By default: `auto`, a network on the labels alone, and for a table a forest and
    /// a linear model.
    pub methods: Vec<Method>,
    /// By default: a quarter, half and all of the labels.
    pub labels: Vec<KeepLabels>,
    /// How many seeds, from that of the options on.
    pub seeds: usize,
    /// Labeled examples in the data's schema. Without any, each seed tests on a quarter of the labels.
    pub test: Vec<(Examples, Labels)>,
}

/// What [`compare`] finds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// What the scores are.
    pub metric: Metric,
    /// A result for each label count and method. The method varies fastest.
    pub results: Vec<Standing>,
}

/// One method at one label count.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Standing {
    /// The method.
    pub method: Method,
    /// The labels that it had; their mean, where groups make the splits differ.
    pub labels: usize,
    /// One per seed.
    pub scores: Vec<f64>,
    /// Their mean.
    #[serde(flatten)]
    pub score: Gap,
    /// Its score less the first method's, seed by seed.
    pub against_first_method: Option<Gap>,
    /// Its score less its own at the label count before, seed by seed.
    pub against_fewer_labels: Option<Gap>,
}

/// A mean over seeds.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Gap {
    /// The mean.
    pub mean: f64,
    /// `None` for a single seed.
    pub standard_error: Option<f64>,
}

impl Gap {
    fn of(values: &[f64]) -> Self {
        let (mean, error) = mean_with_error(values, &Vec::from_iter(0..values.len()));
        Self { mean, standard_error: (values.len() > 1).then_some(error) }
    }

    fn between(scores: &[f64], others: &[f64]) -> Self {
        Self::of(&Vec::from_iter(scores.iter().zip(others).map(|(score, other)| score - other)))
    }
}

/// Trains and scores every combination. `options` apply to all of them.
pub fn compare(
    gpu: &Gpu,
    data: &Dataset,
    contest: &Contest,
    options: &Options,
    observer: &mut Observer,
) -> Result<Comparison> {
    if !(1..=MOST_SEEDS).contains(&contest.seeds) {
        return Err(Error::input(format!("{SEEDS} must be from 1 to {MOST_SEEDS}")));
    }
    let metric = data.schema.task().predicted().metric();
    let plain = data.schema.task().planned().plain_network();
    let mut methods = contest.methods.clone();
    if methods.is_empty() {
        let baselines = [Method::Forest, Method::Linear].into_iter().filter(|_| !data.examples.need_encoder());
        methods.extend([Method::Auto, plain].into_iter().chain(baselines));
    }
    let usual = Vec::from([25.0, 50.0, 100.0].map(KeepLabels::Percent));
    let counts = if contest.labels.is_empty() { &usual } else { &contest.labels };

    // For each label count and method: the labels summed over the seeds, and the score of each seed.
    let mut cells = vec![(0, Vec::new()); counts.len() * methods.len()];
    for seed in (0..contest.seeds as u64).map(|offset| options.seed.wrapping_add(offset)) {
        let (all, test) =
            if contest.test.is_empty() { split(data, seed)? } else { (data.clone(), contest.test.clone()) };
        // All counts are checked before any training, so that an impossible count is refused at once.
        counts.iter().try_for_each(|&keep| with_labels(&all, keep, seed).map(drop))?;
        for (&keep, cells) in counts.iter().zip(cells.chunks_mut(methods.len())) {
            let mut training = with_labels(&all, keep, seed)?;
            let (mut examples, truths): (Vec<_>, Vec<_>) = test.iter().cloned().unzip();
            training.prune_with(&mut examples);
            let labeled = training.labeled().len();
            for (&method, (labels, scores)) in methods.iter().zip(cells) {
                let model = train(gpu, &training, &Options { method, seed, ..options.clone() }, observer)?.model;
                let mut evaluator = model.predictor(gpu)?.evaluator(0.9);
                examples.iter().zip(&truths).try_for_each(|(examples, truths)| evaluator.add(examples, truths))?;
                let evaluation = evaluator.finish()?;
                if evaluation.n_seen > 0 && scores.is_empty() && method == methods[0] {
                    warning!(
                        "test_examples_seen",
                        format!("{} test examples equal ones trained on, which flatters the scores", evaluation.n_seen)
                    );
                }
                let score = evaluation.summary.score;
                note!(
                    "comparison_progress",
                    format!("seed {seed}, {labeled} labels, {method}: {metric} {}", score as f32)
                );
                *labels += labeled;
                scores.push(score);
            }
        }
    }
    let standing = |(index, (labels, scores)): (usize, &(usize, Vec<f64>))| {
        let method = index % methods.len();
        let against = |other: usize| Gap::between(scores, &cells[other].1);
        Standing {
            method: methods[method],
            labels: labels / contest.seeds,
            scores: scores.clone(),
            score: Gap::of(scores),
            against_first_method: (method > 0).then(|| against(index - method)),
            against_fewer_labels: index.checked_sub(methods.len()).map(against),
        }
    };
    Ok(Comparison { metric, results: cells.iter().enumerate().map(standing).collect() })
}

/// The training data and the test examples. The test examples leave the training data altogether, along with their
/// groups.
fn split(data: &Dataset, seed: u64) -> Result<(Dataset, Vec<(Examples, Labels)>)> {
    let labeled = data.labeled();
    let folds = Folds::new(data, clusters_of(data), TEST_EVERY, Key(seed).named("test"), |_| false);
    let tested = Vec::from_iter(folds.first_only().scored().into_iter().map(|label| labeled[label]));
    if tested.is_empty() {
        return Err(Error::input(format!(
            "there are too few labels to set any aside; label more, or give {TEST_DATA}"
        )));
    }
    let group = |i: usize| data.groups.as_ref().map_or(i, |groups| groups[i] as usize);
    let tested_groups: std::collections::HashSet<_> = tested.iter().map(|&i| group(i)).collect();
    let rest = Vec::from_iter((0..data.examples.len()).filter(|&i| !tested_groups.contains(&group(i))));
    let Dataset { examples, labels, .. } = data.select(&tested);
    Ok((data.select(&rest), vec![(examples, labels)]))
}

fn with_labels(data: &Dataset, keep: KeepLabels, seed: u64) -> Result<Dataset> {
    let mut training = data.clone();
    let available = data.labeled().len();
    if matches!(keep, KeepLabels::Count(count) if count > available) {
        let remedy = format!("ask for fewer; without {TEST}, a quarter is set aside for testing");
        return Err(Error::input(format!("{KEEP_LABELS} can keep at most {available} labels; {remedy}")));
    }
    training.keep_labels(keep, seed).map(|()| training)
}
