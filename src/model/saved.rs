//! What a trained model holds.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::familiar::{Familiar, KnownSpread, STAND_INS};
use super::frozen::is_pretrained;
use super::{Calibration, Frozen, HeadSpec, Member, Novelty};
use crate::data::{Dataset, Examples, Rows, Schema, Tokens};
use crate::metrics::{Estimate, rounded_for};
use crate::nn::{Arrays, EncoderSpec, NetworkSpec, Preprocessing};
use crate::objectives::HEAD;

/// A trained model. It holds all that prediction needs, and nothing on a device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub(crate) schema: Schema,
    /// A frozen encoder that several members share.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) trunk: Option<Frozen>,
    pub(crate) members: Vec<Member>,
    pub(crate) calibration: Calibration,
    /// Its blends for other kinds of row, where the data had groups or an order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) novelty: Option<Novelty>,
    /// How its training rows vary as a whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) spread: Option<KnownSpread>,
    /// What it knows of its training inputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) familiar: Option<Familiar>,
    /// Whether its pretrained encoder comes from an earlier model that had fine-tuned it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    inherits_tuned_encoder: bool,
    /// A fingerprint of each example that it was trained on, together with its label. Ascending.
    #[serde(skip)]
    pub(crate) trained_on: Vec<u64>,
    /// For each such example, a fingerprint of its content and one of its id and label. Ascending.
    #[serde(skip)]
    pub(crate) labeled: Vec<[u64; 2]>,
}

impl Model {
    /// The model records the labels of `data` as learned, and also the labels of any `earlier` model that it started
    /// from.
    pub(crate) fn new(
        data: &Dataset,
        trunk: Option<Frozen>,
        mut members: Vec<Member>,
        calibration: Calibration,
        earlier: Option<&Model>,
    ) -> Self {
        let trunk = trunk.or_else(|| split_off_trunk(members.first_mut()?));
        let (mut trained_on, mut labeled) =
            earlier.map(|it| (it.trained_on.clone(), it.labeled.clone())).unwrap_or_default();
        for example in data.labeled() {
            trained_on.extend(data.examples.labeled_fingerprint(&data.labels, example));
            labeled.push(data.identity(example));
        }
        trained_on.sort_unstable();
        trained_on.dedup();
        labeled.sort_unstable();
        labeled.dedup();
        Self {
            schema: data.schema.clone(),
            trunk,
            members,
            calibration,
            novelty: None,
            spread: None,
            familiar: None,
            inherits_tuned_encoder: earlier.is_some_and(Self::has_tuned_encoder),
            trained_on,
            labeled,
        }
    }

    /// Whether it has a pretrained encoder whose weights were fitted to labels.
    pub(crate) fn has_tuned_encoder(&self) -> bool {
        self.inherits_tuned_encoder || self.networks().any(|(network, _)| network.encoder.is_fine_tuned())
    }

    pub(crate) fn has_int8_encoder(&self) -> bool {
        self.networks().any(|(network, _)| network.encoder.is_int8())
    }

    /// Whether it can tell an unfamiliar input. It cannot if it holds no record of its training inputs, as after
    /// training on under six images.
    pub fn gives_cautions(&self) -> bool {
        self.familiar.is_some()
    }

    /// How its pretrained encoder of texts reads them, if it has one. Such a model is slow.
    pub(crate) fn tokens(&self) -> Option<&Tokens> {
        let Preprocessing::Tokens(tokens) = &self.trunk.as_ref()?.network.preprocessing else { return None };
        Some(tokens)
    }

    /// Whether it reads texts with a pretrained encoder.
    #[doc(hidden)]
    pub fn is_slow_on_texts(&self) -> bool {
        self.tokens().is_some()
    }

    /// Its own members, and then those of its other blends.
    pub(crate) fn all_members(&self) -> impl Iterator<Item = &Member> {
        let others = self.novelty.iter().flat_map(|novelty| &novelty.blends);
        self.members.iter().chain(others.flat_map(|blend| &blend.members))
    }

