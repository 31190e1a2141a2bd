//! Finding numbers whose decimal point has slipped, before they can set the scale of the target.
//!
//! Wrong labels spoil the model that should find them. So a first GP is fitted without the labels that are far from the
//! median, and judges all labels; then it is fitted again without the labels that it found bad. That is done on the
//! linear and on the logarithmic scale, and the scale that explains the labels better decides.

use rand::seq::SliceRandom;

use super::learners::Gp;
use super::problem::Problem;
use crate::algorithms::slips::{Judgement, Normal, judge, leave_one_out};
use crate::data::{mean_and_std, wild_labels};
use crate::metrics::rounded_for;
use crate::model::LogScale;
use crate::notices::{command, warning};
use crate::ordering::OrderBy;
use crate::parallel;
use crate::settings::TRUST_LABELS;
use crate::train::{Observer, Progress};
use crate::{Key, Result};

/// Fewer labels cannot tell which of them is wrong.
pub(super) const FEWEST_LABELS: usize = 20;
const FITS: usize = 3;
const JUDGEMENTS_PER_FIT: usize = 4;
/// Where more than this share of the labels seems bad, it is the model that is wrong.
const MOST_BAD: f64 = 0.2;
/// At first, labels are hidden that are this many times as far from the median as the last decile is.
const DECILES_AWAY: f64 = 2.5;
/// Up to this many labels judge each other all at once. More do so in random blocks, which keeps the time linear.
const MOST_AT_ONCE: usize = 400;
const BLOCK_LEN: usize = 128;
const MOST_NAMED: usize = 10;

/// A label that training leaves out.
pub(super) struct BadLabel {
    /// Its position among the labels.
    pub label: usize,
    pub expected: f64,
}

/// The labels on one scale.
#[derive(Clone, Copy)]
struct Screen<'a> {
    gp: &'a Gp,
    problem: &'a Problem<'a>,
    log: Option<LogScale>,
}

/// The bad labels, ascending. `gp` is the judge.
pub(super) fn bad_labels(gp: &Gp, problem: &Problem, observer: &mut Observer) -> Result<Vec<BadLabel>> {
    // These losses say nothing of the model, so the run does not record them.
    let observer = &mut |progress: Progress| observer(Progress { loss: None, ..progress });
    let is_wild = &wild_labels(&problem.values);
    let is_never_negative = problem.values.iter().zip(is_wild).all(|(&value, &is_wild)| value >= 0.0 || is_wild);
    let linear = Screen { gp, problem, log: None };
    let mut best = (linear, linear.judge(is_wild, observer)?);
    let mut widest = linear;
    if let Some(log) = LogScale::fit(&problem.values).filter(|_| is_never_negative) {
        widest = Screen { log: Some(log), ..linear };
        // A negative label has no logarithm, so only the linear scale can judge it.
        if problem.values.iter().all(|&value| value >= 0.0) {
            let judged = widest.judge(is_wild, observer)?;
            if judged.0.log_likelihood > best.1.0.log_likelihood {
                best = (widest, judged);
            }
        }
    }
    let (screen, (Judgement { is_slip, .. }, means)) = best;
    let bad = (0..is_slip.len()).filter(|&label| is_slip[label] && problem.side(label).is_none());
    let bad = Vec::from_iter(bad.map(|label| BadLabel { label, expected: screen.unscaled(means[label]) }));
    if bad.len() as f64 > MOST_BAD * is_slip.len() as f64 {
        return Ok(Vec::new());
    }
    widest.drop_suspects_that_agree(bad, observer)
}

