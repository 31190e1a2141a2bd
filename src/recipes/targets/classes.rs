//! Auditing classes, and the stand-ins of their learning curve.

use std::collections::BTreeSet;

use crate::algorithms::linear::Discriminant;
use crate::algorithms::trees::Targets;
use crate::data::{Classes, Dataset, Labels};
use crate::metrics::{ranked, softmax};
use crate::model::Predictions;
use crate::recipes::audit::{Audited, Suspect};
use crate::recipes::learning_curve::{Extrapolated, StandIns};
use crate::recipes::method::Method;

const LEAST_PROBABILITY: f64 = 1e-9;

impl Audited for Classes {
    fn judging_method(&self, _: usize) -> Method {
        Method::Auto
    }

    /// A few wrong classes do little harm, so the mean probabilities of all rounds are better than the last round's
    /// alone.
    fn judge(
        &self,
        data: &Dataset,
        example: usize,
        (all, index): (&Predictions, usize),
        rounds: &mut Vec<Vec<f64>>,
    ) -> Option<Suspect> {
        rounds.push(all.outputs(index).into());
        let names = data.schema.class_names();
        let mean = |class: usize| rounds.iter().map(|round| round[class]).sum::<f64>() / rounds.len() as f64;
        let label = data.labels.class(example)? as usize;
        let order = ranked(&Vec::from_iter((0..names.len()).map(mean)));
        let rival = *order.iter().find(|&&class| class != label)?;
        // A ratio finds more wrong labels than a difference does, since it also counts a class that is ruled out where
        // several others share the probability.
        let score = (mean(rival).max(LEAST_PROBABILITY) / mean(label).max(LEAST_PROBABILITY)).ln();
        Some(Suspect { example, suggested: names[order[0]].clone().into(), score })
    }

    fn least_hidden_score(&self, _: &Dataset) -> f64 {
        0.0
    }
}

impl Extrapolated for Classes {
    fn losses(&self, labels: &Labels, it: &StandIns) -> [f64; 3] {
        // Only the classes that these few labels have are learned.
        let class = |i: usize| labels.class(i).unwrap_or(0);
        let present = Vec::from_iter(BTreeSet::from_iter(it.training.iter().map(|&i| class(i))));
        let classes = Vec::from_iter(it.training.iter().map(|&i| present.partition_point(|&it| it < class(i)) as u32));
        let linear = it.is_small.then(|| {
            let logits = Discriminant::fit(&it.known, &classes, present.len()).logits().apply(&it.new).cast::<f64>();
            logits.as_slice().chunks(present.len()).flat_map(|own| softmax(own, 2.0)).collect()
        });
        let is_wrong = |i: usize, chances: &[f64]| f64::from(present[ranked(chances)[0]] != class(i));
        it.losses(Targets::Classes(&classes, present.len()), linear, is_wrong)
    }
}
