//! The splits other than the leading split, which gives the main score. Where data has groups or an order, each way to
//! hold labels out gets its own score. Where a row's inputs also tell which way suits it, the model keeps each way's
//! blend.

use super::Options;
use super::censoring::impute;
use super::class_shift::LabelShift;
use super::fitting::{calibrate, fit, folds, score};
use super::plan::plan;
use super::problem::Problem;
use super::validate::Folds;
use crate::Result;
use crate::data::{Input, Rows, Sets, SplitKind, Structure};
use crate::metrics::{HeldOut, SplitScore};
use crate::model::{KnownGroups, KnownPeriod, Member, Model, Novelty, OtherBlend};
use crate::train::{Observer, Progress};

/// However well later labels were predicted, this share of their squared error is taken to grow with time.
const LEAST_DRIFT_SHARE: f64 = 0.1;

/// What the leading split has settled for all splits.
pub(super) struct Settled<'a> {
    pub structure: &'a Structure,
    /// The labels that screening has kept, as positions among all, and the problem of learning them.
    pub kept: &'a [usize],
    pub problem: &'a Problem<'a>,
    /// Whether the earlier model (`from`) has learned each example's label.
    pub learned: &'a [bool],
    pub shift: Option<&'a LabelShift>,
    pub leading_folds: &'a Folds,
}

/// One split's result.
struct Outcome {
    blend: OtherBlend,
    folds: Folds,
    score: SplitScore,
}

impl Settled<'_> {
    /// Adds the other splits' scores to the leading one, and their blends to the model where it can choose among them.
    pub fn add_other_splits(&self, model: &mut Model, held_out: &mut HeldOut, observer: &mut Observer) -> Result<()> {
        let structure = self.structure;
        let mut outcomes = Vec::new();
        for split in structure.splits().into_iter().filter(|&split| split != structure.leading) {
            outcomes.extend(self.outcome(split, observer)?);
        }
        held_out.other_splits = outcomes.iter().map(|outcome| outcome.score.clone()).collect();
        outcomes.retain(|outcome| structure.can_choose(outcome.blend.split));
        let is_steady = structure.order.as_ref().is_some_and(|order| order.is_steady);
        if is_steady && structure.leading == structure.usual() && self.problem.data.labels.list().are_ordered() {
            let later = outcomes.iter_mut().filter(|outcome| outcome.blend.split == SplitKind::Later);
            later.for_each(|outcome| average_with(&mut outcome.blend.members, &model.members));
        }
        let rows = self.problem.data.examples.cells();
        if rows.columns > 0 && structure.can_choose(structure.leading) {
            model.novelty = self.novelty(rows, outcomes, held_out);
        }
        Ok(())
    }

    /// `None` if the split has too few labels to score.
    fn outcome(&self, split: SplitKind, observer: &mut Observer) -> Result<Option<Outcome>> {
        let Problem { gpu, data, options, .. } = self.problem;
        let options =
            &Options { checkpoints: options.checkpoints.within(&format!("{split:?} split")), ..(*options).clone() };
        let plan = &plan(options, data, gpu.budget(), self.structure, split)?;
        let problem = &self.problem.with_options(options);
        let folds = folds(plan, problem, self.structure, self.learned).only(self.kept);
        if folds.scored().len() < 2 {
            return Ok(None);
        }
        // The run records the losses of the leading split alone.
        let observer = &mut |progress: Progress| observer(Progress { loss: None, ..progress });
        let problem = &impute(problem, &folds, plan.range, observer)?;
        let (mut blend, _) = plan.blend.apply(problem, fit(plan, problem, &folds, observer)?)?;
        let mut calibration = calibrate(plan, problem, &mut blend)?;
        self.shift.inspect(|shift| shift.apply_to(&mut calibration));
        let weights = LabelShift::weights(self.shift, problem, &blend.folds);
        let held_out = score(plan, problem, &mut blend, &calibration, &weights);
        let outcome = |HeldOut { score, standard_error, .. }| Outcome {
            blend: OtherBlend { split, members: blend.members, calibration },
            folds,
            score: SplitScore { split, score, standard_error },
        };
        Ok(held_out.map(outcome))
    }

    /// `None` if there is only one kind of row.
    fn novelty(&self, rows: &Rows, outcomes: Vec<Outcome>, leading: &HeldOut) -> Option<Novelty> {
        let structure = self.structure;
        let labeled = &self.problem.labeled;
        let folds_of = |split: SplitKind| {
            let other = outcomes.iter().find(|outcome| outcome.blend.split == split).map(|outcome| &outcome.folds);
            other.or((split == structure.leading).then_some(self.leading_folds))
        };
        let groups = structure.groups.as_ref().filter(|_| folds_of(SplitKind::Group).is_some()).and_then(|groups| {
            let sets = Sets::by_key(self.kept.iter().map(|&label| groups.firsts[label])).members();
            let rows_of = |set: Vec<usize>| set.into_iter().map(|label| rows.row(labeled[label])).collect();
            Some(KnownGroups::new(groups.key.as_ref()?.columns.clone(), &Vec::from_iter(sets.into_iter().map(rows_of))))
        });
        let period = structure.order.as_ref().zip(folds_of(SplitKind::Later)).and_then(|(order, folds)| {
            let times = Vec::from_iter(self.kept.iter().map(|&label| order.times[label]));
            let span = [times.iter().copied().fold(f64::MAX, f64::min), times.iter().copied().fold(f64::MIN, f64::max)];
            let tested_gap = Some(folds.mean_gap(&times)).filter(|gap| gap.is_normal() && *gap > 0.0);
            let ease = usual_over_later_error(leading, structure.usual());
            Some(KnownPeriod {
                column: order.column?,
                span,
                tested_gap: tested_gap.unwrap_or(f64::MAX),
                drift_share: (1.0 - ease.powi(2)).max(LEAST_DRIFT_SHARE),
                least_widening: ease.max(1.0),
            })
        });
        let blends = outcomes.into_iter().map(|outcome| outcome.blend).collect();
        (groups.is_some() || period.is_some()).then_some(Novelty { groups, period, usual: structure.usual(), blends })
    }
}