impl Screen<'_> {
    fn scaled(self, label: f64) -> f64 {
        self.log.map_or(label, |log| log.apply(label))
    }

    fn unscaled(self, value: f64) -> f64 {
        self.log.map_or(value, |log| value.exp() - log.offset)
    }

    fn shuffled(self, mut labels: Vec<usize>) -> Vec<usize> {
        labels.shuffle(&mut Key(self.problem.options.seed).named("screening").rng());
        labels
    }

    /// Which labels are bad, and what the others predict for each, on this scale.
    fn judge(self, is_wild: &[bool], observer: &mut Observer) -> Result<(Judgement, Vec<f64>)> {
        let labels = &self.problem.values;
        let values = Vec::from_iter(labels.iter().map(|&label| self.scaled(label)));
        let order = self.shuffled((0..labels.len()).collect());
        let count = if order.len() <= MOST_AT_ONCE { 1 } else { order.len().div_ceil(BLOCK_LEN) };
        let blocks = Vec::from_iter((0..count).map(|i| &order[i * order.len() / count..(i + 1) * order.len() / count]));

        let mut judged =
            Judgement { is_bad: far_from_the_median(&values), is_slip: Vec::new(), log_likelihood: f64::MIN };
        let mut means = Vec::new();
        for fit in 1..=FITS {
            let hidden_in_fit = judged.is_bad.clone();
            let trusted = Vec::from_iter((0..labels.len()).filter(|&label| !hidden_in_fit[label]));
            let trusted = self.problem.with_values(&values).only(&trusted);
            let (mean, std) = mean_and_std(&trusted.values);
            let name = format!("screening{} {fit}", if self.log.is_some() { " logs" } else { "" });
            let priors = self.gp.priors(&name, &trusted, self.problem, &blocks, observer)?;
            for _ in 0..JUDGEMENTS_PER_FIT {
                let hidden = judged.is_bad.clone();
                let predict = |(prior, block): (_, &&[usize])| {
                    let own = Vec::from_iter(block.iter().map(|&label| (values[label] - mean) / std));
                    leave_one_out(prior, &own, &Vec::from_iter(block.iter().map(|&label| hidden[label])))
                };
                let by_block = parallel::map_indices(blocks.len(), |index| predict((&priors[index], &blocks[index])));
                let by_block: Vec<_> = by_block.into_iter().collect::<Result<_>>()?;
                let mut predictions = vec![Normal::default(); labels.len()];
                order.iter().zip(by_block.concat()).for_each(|(&label, it)| predictions[label] = it);
                let slope = |label: f64| self.log.map_or(1.0, |_| (-self.scaled(label)).exp()) / std;
                judged = judge(labels, is_wild, &predictions, |it| [(self.scaled(it) - mean) / std, slope(it)]);
                means = predictions.iter().map(|it| mean + std * it.mean).collect();
                if judged.is_bad == hidden {
                    break;
                }
            }
            if judged.is_bad == hidden_in_fit {
                break;
            }
        }
        Ok((judged, means))
    }

    /// A few rows of a rare kind may all be ten times as large as the rest. Hidden together, they look like slips, but
    /// they predict each other, which slips do not. So each is judged once more, by a GP that hides nothing.
    fn drop_suspects_that_agree(self, bad: Vec<BadLabel>, observer: &mut Observer) -> Result<Vec<BadLabel>> {
        let labels = &self.problem.values;
        if bad.len() < 2 {
            return Ok(bad);
        }
        let is_sound = |label: &usize| bad.binary_search_by_key(label, |it| it.label).is_err();
        let mut sound = self.shuffled((0..labels.len()).filter(is_sound).collect());
        sound.truncate(MOST_AT_ONCE - BLOCK_LEN);
        let with_sound = |bad: &[BadLabel]| Vec::from_iter(bad.iter().map(|it| it.label).chain(sound.iter().copied()));
        let blocks = Vec::from_iter(bad.chunks(BLOCK_LEN).map(with_sound));
        let values = Vec::from_iter(labels.iter().map(|&label| self.scaled(label)));
        let mut first = blocks[0].clone();
        first.sort_unstable();
        let fitted = self.problem.with_values(&values).only(&first);
        let (mean, std) = mean_and_std(&fitted.values);
        let priors = self.gp.priors("screening suspects", &fitted, self.problem, &blocks, observer)?;

        let mut by_all = Vec::new();
        for (prior, block) in priors.iter().zip(&blocks) {
            let own = Vec::from_iter(block.iter().map(|&label| (values[label] - mean) / std));
            let predictions = leave_one_out(prior, &own, &vec![false; own.len()])?;
            by_all.extend(predictions[..block.len() - sound.len()].iter().map(|it| mean + std * it.mean));
        }
        let is_still_off = |(it, by_all): &(BadLabel, f64)| {
            labels[it.label] < 0.0 && self.log.is_some()
                || (values[it.label] - by_all).abs() > 0.5 * (values[it.label] - self.scaled(it.expected)).abs()
        };
        let (off, agreeing): (Vec<_>, Vec<_>) = bad.into_iter().zip(by_all).partition(is_still_off);
        // Among several slips, a GP often finds some way to link two. So a pair is kept only if some column also sets
        // it apart.
        let is_chance = matches!(&agreeing[..], [(a, _), (b, _)] if !self.is_set_apart([a.label, b.label], &sound));
        let mut bad = Vec::from_iter(off.into_iter().chain(agreeing.into_iter().filter(|_| is_chance)).map(|it| it.0));
        bad.order_by_key(|it| it.label);
        Ok(bad)
    }

    /// Whether some column gives a `pair` of labels a value that none of the `others` has, or puts both beyond all the
    /// `others`.
    fn is_set_apart(self, pair: [usize; 2], others: &[usize]) -> bool {
        let rows = self.problem.data.examples.cells();
        rows.columns == 0
            || (0..rows.columns).any(|column| {
                let cell = |label: usize| rows.row(self.problem.labeled[label])[column];
                let [a, b] = pair.map(cell);
                let others = others.iter().map(|&label| cell(label));
                let is_beyond = |sign: f64| others.clone().all(|other| sign * other < (sign * a).min(sign * b));
                (a == b && others.clone().all(|other| other != a)) || is_beyond(1.0) || is_beyond(-1.0)
            })
    }
}

fn far_from_the_median(values: &[f64]) -> Vec<bool> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let [low, median, high] = [1, 5, 9].map(|tenths| sorted[(sorted.len() - 1) * tenths / 10]);
    let is_far = |&value: &f64| {
        let spread = if value > median { high - median } else { median - low }.max((high - low) / 4.0);
        spread > 0.0 && (value - median).abs() > DECILES_AWAY * spread
    };
    values.iter().map(is_far).collect()
}

/// Warns of the `bad` labels. `spread` is the standard deviation of the other labels.
pub(super) fn warn_of(bad: &[BadLabel], problem: &Problem, spread: f64) {
    let describe = |&BadLabel { label, expected }: &BadLabel| {
        let id = problem.data.origin.id(problem.labeled[label]);
        format!("id {id} is {} where the others suggest {}", problem.values[label], rounded_for(expected, spread))
    };
    let mut named = Vec::from_iter(bad.iter().take(MOST_NAMED).map(describe)).join("; ");
    let finding = match bad.len() {
        0 => return,
        1 => "1 label looks mistyped, so it is".into(),
        count => format!("{count} labels look mistyped, so they are"),
    };
    if bad.len() > MOST_NAMED {
        named += &format!("; and {} more, which `{}` lists", bad.len() - MOST_NAMED, command("audit"));
    }
    let target = problem.data.schema.target.as_ref().filter(|_| problem.options.has_other_targets());
    let finding = target.map_or(finding.clone(), |target| format!("in {target:?}, {finding}"));
    warning!(
        "mistyped_labels",
        format!(
            "{finding} neither learned nor scored: {named}. Correct the data, or add {TRUST_LABELS} if it is right"
        )
    );
}
