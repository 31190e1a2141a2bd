//! The plan for images.

use std::sync::Arc;

use super::device_learners::{self, MOST_UNLABELED};
use super::image_networks::{Start, classifier_defaults};
use super::learnable::Learnable;
use super::planner::{BESIDE_PRETRAINED, Planner};
use crate::data::{Dataset, ImageSize, Images};
use crate::model::{Pretrained, USUAL_PRETRAINED};
use crate::nn::{EncoderSpec, Pooling};
use crate::notices::Notice;
use crate::recipes::features::{COMPONENT_EXAMPLES, Dictionary, Featurizer, PretrainedFeatures, UntrainedNetwork};
use crate::recipes::flags::flag;
use crate::recipes::learners::{Beside, LearnerInput, Length, Spreading};
use crate::recipes::method::{ClassifierLoss, Family};
use crate::recipes::{EncoderKind, Method};
use crate::settings::{
    ENCODER, ENCODER_DICTIONARY, ENCODER_QUICK, FINE_TUNE, FROM, METHOD_DKL, PRETRAINED, PRETRAINED_AUTO,
};
use crate::{Error, Key, Result};

/// From this many labels on, a network adds to what the dictionary can do.
const MANY_LABELS: usize = 2000;
/// A dictionary can beat a pretrained encoder only on tiny pictures, so beside such an encoder it sees them at this
/// size.
const TINY_SIDE: usize = 32;

/// What `encoder`, `pretrained`, `fine_tune` and `from` together ask for.
enum EncoderChoice {
    /// Nothing, so the method chooses.
    Unnamed,
    Dictionary,
    Network(Start<'static>),
    Frozen(Arc<Pretrained>),
    FineTuned(Arc<Pretrained>),
}

impl EncoderChoice {
    fn asked_for(Planner { flags, options, .. }: &Planner) -> Result<Self> {
        let kind = flag!(flags.encoder);
        let inherited = || options.from.as_deref().filter(|_| kind.is_none()).and_then(Pretrained::of).map(Arc::new);
        let problem = match (options.pretrained.clone().or_else(inherited), kind, flag!(flags.fine_tune)) {
            (None, None, false) => return Ok(Self::Unnamed),
            (None, Some(kind), false) => return Ok(Start::of(kind).map_or(Self::Dictionary, Self::Network)),
            (Some(pretrained), None, false) => return Ok(Self::Frozen(pretrained)),
            (Some(pretrained), None, true) if pretrained.is_transformer() => {
                format!("a pretrained transformer stays frozen; leave out {FINE_TUNE}, or use {USUAL_PRETRAINED}")
            }
            (Some(pretrained), None, true) => return Ok(Self::FineTuned(pretrained)),
            (Some(_), Some(_), _) => format!("{PRETRAINED} and {ENCODER} both name an encoder; leave one out"),
            (None, _, true) => {
                format!("{FINE_TUNE} needs weights to start at; add {}", PRETRAINED.with(USUAL_PRETRAINED))
            }
        };
        Err(Error::Input(problem))
    }

    fn pretrained(&self) -> Option<&Arc<Pretrained>> {
        match self {
            Self::Frozen(pretrained) | Self::FineTuned(pretrained) => Some(pretrained),
            Self::Unnamed | Self::Dictionary | Self::Network(_) => None,
        }
    }

    /// The network to train, if any. Where the user has named none, that is the `default`.
    fn network(&self, default: Option<Start<'static>>) -> Option<Start<'_>> {
        match self {
            Self::Unnamed => default,
            Self::Network(start) => Some(*start),
            Self::FineTuned(pretrained) => Some(Start::Pretrained(pretrained)),
            Self::Dictionary | Self::Frozen(_) => None,
        }
    }

    fn length(&self) -> Length {
        if self.pretrained().is_some() { Length::OF_PRETRAINED } else { Length::OF_IMAGES }
    }
}

/// Learning a dictionary of patches from fewer pixels takes the CPU a few seconds.
const MANY_PIXELS: usize = 4_000_000;

impl Learnable for Images {
    fn suits(&self, family: Family) -> bool {
        !matches!(family, Family::Baseline(_))
    }

    fn plan(&self, planner: &mut Planner) -> Result<()> {
        plan(planner, self.size)
    }

    fn usual_featurizer(&self, _: &Dataset, mirrors: bool, key: Key) -> Result<(Box<dyn Featurizer>, usize)> {
        Ok((Box::new(Dictionary::new(None, mirrors, key)), usize::MAX))
    }

