//! Stable sorts that share one compiled copy.
//!
//! The standard library compiles its whole sort again for each closure that it is given, and scant has dozens. These
//! sort indices through one shared function instead. That is slower, so inner loops use the standard sorts.

use std::cmp::Ordering;

pub(crate) trait OrderBy<T> {
    /// Gives the order that [`slice::sort_by`] gives.
    fn order_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    /// Gives the order that [`slice::sort_by_key`] gives, and computes each key once.
    fn order_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K);
}

impl<T> OrderBy<T> for [T] {
    fn order_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        let order = sorted_indices(self.len(), &mut |a, b| compare(&self[a], &self[b]));
        permute(order, &mut |a, b| self.swap(a, b));
    }

    fn order_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        let keys = Vec::from_iter(self.iter().map(key));
        let order = sorted_indices(keys.len(), &mut |a, b| keys[a].cmp(&keys[b]));
        permute(order, &mut |a, b| self.swap(a, b));
    }
}

fn sorted_indices(len: usize, compare: &mut dyn FnMut(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indices = Vec::from_iter(0..len);
    indices.sort_by(|&a, &b| compare(a, b));
    indices
}

/// Moves the item at `sources[i]` to `i`, for every `i`, by following each cycle of the permutation.
fn permute(mut sources: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        let mut place = start;
        loop {
            // A place that has its item becomes its own source, so no later cycle moves it.
            let source = std::mem::replace(&mut sources[place], place);
            if source == start {
                break;
            }
            swap(place, source);
            place = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn ties_stay_in_the_order_that_the_standard_sort_leaves(items in proptest::collection::vec((0..6u8, 0..1000u16), 0..80)) {
            let [mut expected, mut by_key, mut by_comparison] = [(); 3].map(|()| items.clone());
            expected.sort_by_key(|item| item.0);
            by_key.order_by_key(|item| item.0);
            by_comparison.order_by(|a, b| a.0.cmp(&b.0));
            proptest::prop_assert_eq!(&by_key, &expected);
            proptest::prop_assert_eq!(&by_comparison, &expected);
        }
    }
}
