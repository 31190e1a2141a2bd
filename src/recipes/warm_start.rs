//! What a run takes over from an earlier model, which the setting `from` names.

use std::sync::Arc;

use crate::data::{Dataset, Scaling};
use crate::model::{Architecture, Frozen, Member, Model, Pretrained};
use crate::nn::{Arrays, EncoderSpec, Preprocessing};
use crate::notices::warning;
use crate::settings::{FROM, LABELS};
use crate::{Error, Result};

/// The earlier model, if there is one.
#[derive(Clone, Copy)]
pub(super) struct WarmStart<'a>(pub Option<&'a Model>);

impl<'a> WarmStart<'a> {
    /// The earlier model, if what it has learned may be taken over. Its labels then cannot be held out. A model of tags, or of
    /// texts beside columns, needs all labels held out to weigh its unequal learners, so it starts afresh.
    pub fn learned_model(self) -> Option<&'a Model> {
        self.0.filter(|model| model.tag_threshold().is_none() && model.schema.input.text_columns().is_empty())
    }

    /// Refuses data of another kind than the earlier model's. Says for each example whether that model has learned its
    /// label.
    pub fn learned_examples(self, data: &Dataset) -> Result<Vec<bool>> {
        let Some(model) = self.0 else { return Ok(vec![false; data.examples.len()]) };
        if !model.schema.input.is_like(&data.schema.input) || model.schema.task() != data.schema.task() {
            let problem = format!("the model of {FROM} is for {} on other {}", model.schema.task(), model.schema.input);
            return Err(Error::input(format!("{problem}; read the data as it was read then, or leave out {FROM}")));
        }
        let (learned, missing) = model.learned_among(data);
        if missing > 0 {
            let finding = format!("{missing} labels of the model of {FROM} are not in this data");
            let remedy = format!("give every round's {LABELS}, or the new model loses them");
            warning!("earlier_labels_missing", finding, remedy);
        }
        Ok(learned)
    }

    /// The first network whose encoder `suits`, with that encoder's weights.
    pub fn encoder(self, suits: impl Fn(&EncoderSpec) -> bool) -> Option<Frozen> {
        let (network, arrays) = self.learned_model()?.networks().find(|(network, _)| suits(&network.encoder))?;
        Some(Frozen { network: network.clone(), arrays: encoder_weights(arrays) })
    }

    /// The pretrained encoder that the earlier model is built on.
    pub fn pretrained(self) -> Option<Arc<Pretrained>> {
        self.0.and_then(Pretrained::of).map(Arc::new)
    }

    /// How the earlier model scaled a table's columns: straight, or with long tails compressed.
    pub fn scaling(self, is_straight: bool) -> Option<Scaling> {
        self.0?.networks().find_map(|(network, _)| match &network.preprocessing {
            Preprocessing::Table(scaling) if scaling.is_straight() == is_straight => Some(scaling.clone()),
            _ => None,
        })
    }

    /// The weights of the members that have the `wanted` encoder. If some also have the wanted head, and predict the
    /// same classes, only those are taken, with their heads.
    pub fn weights(self, data: &Dataset, wanted: &Architecture) -> Vec<Arrays> {
        let Some(model) = self.learned_model() else { return Vec::new() };
        let has_encoder = |member: &&Member| {
            let own = &member.architecture.network;
            // The trunk's principal components are fitted anew, so what was learned on the old components means
            // nothing.
            !member.reads_trunk()
                && own.encoder == wanted.network.encoder
                && own.preprocessing == wanted.network.preprocessing
        };
        let has_head = |member: &&Member| {
            let own = &member.architecture;
            model.schema.classes == data.schema.classes
                && own.head == wanted.head
                && own.network.pooling == wanted.network.pooling
        };
        let alike = model.members.iter().filter(has_encoder);
        let whole = Vec::from_iter(alike.clone().filter(has_head).map(Member::parameters));
        if whole.is_empty() { alike.map(|member| encoder_weights(&member.arrays)).collect() } else { whole }
    }
}

pub(super) fn encoder_weights(arrays: &Arrays) -> Arrays {
    let own = arrays.iter().filter(|(name, _)| name.starts_with("encoder."));
    own.map(|(name, array)| (name.clone(), array.clone())).collect()
}
