//! The structure of a data set, and which way of holding labels out matches the examples that will be predicted.

use serde::{Deserialize, Serialize};
use strum::{EnumMessage, IntoStaticStr, VariantArray};

use super::grouping::{CLEARLY_NEWER, Grouping};
use super::order::Order;
use super::series::{Study, distinct};
use super::{groups, order};
use crate::data::dataset::{Dataset, OrderChoice};
use crate::data::prepare::ColumnUse;
use crate::data::strings::quote;
use crate::notices::note;
use crate::settings::{GROUP, ORDER, SPLIT_GROUP, SPLIT_LATER, SPLIT_RANDOM};
use crate::{Error, Result};

/// Fewer labels can show no structure.
const FEWEST_LABELS: usize = 12;
/// A split can respect both groups and an order only if a group usually spans less than this share of the time.
const LONGEST_GROUP: f64 = 0.25;

/// A way to hold labels out, and so the kind of example that their score is for.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, VariantArray, IntoStaticStr, EnumMessage,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SplitKind {
    /// At random, for more examples like the labeled ones.
    #[default]
    Random,
    /// Whole groups, for examples from new groups.
    Group,
    /// Later blocks, for examples from after the last label.
    Later,
}

#[derive(Default)]
pub(crate) struct Structure {
    /// The groups that were found. Groups that the user has named are in [`Dataset::groups`].
    pub groups: Option<Grouping>,
    pub order: Option<Order>,
    /// The split whose score is reported first.
    pub leading: SplitKind,
    /// Input columns that would give the labels away, and say nothing of new examples.
    pub giveaways: Vec<usize>,
    has_named_groups: bool,
}

impl Structure {
    /// The structure that the user has named, without any search.
    pub fn plain(data: &Dataset) -> Self {
        let mut structure = Self { has_named_groups: data.groups.is_some(), ..Self::default() };
        structure.leading = structure.usual();
        structure
    }

    /// Searches the data for groups and an order. A `wanted` split becomes the leading split.
    pub fn find(data: &Dataset, wanted: Option<SplitKind>) -> Result<Self> {
        let study = Study::new(data);
        let mut structure = Self::plain(data);
        let mut correlations = [0.0, 1.0];
        structure.order = order::named(&study);
        if study.labels >= FEWEST_LABELS {
            let residuals = study.residuals(&ColumnUse::default());
            if data.groups.is_none()
                && !data.clues.has_no_groups
                && let Some((groups, correlation)) = groups::find(&study, &residuals)
            {
                (structure.groups, correlations[0]) = (Some(groups), correlation);
            }
            if data.clues.order == OrderChoice::Unsaid {
                structure.giveaways = order::dates_that_tell_classes(&study);
                let named = data.groups.as_ref().map(|groups| named_groups(&study, groups));
                let sets = structure.groups.as_ref().or(named.as_ref()).map(|groups| groups.sets(&study.tested));
                (structure.order, correlations[1]) = match order::find(&study, &residuals, sets.as_deref()) {
                    Some((order, correlation)) => (Some(order), correlation),
                    None => (order::of_dates(&study), 0.0),
                };
            }
        }
        if wanted == Some(SplitKind::Later) {
            structure.order.get_or_insert_with(|| Order::of_file(&study));
        }
        structure.drop_unusable_order(&study);
        structure.order.iter_mut().for_each(|order| order.test_trend(&study));
        structure.leading = match wanted {
            Some(split) if structure.splits().contains(&split) => split,
            Some(split) => return Err(structure.refusal(split)),
            None => structure.matching(&study, correlations),
        };
        Ok(structure)
    }

    /// The split for examples like the labeled ones. Groups that the user has named stay whole even then.
    pub fn usual(&self) -> SplitKind {
        if self.has_named_groups { SplitKind::Group } else { SplitKind::Random }
    }

