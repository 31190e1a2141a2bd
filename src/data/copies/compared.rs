//! Joins the pairs of copies that each kind of field finds into sets.

use super::search::Pair;
use super::sets::Sets;
use crate::data::dataset::{Dataset, Input, each_field};

/// A set of near-copies is ignored if it has over `LARGEST_SHARE` of the examples and over `LARGEST_COUNT` members.
/// Such a set is a common kind of example.
const LARGEST_SHARE: f64 = 0.25;

const LARGEST_COUNT: usize = 12;

/// With fewer distinct rows or texts than this, equal examples are expected, and do not count as copies.
pub(super) const FEWEST_DIFFERENT: usize = 10;

/// How a kind of field finds its near-copies.
pub(crate) trait Compared {
    /// The nearly equal pairs among the `different` examples, by their positions in that list. `different[i]` stands
    /// for the set `equal[i]`, whose members are positions in `chosen`. `None` means that even equal examples do not
    /// count as copies in this data.
    fn near_copies(
        &self,
        _: &Input,
        _chosen: &[usize],
        _equal: &[Vec<usize>],
        _different: &[usize],
    ) -> Option<Vec<Pair>> {
        Some(Vec::new())
    }
}

/// The sets of equal and nearly equal examples among the `chosen` examples. The sets hold positions in `chosen`.
pub fn copies_among(data: &Dataset, chosen: &[usize]) -> Sets {
    let mut sets = Sets::by_key(chosen.iter().map(|&i| data.examples.fingerprint(i)));
    let equal = sets.members();
    let different = Vec::from_iter(equal.iter().map(|set| chosen[set[0]]));
    let compared: &dyn Compared = each_field!(&data.examples, field => field);
    let Some(pairs) = compared.near_copies(&data.schema.input, chosen, &equal, &different) else {
        return Sets::singles(chosen.len());
    };
    let mut near = Sets::singles(different.len());
    pairs.iter().for_each(|pair| near.join(pair.examples));
    let most = LARGEST_COUNT.max((LARGEST_SHARE * different.len() as f64) as usize);
    for set in near.members().iter().filter(|set| set.len() <= most) {
        set.iter().for_each(|&member| sets.join([equal[set[0]][0], equal[member][0]]));
    }
    sets
}
