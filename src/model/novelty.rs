//! Examples from a new group or a later time.
//!
//! A learner that memorises groups predicts a known group well, and a new group badly. So if a row's inputs show
//! whether it is new, a model holds a blend for each kind of row, weighted and calibrated on labels that were held out
//! in the matching way.

use serde::{Deserialize, Serialize};

use super::{Calibration, Member};
use crate::data::SplitKind;
use crate::ordering::OrderBy;

/// A row's time counts as at most this many tested gaps further on, which keeps every interval finite.
pub(super) const MOST_TESTED_GAPS: f64 = 1e12;

/// What a model needs to give each row the blend that suits it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Novelty {
    pub groups: Option<KnownGroups>,
    pub period: Option<KnownPeriod>,
    /// The split for rows that are neither new nor later.
    pub usual: SplitKind,
    /// The blends besides the model's own, which serves all other rows.
    pub blends: Vec<OtherBlend>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct OtherBlend {
    pub split: SplitKind,
    pub members: Vec<Member>,
    pub calibration: Calibration,
}

/// The groups that had a label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct KnownGroups {
    pub(super) columns: Vec<usize>,
    /// For each column, how far a row may lie from its group's centre.
    pub(super) reaches: Vec<f64>,
    /// Each group's values in those columns, ascending in the first.
    pub(super) centres: Vec<Vec<f64>>,
}

/// The time from the first label to the last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct KnownPeriod {
    pub column: usize,
    pub span: [f64; 2],
    /// The mean time from a fold's last training label to a label that it held out.
    pub tested_gap: f64,
    /// The share of the held-out squared error that `tested_gap` caused.
    pub drift_share: f64,
    /// A factor of at least 1 on later rows' standard deviations. The last time blocks may have been easy by chance,
    /// but a later row is assumed to be no easier than any other.
    pub least_widening: f64,
}

impl Novelty {
    /// The split whose held-out labels were like this row.
    pub fn split_of(&self, row: &[f64]) -> SplitKind {
        if self.groups.as_ref().is_some_and(|groups| !groups.contains(row)) {
            SplitKind::Group
        } else if self.period.as_ref().is_some_and(|period| period.gap(row).is_none_or(|gap| gap > 0.0)) {
            SplitKind::Later
        } else {
            self.usual
        }
    }

    pub fn blend_for(&self, split: SplitKind) -> Option<&OtherBlend> {
        self.blends.iter().find(|blend| blend.split == split)
    }

    /// Validates what was read from a file, for a model with this number of `columns`.
    pub fn suits(&self, columns: usize) -> bool {
        let groups_suit = |KnownGroups { columns: own, reaches, centres }: &KnownGroups| {
            let mut lengths = centres.iter().map(Vec::len).chain([reaches.len()]);
            own.iter().max().is_some_and(|&last| last < columns) && lengths.all(|len| len == own.len())
        };
        let period_suits = |it: &KnownPeriod| {
            it.column < columns && it.tested_gap > 0.0 && it.drift_share >= 0.0 && it.least_widening >= 1.0
        };
        self.groups.as_ref().is_none_or(groups_suit) && self.period.as_ref().is_none_or(period_suits)
    }
}

impl KnownGroups {
    /// Takes the rows of each group. A reach is the full width of the widest group, not half of it, because new rows
    /// may lie somewhat further out than these.
    pub fn new(columns: Vec<usize>, groups: &[Vec<&[f64]>]) -> Self {
        let mut reaches = vec![0.0f64; columns.len()];
        let mut centres = Vec::new();
        for rows in groups.iter().filter(|rows| columns.iter().all(|&column| !rows[0][column].is_nan())) {
            let ends = |&column: &usize| {
                let cells = rows.iter().map(|row| row[column]);
                [cells.clone().fold(f64::MAX, f64::min), cells.fold(f64::MIN, f64::max)]
            };
            let ends = Vec::from_iter(columns.iter().map(ends));
            reaches.iter_mut().zip(&ends).for_each(|(reach, [least, most])| *reach = reach.max(most - least));
            centres.push(Vec::from_iter(ends.iter().map(|[least, most]| least.midpoint(*most))));
        }
        centres.order_by(|a: &Vec<f64>, b| a[0].total_cmp(&b[0]));
        Self { columns, reaches, centres }
    }

    fn contains(&self, row: &[f64]) -> bool {
        let first = row[self.columns[0]];
        let reach = self.reaches[0];
        let start = self.centres.partition_point(|centre| centre[0] < first - reach);
        let is_near = |centre: &Vec<f64>| {
            let cells = self.columns.iter().map(|&column| row[column]);
            cells.zip(centre).zip(&self.reaches).all(|((cell, centre), reach)| (cell - centre).abs() <= *reach)
        };
        self.centres[start..].iter().take_while(|centre| centre[0] <= first + reach).any(is_near)
    }
}

impl KnownPeriod {
    /// How long before or after the period a row lies; `None` if it has no time.
    fn gap(&self, row: &[f64]) -> Option<f64> {
        let time = Some(row[self.column]).filter(|time| !time.is_nan())?;
        Some((time - self.span[1]).max(self.span[0] - time).max(0.0))
    }

    /// The factor on a row's standard deviation. The variance that drift adds grows in proportion to time, as that of a
    /// random walk does.
    pub fn widening(&self, row: &[f64]) -> f64 {
        let gap = self.gap(row).unwrap_or(self.tested_gap);
        if gap == 0.0 {
            return 1.0;
        }
        let further = (gap / self.tested_gap - 1.0).clamp(0.0, MOST_TESTED_GAPS);
        self.least_widening * (1.0 + self.drift_share * further).sqrt()
    }
}
