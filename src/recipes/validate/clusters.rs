//! Which labels would give each other away, and so must share a fold. Such a set of labels is a *cluster*.

use crate::data::{Dataset, Sets, copies_among};

/// For each label, the first label of its cluster. A cluster is a group, or a set of replicates or near-copies.
pub fn clusters_of(data: &Dataset) -> Vec<usize> {
    let labeled = &data.labeled();
    match &data.groups {
        Some(groups) => clusters_in(data, Sets::by_key(labeled.iter().map(|&i| groups[i]))),
        None => copies_among(data, labeled).firsts(),
    }
}

/// Like [`clusters_of`], where the labels come in these `groups`.
pub fn clusters_in(data: &Dataset, groups: Sets) -> Vec<usize> {
    let labeled = &data.labeled();
    // Different groups are often measured at the same settings, and their rows are then equal without being copies.
    if data.examples.field().repeats_by_chance() {
        return groups.firsts();
    }
    let mut joined = groups.clone();
    copies_among(data, labeled).firsts().into_iter().enumerate().for_each(|(label, first)| joined.join([label, first]));
    // A text like "thanks" may occur in most groups, and would join them into one.
    if 2 * joined.members().len() > groups.members().len() { joined.firsts() } else { groups.firsts() }
}
