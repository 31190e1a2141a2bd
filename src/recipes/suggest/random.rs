//! Drawing examples at random, as estimates need.

use crate::data::{Dataset, Pick};
use crate::notices::warning;
use crate::ordering::OrderBy;
use crate::settings::{COUNT, UNLABELED};
use crate::{Error, Key, Result};

/// The examples that a label file can name, in a random order that depends only on their ids and the `seed`. Any start
/// of it is a random sample, so later draws and the labeling page all extend the same sample.
pub(crate) fn random_order(data: &Dataset, seed: u64) -> Vec<usize> {
    let unnameable = data.origin.unnameable();
    if !unnameable.is_empty() {
        let finding = format!("passed over {} examples whose id is blank or shared", unnameable.len());
        warning!("unnameable_examples", format!("{finding}: no label file can name them"));
    }
    let key = Key(seed).named("order");
    let mut order = Vec::from_iter((0..data.examples.len()).filter(|i| unnameable.binary_search(i).is_err()));
    order.order_by_key(|&example| key.named(&data.origin.id(example)).0);
    order
}

/// A random sample in which `count` examples lack a label of one of the `targets`.
///
/// It also lists the labeled examples that the draw meets for the first time. Without them it would be a sample of what
/// earlier choices have left over, which are the easy examples.
pub fn draw_at_random(targets: &[&Dataset], count: usize, seed: u64) -> Result<Vec<usize>> {
    let (Some(data), 1..) = (targets.first(), count) else {
        return Err(Error::input(format!("{COUNT} must be 1 or more")));
    };
    let is_open = |example: usize| {
        targets.iter().any(|target| target.label(example).is_none() && !target.origin.has_failed(example))
    };
    let mut drawn = Vec::new();
    let mut open = 0;
    for example in random_order(data, seed) {
        if open < count && (is_open(example) || data.origin.pick(example) != Pick::Drawn) {
            drawn.push(example);
            open += usize::from(is_open(example));
        }
    }
    if open == 0 {
        return Err(Error::input(format!("no unlabeled example is left to draw; add some with {UNLABELED}")));
    } else if open < count {
        warning!("few_examples_left", format!("too few examples are left, so the draw ends after {open}"));
    }
    Ok(drawn)
}
