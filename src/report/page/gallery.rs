//! The unlabeled examples that the model is surest and least sure of.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::glimpses::{glimpse, short_id};
use super::pictured::Card;
use super::sample::Sample;
use crate::data::Content;
use crate::metrics::ranked;
use crate::model::Model;
use crate::ordering::OrderBy;

const SHOWN: usize = 6;
const IMAGES_SHOWN: usize = 12;

pub(super) fn section(model: &Model, Sample { data, predictions }: &Sample) -> Value {
    let mut seen = HashSet::new();
    let unlabeled = Vec::from_iter(data.unlabeled().into_iter().filter(|&i| seen.insert(data.examples.fingerprint(i))));
    let has_pictures = matches!(data.content(0), Content::Picture(..) | Content::Signal(_));
    let count = if has_pictures { IMAGES_SHOWN } else { SHOWN }.min(unlabeled.len() / 2);
    let described = Vec::from_iter(unlabeled.iter().map(|&i| model.pictured().card(model, predictions, i)));
    let mut order = ranked(&Vec::from_iter(described.iter().map(|it| it.sureness)));
    let least_sure = Vec::from_iter(order.drain(order.len() - count..).rev());
    // The surest of each class take turns, or the easiest class would fill the gallery.
    let mut counts = HashMap::new();
    let mut surest = Vec::new();
    for place in order {
        surest.push((*counts.entry(described[place].group).and_modify(|count| *count += 1).or_insert(0), place));
    }
    surest.order_by_key(|&(turn, _)| turn);
    let card = |place: usize| {
        let i = unlabeled[place];
        let Card { prediction, doubt, .. } = &described[place];
        let glimpse = glimpse(&data.schema.input, &data.examples, i);
        json!({ "id": short_id(&data.origin.id(i)), "prediction": prediction, "doubt": doubt, "glimpse": glimpse })
    };
    let surest = Vec::from_iter(surest.into_iter().take(count).map(|(_, place)| card(place)));
    let least_sure = Vec::from_iter(least_sure.into_iter().map(card));
    json!((count > 0).then(|| json!({ "surest": surest, "least_sure": least_sure, "among": unlabeled.len() })))
}
