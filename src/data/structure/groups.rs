//! Choosing among the candidates for groups.

use nalgebra::DMatrix;

use super::grouping::Grouping;
use super::likeness::{Evidence, Neighbours};
use super::series::Study;
use super::{cells, files, places};
use crate::data::prepare::ColumnUse;
use crate::ordering::OrderBy;

/// At most this many candidates are tested, since each test fits the quick model again.
const MOST_TESTED: usize = 8;
/// The quick model reads the columns that show a grouping only if there are this many groups per column. With fewer,
/// its two weights for each column would learn the groups by heart.
const GROUPS_PER_READ_COLUMN: usize = 5;

/// The groups whose labels would give each other away, and the correlation within them. `residuals` are those of a
/// model that reads every column.
pub fn find(study: &Study, residuals: &DMatrix<f64>) -> Option<(Grouping, f64)> {
    let mut candidates = cells::candidates(study, residuals);
    candidates.extend(files::candidates(study));
    candidates.extend(places::candidates(study));
    candidates.retain(|grouping| grouping.can_be_held_out(study));
    // Groups that the unlabeled examples are new to matter most. The sort is stable, so the likeliest then come first.
    candidates.order_by_key(|grouping| (!grouping.has_new_groups(study), grouping.evidence != Evidence::MODEST));
    candidates.into_iter().take(MOST_TESTED).find_map(|grouping| {
        let correlation = correlation(study, &grouping, residuals)?;
        Some((grouping, correlation))
    })
}

fn correlation(study: &Study, grouping: &Grouping, residuals: &DMatrix<f64>) -> Option<f64> {
    let sets = grouping.sets(&study.tested);
    let has_few = |columns: usize| grouping.count(study) < GROUPS_PER_READ_COLUMN * columns;
    let unread = grouping.key.as_ref().filter(|key| key.is_name || has_few(key.columns.len()));
    let own = unread.map(|key| study.residuals(&ColumnUse { unread: key.columns.clone(), ..ColumnUse::default() }));
    Neighbours::new(own.as_ref().unwrap_or(residuals), &sets).alike(grouping.evidence)
}
