//! What a round knows before it picks: which runs were made, which failed, and which meet the bounds.

use std::collections::BTreeSet;

use super::round::FEWEST_LABELS;
use super::{Goal, Round};
use crate::algorithms::acquisition::{Measurements, Response, Success, undominated};
use crate::algorithms::surrogate::{Points, Prior};
use crate::data::{Dataset, Requirement, Side, wild_labels};
use crate::metrics::{ranked, rounded};
use crate::notices::{note, warning};
use crate::{Error, Key, Result};

/// A pick must beat this many of each goal's best runs. The best measurement may have been luck, so one is too few.
const MOST_TO_BEAT: usize = 300;

/// A bound on a measured quantity.
pub(super) struct Limit<'a> {
    pub requirement: &'a Requirement,
    /// Its index in [`Campaign::measured`].
    pub quantity: usize,
    /// Each example's value, if it is known.
    pub values: Vec<Option<f64>>,
}

pub(super) struct Campaign<'a> {
    pub round: Round<'a>,
    /// The goals, and then the other outcomes.
    pub measured: Vec<Goal<'a>>,
    /// The data whose blanks say what is left to measure.
    pub lead: &'a Dataset,
    pub limits: Vec<Limit<'a>>,
    /// The examples for which some quantity says `failed`.
    pub failed: BTreeSet<usize>,
    /// Whether there is any bound that a run could break.
    pub is_bounded: bool,
    /// The examples that break a bound on their inputs.
    excluded: BTreeSet<usize>,
}

impl<'a> Campaign<'a> {
    /// The `data` stands in for the lead of a round that measures nothing.
    pub fn new(round: Round<'a>, data: &'a Dataset) -> Result<Self> {
        round.check(data)?;
        let measured = round.measured();
        let limit = |requirement: &'a Requirement| {
            let is_own = |quantity: &Goal| requirement.column().is_some_and(|name| quantity.is_named(name));
            let quantity = measured.iter().position(is_own).ok_or(requirement.error("its outcome was not read"))?;
            let values = (0..data.examples.len()).map(|example| measured[quantity].value(example)).collect();
            Ok(Limit { requirement, quantity, values })
        };
        let limits = round.requirements.iter().flat_map(|it| &it.on_outcomes).map(limit).collect::<Result<Vec<_>>>()?;
        let all_data = measured.iter().map(|quantity| quantity.data).chain([data]);
        let failed = all_data.flat_map(|data| data.origin.failed.iter().copied()).collect();
        let lead = round.lead().map_or(data, |lead| lead.data);
        Ok(Self { round, measured, lead, is_bounded: !limits.is_empty(), limits, failed, excluded: BTreeSet::new() })
    }

    /// Rules out the examples whose inputs are not allowed. `has_bounds` says whether any could be.
    pub fn keep_to(&mut self, is_allowed: impl Fn(usize) -> bool, has_bounds: bool) {
        self.excluded = (0..self.lead.examples.len()).filter(|&example| !is_allowed(example)).collect();
        self.is_bounded |= has_bounds;
    }

    /// The examples that have a result or have failed, in order.
    pub fn runs(&self) -> Vec<usize> {
        BTreeSet::from_iter(self.lead.labeled()).union(&self.failed).copied().collect()
    }

    pub fn succeeded(&self) -> Vec<usize> {
        self.lead.labeled().into_iter().filter(|example| !self.failed.contains(example)).collect()
    }

    pub fn unmeasured(&self) -> Vec<usize> {
        self.lead.unlabeled().into_iter().filter(|example| !self.failed.contains(example)).collect()
    }

    /// The unmeasured examples that are not known to break a bound. If the bounds leave none, the error names them.
    pub fn eligible(&self) -> Result<Vec<usize>> {
        let mut eligible = self.unmeasured();
        let unmeasured = eligible.len();
        let on_inputs = self.round.requirements.iter().flat_map(|it| &it.on_inputs);
        let on_inputs = on_inputs.map(|(own, sums)| (own, Vec::from_iter(sums.iter().copied().map(Some))));
        for (requirement, values) in on_inputs.chain(self.limits.iter().map(|it| (it.requirement, it.values.clone()))) {
            let known = Vec::from_iter(eligible.iter().filter_map(|&i| values[i]).filter(|value| !value.is_nan()));
            let count = eligible.len();
            eligible.retain(|&i| values[i].is_none_or(|value| requirement.bounds.hold(value)));
            if eligible.is_empty() && count > 0 {
                let which = if count < unmeasured { " that meet the other bounds" } else { "" };
                let ends = [f64::min, f64::max].map(|pick| known.iter().copied().reduce(pick));
                let range =
                    ends[0].zip(ends[1]).map_or("no value".into(), |(least, most)| format!("{least} to {most}"));
                return Err(
                    requirement.error(format!("the {count} unmeasured examples{which} have {range}, so none meets it"))
                );
            }
        }
        Ok(eligible)
    }

    /// The runs that have succeeded and are known to meet all bounds.
    pub fn counting(&self) -> Vec<usize> {
        let counts = |&i: &usize| !self.excluded.contains(&i) && self.limits.iter().all(|limit| limit.is_met_by(i));
        self.succeeded().into_iter().filter(counts).collect()
    }

    /// The runs that count and that no other such run beats in every goal. With one goal, that is the best run.
    pub fn best(&self) -> Vec<usize> {
        let goals = self.round.goals;
        let mut complete = self.counting();
        complete.retain(|&i| !goals.is_empty() && goals.iter().all(|goal| goal.label(i).is_some()));
        let gains =
            Vec::from_iter(complete.iter().map(|&i| Vec::from_iter(goals.iter().flat_map(|goal| goal.gains(&[i])))));
        undominated(&gains).into_iter().map(|index| complete[index]).collect()
    }

    /// The runs that a pick must beat, in order.
    pub fn to_beat(&self) -> Vec<usize> {
        let counting = self.counting();
        if counting.len() <= MOST_TO_BEAT {
            return counting;
        }
        let leaders = |goal: &Goal| {
            let own = Vec::from_iter(counting.iter().copied().filter(|&i| goal.label(i).is_some()));
            Vec::from_iter(ranked(&goal.gains(&own)).into_iter().take(MOST_TO_BEAT).map(|index| own[index]))
        };
        let all = self.round.goals.iter().flat_map(leaders).chain(self.best().into_iter().take(MOST_TO_BEAT));
        BTreeSet::from_iter(all).into_iter().collect()
    }

    pub fn has_mixed_success(&self) -> bool {
        !self.failed.is_empty() && !self.succeeded().is_empty()
    }

    /// Where runs succeed, once some have and some have not. `points` gives the points of some runs.
    pub fn success(&self, points: impl Fn(&[usize]) -> Points, key: Key) -> Result<Option<Success>> {
        let fit =
            || Success::fit(&points(&self.succeeded()), &points(&Vec::from_iter(self.failed.iter().copied())), key);
        self.has_mixed_success().then(fit).transpose()
    }

    /// Whether the round can seek the best, and does not only explore. It says why not. An outcome that cannot be
    /// predicted yet is no obstacle if some run meets its bounds.
    pub fn can_aim(&self, can_predict: impl Fn(&Goal<'a>) -> bool) -> bool {
        let is_met = |limit: &&Limit| (0..limit.values.len()).any(|example| limit.is_met_by(example));
        let (met, unmet): (Vec<_>, Vec<_>) = self.limits.iter().partition(is_met);
        let mut needed = self.round.goals.iter().chain(unmet.iter().map(|limit| &self.measured[limit.quantity]));
        if let Some(lacking) = needed.find(|quantity| !can_predict(quantity)) {
            lacking.note_too_few_labels();
            return false;
        }
        for limit in met.iter().filter(|limit| !can_predict(&self.measured[limit.quantity])) {
            let finding = format!("{}; so these picks may break it", self.measured[limit.quantity].need());
            warning!("bound_not_weighed", format!("{}: {finding}", limit.requirement.place));
        }
        !self.round.goals.is_empty()
    }
}