    /// All ways in which these labels can be held out.
    pub fn splits(&self) -> Vec<SplitKind> {
        let found = [(SplitKind::Group, self.groups.is_some()), (SplitKind::Later, self.order.is_some())];
        [self.usual()].into_iter().chain(found.into_iter().filter_map(|(split, is)| is.then_some(split))).collect()
    }

    /// Whether a model can have a blend for this `split` beside the leading one. A row's inputs must show which blend
    /// to use.
    pub fn can_choose(&self, split: SplitKind) -> bool {
        let shows_in_inputs = |split: SplitKind| match split {
            _ if split == self.usual() => true,
            SplitKind::Later => self.order.as_ref().is_some_and(|order| order.column.is_some()),
            SplitKind::Group | SplitKind::Random => self.groups.as_ref().is_some_and(|groups| groups.key.is_some()),
        };
        shows_in_inputs(split) && shows_in_inputs(self.leading)
    }

    /// What shows the groups or the order of a `split`.
    pub fn source(&self, split: SplitKind, data: &Dataset) -> Option<String> {
        match (split, &self.groups, &data.schema.group) {
            (SplitKind::Random, ..) => None,
            (SplitKind::Later, ..) => self.order.as_ref().map(|order| order.source.clone()),
            (SplitKind::Group, Some(groups), _) => Some(groups.source.clone()),
            (SplitKind::Group, None, named) => named.as_ref().map(|name| format!("column {}", quote(name))),
        }
    }

    /// The split that puts held-out labels as far from the other labels as the unlabeled examples are. Without
    /// unlabeled examples, a split by groups or by time is preferred, to be cautious. If both qualify, the greater of
    /// the `correlations` (of groups, of time) decides. An order along which nothing drifts never leads.
    fn matching(&self, study: &Study, correlations: [f64; 2]) -> SplitKind {
        let of_groups = self.groups.as_ref().map(|it| (SplitKind::Group, it.excess_of_new(study), correlations[0]));
        let drifting = self.order.as_ref().filter(|order| !order.is_steady);
        let of_time = drifting.map(|it| (SplitKind::Later, it.share_outside(study), correlations[1]));
        let needed = of_groups.into_iter().chain(of_time).filter(|it| it.1.is_none_or(|new| new > CLEARLY_NEWER));
        needed.max_by(|a, b| a.2.total_cmp(&b.2)).map_or(self.usual(), |(split, ..)| split)
    }

    /// Later blocks need a few different times, and must not cut through groups that the user has named.
    fn drop_unusable_order(&mut self, study: &Study) {
        let Some(order) = &self.order else { return };
        let span = |labels: &[usize]| {
            let times = distinct(&Vec::from_iter(labels.iter().map(|&label| order.times[label])));
            times.last().zip(times.first()).map_or(0.0, |(last, first)| last - first)
        };
        let all = Vec::from_iter(0..study.labels);
        let sets = study.data.groups.as_ref().map_or(Vec::new(), |groups| named_groups(study, groups).sets(&all));
        let longest = LONGEST_GROUP * span(&all);
        let problem = if distinct(&order.times[..study.labels]).len() < 3 {
            "the labels have under three different times"
        } else if 2 * sets.iter().filter(|set| span(set) > longest).count() > sets.len() {
            "the groups span most of the time, and each stays whole"
        } else {
            return;
        };
        note!("order_unused", format!("no later labels are held out by {}: {problem}", order.source));
        self.order = None;
    }

    fn refusal(&self, split: SplitKind) -> Error {
        Error::input(match split {
            SplitKind::Random => {
                format!("{SPLIT_RANDOM} would cut through the groups that are given; leave out one of the two")
            }
            SplitKind::Group => {
                format!("{SPLIT_GROUP} needs groups, and none were found; name their column with {GROUP}")
            }
            SplitKind::Later => {
                format!("{SPLIT_LATER} needs an order that labels can be held out by; name one with {ORDER}")
            }
        })
    }
}

fn named_groups(study: &Study, groups: &[u32]) -> Grouping {
    Grouping::by_key(String::new(), study.examples.iter().map(|&example| groups.get(example)))
}
