//! Auditing tags, and the stand-ins of their learning curve.

use crate::algorithms::linear::ridge_of_several;
use crate::algorithms::trees::Targets;
use crate::data::{Dataset, Labels, Tags, join_tags};
use crate::metrics::{TagCounts, tags_from};
use crate::model::Predictions;
use crate::recipes::audit::{Audited, Suspect};
use crate::recipes::learning_curve::{Extrapolated, StandIns};
use crate::recipes::method::Method;

const LEAST_PROBABILITY: f64 = 1e-9;
/// A label is hidden if one of its tags is twenty times likelier wrong than right.
const HIDDEN_LOG_ODDS: f64 = 3.0;
/// The stand-ins are not calibrated. This threshold is near the best for most data.
const STAND_IN_THRESHOLD: f64 = 0.3;

impl Audited for Tags {
    fn judging_method(&self, _: usize) -> Method {
        Method::Auto
    }

    /// A label is as suspect as the one tag that is likeliest to be wrongly there or missing. The suggestion changes that
    /// tag alone.
    fn judge(
        &self,
        data: &Dataset,
        example: usize,
        (all, index): (&Predictions, usize),
        rounds: &mut Vec<Vec<f64>>,
    ) -> Option<Suspect> {
        rounds.push(all.outputs(index).into());
        let label = data.labels.classes(example)?;
        let log_odds_against = |tag: u32| {
            let mean = rounds.iter().map(|round| round[tag as usize]).sum::<f64>() / rounds.len() as f64;
            let log_odds = (mean.max(LEAST_PROBABILITY) / (1.0 - mean).max(LEAST_PROBABILITY)).ln();
            if label.contains(&tag) { -log_odds } else { log_odds }
        };
        let names = data.schema.class_names();
        let (score, worst) =
            (0..names.len() as u32).map(|tag| (log_odds_against(tag), tag)).max_by(|a, b| a.0.total_cmp(&b.0))?;
        let suggested = (0..).zip(names).filter(|(tag, _)| label.contains(tag) != (*tag == worst && score > 0.0));
        Some(Suspect { example, suggested: join_tags(suggested.map(|(_, name)| name)).into(), score })
    }

    fn least_hidden_score(&self, _: &Dataset) -> f64 {
        HIDDEN_LOG_ODDS
    }
}

impl Extrapolated for Tags {
    fn losses(&self, labels: &Labels, it: &StandIns) -> [f64; 3] {
        let tags_of = |i: usize| labels.classes(i).unwrap_or_default();
        let sets = Vec::from_iter(it.training.iter().map(|&i| tags_of(i)));
        let targets = Targets::Tags(&sets, sets.iter().copied().flatten().max().map_or(1, |&last| last as usize + 1));
        let linear = it
            .is_small
            .then(|| ridge_of_several(&it.known, &targets.to_matrix(sets.len())).apply(&it.new).cast().data.into());
        it.losses(targets, linear, |i, shares| {
            1.0 - TagCounts::of(tags_of(i), &tags_from(shares, STAND_IN_THRESHOLD)).f1()
        })
    }
}