    /// What to tell someone who may hand the model on, if it holds training rows.
    pub(crate) fn held_rows(&self) -> Option<&'static str> {
        let has_gp = self.all_members().any(|member| matches!(member.architecture.head, HeadSpec::Gp(_)));
        has_gp.then_some(
            "the model holds labeled training rows, as the points of a Gaussian process; share it only as you would the data",
        )
    }

    /// Rows of typical cells, drawn from each column's quantiles in training. `None` unless it is a model of a table.
    pub(crate) fn typical_rows(&self) -> Option<Rows> {
        let Some(Familiar::Rows(known) | Familiar::Mixed(known, _)) = &self.familiar else { return None };
        let values = (0..STAND_INS).flat_map(|k| known.0.iter().map(move |column| column.stand_ins[k])).collect();
        Some(Rows { columns: known.0.len(), values })
    }

    /// Whether it is built on a pretrained encoder, frozen or fine-tuned.
    pub(crate) fn has_pretrained_encoder(&self) -> bool {
        self.networks().any(|(network, _)| is_pretrained(network.encoder.base()))
    }

    pub(super) fn all_members_mut(&mut self) -> impl Iterator<Item = &mut Member> {
        let others = self.novelty.iter_mut().flat_map(|novelty| &mut novelty.blends);
        self.members.iter_mut().chain(others.flat_map(|blend| &mut blend.members))
    }

    /// The trunk's network and weights, then each member's.
    pub(crate) fn networks(&self) -> impl Iterator<Item = (&NetworkSpec, &Arrays)> {
        let members = self.members.iter().map(|member| (&member.architecture.network, &member.arrays));
        self.trunk.iter().map(|trunk| (&trunk.network, &trunk.arrays)).chain(members)
    }

    /// Whether it was trained on a label of an example with this fingerprint.
    pub(crate) fn has_learned(&self, fingerprint: u64) -> bool {
        self.labeled.binary_search_by_key(&fingerprint, |[content, _]| *content).is_ok()
    }

    /// The class that the example with this fingerprint had in training, if it had exactly one.
    pub(crate) fn learned_class(&self, fingerprint: u64) -> Option<usize> {
        let had =
            |&class: &usize| self.trained_on.binary_search(&Examples::with_label(fingerprint, class as u64)).is_ok();
        let mut found = (0..self.schema.class_names().len()).filter(had);
        found.next().filter(|_| found.next().is_none())
    }

    /// For each example of the data, whether the model was trained on its label; and how many of the model's labels the
    /// data lacks. An example that has been edited since, or saved with fewer digits, is recognised by its id and
    /// label.
    pub(crate) fn learned_among(&self, data: &Dataset) -> (Vec<bool>, usize) {
        let labeled = Vec::from_iter(data.labeled().into_iter().map(|i| (i, data.identity(i))));
        let (contents, names): (HashSet<_>, HashSet<_>) =
            labeled.iter().map(|&(_, [content, name])| (content, name)).unzip();
        let changed: HashSet<_> =
            self.labeled.iter().filter(|[it, _]| !contents.contains(it)).map(|[_, name]| *name).collect();
        let mut learned = vec![false; data.examples.len()];
        for (i, [content, name]) in labeled {
            learned[i] = self.has_learned(content) || changed.contains(&name);
        }
        (learned, changed.difference(&names).count())
    }

    /// The columns or the image size, the target, and the class names.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The standard deviation of the numbers that it has learned, and 0 for classes.
    pub(crate) fn label_spread(&self) -> f64 {
        self.calibration.units().map_or(0.0, |[_, std]| std)
    }

    /// A value of its target as text, with the digits that tell its labels apart.
    pub(crate) fn show(&self, value: f64) -> String {
        rounded_for(value, self.label_spread())
    }

    /// The ends of an interval that holds the truth with probability `level`; `None` for a classifier.
    pub fn interval(&self, estimate: Estimate, level: f64) -> Option<[f64; 2]> {
        let other = estimate.split.and_then(|split| self.novelty.as_ref()?.blend_for(split));
        other.map_or(&self.calibration, |blend| &blend.calibration).interval(estimate, level)
    }
}

/// Takes a frozen pretrained encoder out of a member, which then reads the trunk. Only a trunk's features are cached.
fn split_off_trunk(member: &mut Member) -> Option<Frozen> {
    let network = &mut member.architecture.network;
    let &EncoderSpec::Projected { width, .. } = &network.encoder else { return None };
    Frozen::pretrained_base(network)?;
    let (head, arrays) = std::mem::take(&mut member.arrays).into_iter().partition(|(name, _)| name.starts_with(HEAD));
    member.arrays = head;
    // `Preprocessing::Features` multiplies its inputs by the root of their width, which the head must undo.
    let weights = member.arrays.get_mut(&format!("{HEAD}.weight")).into_iter().flat_map(|array| &mut array.values);
    weights.for_each(|weight| *weight /= (width as f32).sqrt());
    let reads_trunk =
        NetworkSpec { pooling: network.pooling, ..NetworkSpec::mlp(Preprocessing::Features { width }, &[]) };
    Some(Frozen { network: std::mem::replace(network, reads_trunk), arrays })
}
