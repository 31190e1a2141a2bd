//! What a model stores about its training inputs, for each kind of example.

use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::{KnownColumns, KnownFeatures, KnownRecordings, KnownWords};
use crate::Key;
use crate::data::{Dataset, copies_among};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Familiar {
    Rows(KnownColumns),
    Images(KnownFeatures),
    Recordings(KnownRecordings),
    Texts(KnownWords),
    /// The words are kept only if the model reads texts, and nearly every row had some.
    Mixed(KnownColumns, Option<KnownWords>),
}

/// Up to `most` random examples, no two of them copies. A copy would make its twin look familiar, and so set a
/// threshold that new examples cannot meet.
pub fn different_examples(data: &Dataset, most: usize) -> Vec<usize> {
    let all = Vec::from_iter(0..data.examples.len());
    let sample = Vec::from_iter(all.sample(&mut Key(0).named("familiar").rng(), most).copied());
    let sets = copies_among(data, &sample).members();
    sets.into_iter().map(|set| sample[set[0]]).collect()
}