/// Where nothing drifts, random folds judge the learners about as well as later blocks do, whose models have seen only
/// some of the seasons. So later rows get the mean of both blends.
fn average_with(members: &mut Vec<Member>, others: &[Member]) {
    members.extend_from_slice(others);
    members.iter_mut().for_each(|member| member.weight /= 2.0);
}

/// The RMSE of the `usual` split over that of later labels.
fn usual_over_later_error(held_out: &HeldOut, usual: SplitKind) -> f64 {
    let score = |split: SplitKind| {
        held_out.other_splits.iter().find(|it| it.split == split).map_or(held_out.score, |it| it.score)
    };
    Some(score(usual) / score(SplitKind::Later)).filter(|ratio| ratio.is_finite()).unwrap_or(1.0)
}

/// The columns that no blend of the model needs: columns that only name a group, or that give the labels away.
pub(super) fn optional_columns(input: &Input, structure: &Structure, model: &Model) -> Vec<String> {
    let columns = input.columns();
    let has_blend =
        structure.leading == SplitKind::Group || model.novelty.as_ref().is_some_and(|it| it.groups.is_some());
    let key = structure.groups.as_ref().and_then(|groups| groups.key.as_ref()).filter(|key| key.is_name && has_blend);
    let optional = Vec::from_iter(key.into_iter().flat_map(|key| &key.columns).chain(&structure.giveaways));
    // Where there is no other column, the model reads these after all.
    let names = optional.iter().filter(|_| optional.len() < columns.len());
    let unread_texts = input.text_columns().iter().filter(|_| !model.reads_texts_of_rows());
    names.map(|&&column| &columns[column].name).chain(unread_texts).cloned().collect()
}
