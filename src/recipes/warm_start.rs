//! `--from`: what a run takes over from an earlier model, and which labels it then may not score.

use crate::data::Dataset;
use crate::model::{Architecture, Frozen, Member, Model};
use crate::nn::{Arrays, EncoderSpec, NetworkSpec};
use crate::recipes::Options;
use crate::recipes::validate::Folds;
use crate::{Error, Key, Result};

const ENCODER: &str = "encoder.";

pub(crate) fn check(data: &Dataset, model: &Model) -> Result<()> {
    let (theirs, ours) = (&model.schema, &data.schema);
    if !theirs.input.is_like(&ours.input) || theirs.task() != ours.task() {
        let problem = format!("the model of --from is for {} on other {}", theirs.task(), theirs.input);
        return Err(Error::input(format!("{problem}; read the data as it was read then, or leave out --from")));
    }
    let (labeled, (learned, missing)) = (data.labeled(), model.learned_among(data));
    let new = labeled.iter().filter(|&&i| !learned[i]).count();
    if missing > 0 {
        let remedy = "give every round's --labels, or the new model loses them";
        log::warn!("{missing} labels of the model of --from are not in this data; {remedy}");
    }
    log::info!("{new} of the {} labels are new to the model of --from, and only those are held out", labeled.len());
    Ok(())
}

/// Up to `count` folds, none of which holds out an example that the earlier model has learned from.
pub(crate) fn folds(data: &Dataset, options: &Options, count: usize) -> Folds {
    let learned = options.from.as_ref().map(|model| model.learned_among(data).0);
    let is_known = |i: usize| learned.as_ref().is_some_and(|learned| learned[i]);
    Folds::new(data, count, Key(options.seed).named("folds"), is_known)
}

fn members(options: &Options) -> impl Iterator<Item = &Member> {
    options.from.iter().flat_map(|model| &model.members)
}

/// The earlier model's first network whose encoder `suits`, and that encoder's weights.
pub(crate) fn encoder(options: &Options, suits: impl Fn(&EncoderSpec) -> bool) -> Option<Frozen> {
    let (network, arrays) = options.from.as_ref()?.networks().find(|(network, _)| suits(&network.encoder))?;
    Some(Frozen { network: network.clone(), arrays: weights_of(arrays, false) })
}

/// The weights of the earlier members with this encoder; their heads' too, where those predict the same.
pub(crate) fn weights(data: &Dataset, options: &Options, wanted: &Architecture) -> Vec<Arrays> {
    let same_classes = options.from.as_ref().is_some_and(|model| model.schema.classes == data.schema.classes);
    let is_alike =
        |own: &NetworkSpec| own.encoder == wanted.network.encoder && own.preprocessing == wanted.network.preprocessing;
    // A trunk's components are fitted anew, so what was learned on the old ones means nothing.
    let with_encoder =
        || members(options).filter(|member| !member.reads_trunk() && is_alike(&member.architecture.network));
    let has_head = |member: &&Member| {
        let own = &member.architecture;
        same_classes && own.head == wanted.head && own.network.pooling == wanted.network.pooling
    };
    let whole: Vec<_> = with_encoder().filter(has_head).map(|member| weights_of(&member.arrays, true)).collect();
    if whole.is_empty() { with_encoder().map(|member| weights_of(&member.arrays, false)).collect() } else { whole }
}

fn weights_of(arrays: &Arrays, with_head: bool) -> Arrays {
    let wanted = arrays.iter().filter(|(name, _)| with_head || name.starts_with(ENCODER));
    wanted.map(|(name, array)| (name.clone(), array.clone())).collect()
}
