//! Copies among rows that have free text.

use super::compared::Compared;
use super::search::Pair;
use crate::data::dataset::{Input, Mixed, TextField};

impl Compared for Mixed {
    /// Rows are near-copies if their texts are, as where one ticket was filed twice at different times. A short note
    /// recurs in rows that have nothing else in common, so equal texts alone do not count.
    fn near_copies(
        &self,
        input: &Input,
        chosen: &[usize],
        equal: &[Vec<usize>],
        different: &[usize],
    ) -> Option<Vec<Pair>> {
        let texts = self.texts_of(TextField::Joined);
        let is_long = |&position: &usize| texts.text(different[position]).len() >= SHORTEST_TELLING_TEXT;
        let long = Vec::from_iter((0..different.len()).filter(is_long));
        let examples = Vec::from_iter(long.iter().map(|&position| different[position]));
        let mut pairs = texts.near_copies(input, chosen, equal, &examples).unwrap_or_default();
        pairs.iter_mut().for_each(|pair| pair.examples = pair.examples.map(|position| long[position]));
        Some(pairs)
    }
}

/// In bytes.
const SHORTEST_TELLING_TEXT: usize = 100;
