//! Which labels would give each other away, and so must share a fold. Such a set of labels is a *cluster*.

use crate::data::{Dataset, Examples, Sets, copies_among};

/// For each label, the first label of its cluster. A cluster is a group, or a set of replicates or near-copies.
pub fn clusters_of(data: &Dataset) -> Vec<usize> {
    let labeled = &data.labeled();
    let Some(groups) = &data.groups else { return copies_among(data, labeled).firsts() };
    let groups = Sets::by_key(labeled.iter().map(|&i| groups[i]));
    // Different groups are often measured at the same settings, and their rows are then equal without being copies.
    if let Examples::Rows(_) = data.examples {
        return groups.firsts();
    }
    let mut joined = groups.clone();
    copies_among(data, labeled).firsts().into_iter().enumerate().for_each(|(label, first)| joined.join([label, first]));
    // A text like "thanks" may occur in most groups, and would join them into one.
    if 2 * joined.members().len() > groups.members().len() { joined.firsts() } else { groups.firsts() }
}

/// The rule of revision 1, for the runs that began under it: without groups, only examples that are equal in their label
/// too form a cluster, and only where at least ten differ.
pub fn first_revision_clusters(data: &Dataset) -> Vec<usize> {
    let labeled = data.labeled();
    let clusters = Sets::by_key(labeled.iter().map(|&i| match &data.groups {
        Some(groups) => Some(groups[i].into()),
        None => data.examples.labeled_fingerprint(&data.labels, i),
    }));
    let are_normal = data.groups.is_none() && clusters.members().len() < 10;
    if are_normal { Sets::singles(labeled.len()) } else { clusters }.firsts()
}