    fn fixed_encoder(&self) -> Option<EncoderKind> {
        Some(EncoderKind::Dictionary)
    }

    fn is_large(&self, _: &Dataset, _: usize) -> bool {
        self.pixels.len() >= MANY_PIXELS
    }
}

fn plan(planner: &mut Planner, size: ImageSize) -> Result<()> {
    let options = planner.options;
    let encoder = &EncoderChoice::asked_for(planner)?;
    if encoder.pretrained().is_none() && options.method == Method::Auto && (size.channels == 3 || size.height > 32) {
        let hint = format!("for photos, {PRETRAINED_AUTO} (a download of 88 MB) usually does far better");
        planner.say(Notice::note("pretrained_hint", hint));
    }
    let was_fine_tuned = options.warm_start().encoder(EncoderSpec::is_fine_tuned).is_some();
    if options.pretrained.is_some() && options.fine_tune && was_fine_tuned {
        planner.say(Notice::warning(
            "tuned_encoder_kept",
            format!("where it fits, the fine-tuned encoder of {FROM} goes on in place of {PRETRAINED}"),
        ));
    }
    // If the images are not varied, a frozen encoder's features never change, and can be learned as a table.
    let has_fixed_features =
        matches!(encoder, EncoderChoice::Frozen(_)) && options.augment.is_none() && options.objective.is_none();
    match options.method.family() {
        Family::Auto if planner.can_classify() => auto_for_classes(planner, size, encoder),
        Family::Auto => as_table(planner, size, encoder, encoder.network(None)),
        Family::Baseline(_) => Err(Error::input("only a table has a forest or a linear baseline")),
        Family::Gp => gp(planner, size, encoder),
        Family::Regressor(_) => as_table(planner, size, encoder, encoder.network(Some(Start::Small))),
        Family::Classifier(ClassifierLoss::Supervised) if has_fixed_features => as_table(planner, size, encoder, None),
        Family::Classifier(loss) => classifier(planner, size, encoder, loss),
    }
}

/// Features from the pretrained encoder, or else from a dictionary. Gives the most unlabeled images that it will read.
fn use_frozen_features(planner: &mut Planner, encoder: &EncoderChoice, most_unlabeled: usize) -> usize {
    let Some(pretrained) = encoder.pretrained().cloned() else {
        planner.featurize(dictionary(planner), most_unlabeled);
        return most_unlabeled;
    };
    let featurizer = PretrainedFeatures { pretrained, key: planner.flags.key };
    let affordable = featurizer.affordable(&planner.data.examples, planner.budget).min(most_unlabeled);
    planner.featurize(featurizer, affordable);
    affordable
}

fn dictionary(planner @ Planner { flags, options, .. }: &Planner) -> Dictionary {
    let inherited = options.warm_start().encoder(|it| matches!(it.base(), EncoderSpec::Dictionary(_)));
    Dictionary::new(inherited, planner.mirrors(), flags.key)
}

/// The encoder of a classifier for which the user has named none. The paper's recipe does not suit the quick encoder.
/// Nor does `bsvm`, whose features are a Gaussian code, and so must not come from a ReLU. An earlier model's small encoder
/// is worth more than a fresh start.
fn usual_classifier(Planner { options, .. }: &Planner) -> Start<'static> {
    let is_as_published = options.as_published && matches!(options.method, Method::Cpc | Method::Ccpc);
    let inherits_small = options.warm_start().encoder(|it| matches!(it, EncoderSpec::Conv { .. })).is_some();
    if is_as_published || options.method == Method::Bsvm || inherits_small { Start::Small } else { Start::Quick }
}

fn auto_for_classes(planner: &mut Planner, size: ImageSize, encoder: &EncoderChoice) -> Result<()> {
    let (spreading, first, adds_network) = match encoder.pretrained() {
        Some(it) if it.is_transformer() => {
            (Spreading::ON_EMBEDDINGS, "freezes the pretrained encoder".into(), format!("a ResNet with {FINE_TUNE}"))
        }
        Some(_) => (Spreading::ON_RESNET, "freezes the pretrained encoder".into(), FINE_TUNE.to_string()),
        None => (Spreading::ON_DICTIONARY, format!("fits {ENCODER_DICTIONARY}"), ENCODER_QUICK.to_string()),
    };
    let most_unlabeled = use_frozen_features(planner, encoder, MOST_UNLABELED);
    let network = encoder.network((planner.labels >= MANY_LABELS).then(|| usual_classifier(planner)));
    if network.is_some() {
        planner.add(spreading);
    } else {
        planner.add_linear_candidates(spreading);
        if encoder.pretrained().is_some() {
            let dictionary = Dictionary { longest_side: TINY_SIDE, ..dictionary(planner) };
            let spreading = Spreading::ON_DICTIONARY.named("spreading on a dictionary");
            planner.add_candidate(Beside::new(dictionary, MOST_UNLABELED, spreading), BESIDE_PRETRAINED);
        }
        if planner.options.time.is_some() && size.height.min(size.width) > 2 {
            let mut defaults =
                classifier_defaults(planner, size, Some(Start::Quick), ClassifierLoss::Cpc, Length::OF_IMAGES)?;
            // Without labels to shape them, the patches' features say more side by side than in their mean.
            defaults.encoder.iter_mut().for_each(|encoder| encoder.start.network.pooling = Pooling::Grid);
            planner.add_contrastive_candidate(
                defaults,
                MOST_UNLABELED,
                if encoder.pretrained().is_some() { BESIDE_PRETRAINED } else { 1.0 },
            );
        }
    }
    let images = planner.data.examples.len().min(planner.labels + most_unlabeled);
    let last = if network.is_some() { ", then blends in a fixmatch network" } else { "" };
    let note = format!("auto {first}, and spreads the labels over the neighbours of {images} images{last}");
    planner.say(Notice::note("plan", note));
    if network.is_none() {
        if !planner.plan.trains_encoder {
            planner.why_unused = format!(", which trains no network here; {adds_network} adds one");
        }
        return planner.options.ranks.require_one(&format!("auto without {ENCODER} or {FINE_TUNE}"));
    }
    let defaults = classifier_defaults(planner, size, network, ClassifierLoss::FixMatch, encoder.length())?;
    planner.add_classifier(Method::Fixmatch, ClassifierLoss::FixMatch, defaults);
    Ok(())
}

fn classifier(planner: &mut Planner, size: ImageSize, encoder: &EncoderChoice, loss: ClassifierLoss) -> Result<()> {
    let method = planner.options.method;
    let network = encoder.network(Some(usual_classifier(planner)));
    if network.is_none() {
        if loss.is_contrastive() || loss == ClassifierLoss::Bsvm {
            let remedy = match encoder.pretrained() {
                Some(pretrained) if pretrained.is_transformer() => format!("leave out {PRETRAINED}"),
                Some(_) => format!("add {FINE_TUNE}"),
                None => format!("name another {ENCODER}"),
            };
            return Err(Error::input(format!("{method} trains its encoder, and this one is fixed; {remedy}")));
        }
        use_frozen_features(planner, encoder, COMPONENT_EXAMPLES);
        planner.why_unused = " with a frozen encoder".into();
    }
    let defaults = classifier_defaults(planner, size, network, loss, encoder.length())?;
    planner.add_classifier(method, loss, defaults);
    Ok(())
}

fn gp(planner: &mut Planner, size: ImageSize, encoder: &EncoderChoice) -> Result<()> {
    if encoder.network(None).is_some() {
        planner.say(
            Notice::warning("untrained_encoder", "gp leaves the encoder as it starts")
                .with_remedy(format!("{METHOD_DKL} trains it under a Gaussian process")),
        );
    }
    let EncoderChoice::Network(start) = encoder else { return as_table(planner, size, encoder, None) };
    let network = start.encoder(planner, size, 1)?.start.network;
    planner.featurize(UntrainedNetwork { network, key: planner.flags.key }, MOST_UNLABELED);
    device_learners::add_learners(planner, LearnerInput::Features, LearnerInput::Features)
}

/// The learners of tables. GPs read frozen features. So do networks, unless there is a `network` to train on the
/// images.
fn as_table(planner: &mut Planner, size: ImageSize, encoder: &EncoderChoice, network: Option<Start>) -> Result<()> {
    if network.is_none() || planner.options.method == Method::Auto {
        use_frozen_features(planner, encoder, MOST_UNLABELED);
    }
    let flags = &planner.flags;
    let network_input = match network {
        Some(start) => LearnerInput::Encoder(start.encoder(planner, size, flag!(flags.grid).unwrap_or(1))?),
        None => {
            planner.why_unused = " with a frozen encoder".into();
            LearnerInput::Features
        }
    };
    device_learners::add_learners(planner, LearnerInput::Features, network_input)
}
