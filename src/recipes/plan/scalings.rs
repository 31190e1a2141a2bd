//! How a table's columns are scaled, for the examples that the plan's split stands for.

use super::planner::Planner;
use crate::data::{Column, ColumnUse, Rows, Scaling, SplitKind};
use crate::recipes::flags::flag;

/// Two ways to scale the columns. Neither wins everywhere.
pub(crate) struct Scalings {
    /// With long tails compressed.
    pub warped: Scaling,
    pub straight: Scaling,
}

#[derive(Default)]
pub(crate) struct Alternatives {
    /// With a trend in time if the usual scalings have none, and the other way round. For new groups, without the
    /// columns that are constant within groups.
    pub other: Option<Scalings>,
    /// A later date counts as the last date of training, which carries the last level forward.
    pub last_level: Option<Scalings>,
    /// Without a trend, and without a season that the dates show only a part of.
    pub steady: Option<Scalings>,
}

/// The time itself is an input only where something drifts along it, and for later examples only if later labels
/// confirm a trend.
fn usual_use(Planner { structure, flags, plan, .. }: &Planner, columns: &[Column]) -> ColumnUse {
    // A new group's name says nothing about it.
    let key = structure.groups.as_ref().and_then(|groups| groups.key.as_ref());
    let names = key.filter(|key| key.is_name && plan.split == SplitKind::Group).map_or(&[][..], |key| &key.columns);
    let order = structure.order.as_ref();
    let is_later = plan.split == SplitKind::Later;
    let lacks_trend = order.is_some_and(|order| if is_later { !order.has_trend } else { order.is_steady });
    let time = order.and_then(|order| order.column);
    ColumnUse {
        unread: [names, &structure.giveaways].concat(),
        without_trend: time.filter(|_| lacks_trend),
        extrapolated: time.filter(|_| is_later),
        needs_whole_year: false,
        has_no_calendar: columns.iter().any(|column| column.kind.is_date()) && flag!(flags.no_calendar),
    }
}

impl Scalings {
    pub fn fit(planner: &Planner, columns: &[Column], rows: &Rows) -> Self {
        let usage = usual_use(planner, columns);
        let plain = ColumnUse { has_no_calendar: usage.has_no_calendar, ..ColumnUse::default() };
        let scalings = Self::for_use(planner, columns, rows, &usage);
        // A learner needs at least one input.
        if scalings.warped.width() > 0 { scalings } else { Self::for_use(planner, columns, rows, &plain) }
    }

    /// Scalings that choose otherwise where a few blocks or groups give little evidence. A scaling that equals `self`
    /// is left out.
    pub fn alternatives(&self, planner: &Planner, columns: &[Column], rows: &Rows) -> Alternatives {
        let usual = || usual_use(planner, columns);
        let fit = |usage: ColumnUse| {
            Some(Self::for_use(planner, columns, rows, &usage))
                .filter(|it| it.warped.width() > 0 && it.warped != self.warped)
        };
        if let (SplitKind::Group, Some(groups)) = (planner.plan.split, &planner.structure.groups) {
            let unread = [usual().unread, groups.constant_columns(rows, &planner.data.labeled())].concat();
            return Alternatives { other: fit(ColumnUse { unread, ..usual() }), ..Alternatives::default() };
        }
        let Some(time) = usual().extrapolated else { return Alternatives::default() };
        Alternatives {
            other: fit(ColumnUse { without_trend: usual().without_trend.xor(Some(time)), ..usual() }),
            last_level: fit(ColumnUse { without_trend: None, extrapolated: None, ..usual() }),
            steady: fit(ColumnUse { without_trend: Some(time), needs_whole_year: true, ..usual() }),
        }
    }

    /// A run that starts from an earlier model scales its columns as that model did, if both read the same inputs.
    fn for_use(planner: &Planner, columns: &[Column], rows: &Rows, usage: &ColumnUse) -> Self {
        let or_inherited = |own: Scaling, is_straight: bool| {
            planner.options.warm_start().scaling(is_straight).filter(|earlier| earlier.reads_like(&own)).unwrap_or(own)
        };
        Self {
            warped: or_inherited(Scaling::fit_for(columns, rows, usage), false),
            straight: or_inherited(Scaling::fit_straight(columns, rows, usage), true),
        }
    }
}