impl Limit<'_> {
    pub fn is_met_by(&self, example: usize) -> bool {
        self.values[example].is_some_and(|value| self.requirement.bounds.hold(value))
    }

    /// The error for a bound that the `nearest` value which was found still misses.
    pub fn out_of_reach(&self, nearest: f64) -> Error {
        let problem =
            format!("the inputs determine it, and the search of the space came no nearer than {}", rounded(nearest));
        self.requirement.error(format!("{problem}; loosen the bounds, or widen the space"))
    }
}

impl Goal<'_> {
    /// An example's label. A limit like `>50` lies just beyond 50.
    fn value(&self, example: usize) -> Option<f64> {
        let label = self.label(example)?;
        Some(
            self.data
                .censored
                .side(example)
                .map_or(label, |side| if side == Side::Above { label.next_up() } else { label.next_down() }),
        )
    }

    fn need(&self) -> String {
        let count = self.data.labeled().len();
        format!("{} needs {FEWEST_LABELS} labels that are not all equal to be predicted, and has {count}", self.name())
    }

    /// Says that the round explores, for want of this quantity's labels.
    pub(super) fn note_too_few_labels(&self) {
        note!("only_exploring", format!("{}; so this round only explores", self.need()));
    }

    /// Fits the `measurements` of these `examples`, and warns of any that looks mistyped. It may be a true record,
    /// which is what a campaign is after, so it is learned all the same.
    pub(super) fn response(
        &self,
        examples: &[usize],
        measurements: &Measurements,
        prior: Prior,
        key: Key,
    ) -> Result<Response> {
        let response = Response::fit(measurements, prior, key)?;
        let labels = Vec::from_iter(examples.iter().filter_map(|&example| self.label(example)));
        // Reading has warned of the labels that lie far from all others.
        let is_wild = wild_labels(&labels);
        for (index, gain) in response.mistyped(measurements, prior)?.into_iter().filter(|it| !is_wild[it.0]) {
            let finding =
                format!("{} has {} as {}", describe_run(self.data, examples[index]), labels[index], self.name());
            let finding = format!("{finding}, where the other runs suggest {}", rounded(self.sign() * gain));
            warning!("surprising_result", finding, "it is used as it stands, so correct it if it is mistyped");
        }
        Ok(response)
    }
}

/// An example as a message names it.
pub(super) fn describe_run(data: &Dataset, example: usize) -> String {
    let id = data.origin.id(example);
    if data.origin.ids.is_some() { format!("id {id}") } else { format!("row {id} of the data") }
}
