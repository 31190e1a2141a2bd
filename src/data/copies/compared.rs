//! From the pairs of copies that each kind of field finds to sets of them.

use super::search::Pair;
use super::sets::Sets;
use crate::data::dataset::{Dataset, Input, each_field};

/// A set of near-copies that holds more than this share of the examples, and more than this many of them, is a kind of
/// example and no set of copies.
const LARGEST_SHARE: f64 = 0.25;

const LARGEST_COUNT: usize = 12;

/// Among fewer different rows or texts than this, equal ones are normal.
pub(super) const FEWEST_DIFFERENT: usize = 10;

/// How a kind of field finds its near-copies.
pub(crate) trait Compared {
    /// The nearly equal pairs among the `different` examples, by their positions in that list. Each stands for a set of
    /// `equal` ones, which are positions among the `chosen`. `None` means that even equal examples are no copies here.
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

/// The sets of equal and nearly equal examples among the `chosen` ones, which it names by their position in that list.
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
