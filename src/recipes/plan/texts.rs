//! The plan for texts.

use std::sync::Arc;

use super::device_learners;
use super::learnable::{LARGE_GP, Learnable};
use super::planned::TextInputs;
use super::planner::Planner;
use super::text_learners::{MOST_SELF_TAUGHT, use_pretrained};
use crate::data::{BatchSize, Dataset, Texts, Vocabulary};
use crate::model::{Frozen, Pretrained};
use crate::nn::{Arrays, EncoderSpec, NetworkSpec, Pooling, Preprocessing, SENTENCE_LEN};
use crate::notices::Notice;
use crate::objectives::{ContextSettings, Head};
use crate::recipes::features::{Featurizer, TopicEncoder, Topics};
use crate::recipes::flags::flag;
use crate::recipes::learners::{ClassifierDefaults, LearnerInput, Length, SelfTraining, TrainableEncoder};
use crate::recipes::method::{ClassifierLoss, Family};
use crate::recipes::{EncoderKind, Method};
use crate::settings::{ENCODER, ENCODER_SMALL, METHOD_AUTO, PRETRAINED, PRETRAINED_AUTO};
use crate::{Error, Key, Result};

/// The contrastive methods read this many sentences, and predict those that follow.
const CONTEXT_SENTENCES: usize = 2;

impl Learnable for Texts {
    fn suits(&self, family: Family) -> bool {
        use ClassifierLoss::*;
        !matches!(family, Family::Baseline(_) | Family::Classifier(MeanTeacher | FixMatch | CpcFixMatch | Bsvm))
    }

    fn plan(&self, planner: &mut Planner) -> Result<()> {
        plan(planner, self)
    }

    fn usual_featurizer(&self, _: &Dataset, _: bool, key: Key) -> Result<(Box<dyn Featurizer>, usize)> {
        Ok((Box::new(Topics { outputs: 1, key }), usize::MAX))
    }

    /// The classes of a text's terms are learned on the host.
    fn is_large(&self, data: &Dataset, labels: usize) -> bool {
        labels >= LARGE_GP && data.labels.list().are_ordered()
    }
}

fn plan(planner: &mut Planner, texts: &Texts) -> Result<()> {
    let method = planner.options.method;
    let key = planner.flags.key.named("topics");
    let names_encoder = planner.options.encoder.is_some();
    let inherited = || planner.options.warm_start().pretrained().filter(|_| !names_encoder);
    let trains_its_encoder = matches!(method.family(), Family::Classifier(loss) if loss.is_contrastive());
    match planner.options.pretrained.clone().or_else(|| inherited().filter(|_| !trains_its_encoder)) {
        Some(_) if names_encoder => {
            return Err(Error::input(format!("{PRETRAINED} and {ENCODER} both name an encoder; leave one out")));
        }
        Some(_) if trains_its_encoder || planner.options.objective.is_some() => {
            return Err(Error::input(format!(
                "{method} trains its encoder, and this one is fixed; leave out {PRETRAINED}"
            )));
        }
        Some(pretrained) => return on_pretrained(planner, texts, pretrained),
        None if method == Method::Auto => {
            planner.say(Notice::note(
                "pretrained_hint",
                format!("for English texts, {PRETRAINED_AUTO} (a download of up to 225 MB) usually does far better"),
            ));
        }
        None => {}
    }
    match method.family() {
        Family::Classifier(loss) => add_classifier(planner, texts, method, loss),
        Family::Auto if planner.can_classify() => {
            let count = texts.len().min(planner.labels + MOST_SELF_TAUGHT);
            let note = format!("auto self-trains a linear classifier on the words and word pairs of {count} texts");
            planner.say(Notice::note("plan", note + if names_encoder { ", blended with a cpc network" } else { "" }));
            if names_encoder {
                planner.featurize(Topics { outputs: planner.data.schema.outputs(), key }, MOST_SELF_TAUGHT);
                planner.add(SelfTraining);
                return add_classifier(planner, texts, Method::Cpc, ClassifierLoss::Cpc);
            }
            planner.target().add_for_texts(planner, &TextInputs::of(planner.data, false, None))?;
            add_contrastive_candidate(planner, texts)?;
            if !planner.plan.trains_encoder {
                planner.why_unused = format!(", which trains no network here; {ENCODER_SMALL} adds one");
            }
            planner.options.ranks.require_one(&format!("auto without {ENCODER}"))
        }
        Family::Auto if !planner.data.labels.list().are_ordered() => {
            planner.options.ranks.require_one("auto for tags")?;
            planner.target().add_for_texts(planner, &TextInputs::of(planner.data, false, None))
        }
        family @ (Family::Gp | Family::Auto) => {
            planner.featurize(TopicEncoder { key }, device_learners::MOST_UNLABELED);
            let trains_encoder = family == Family::Auto && names_encoder;
            let input =
                if trains_encoder { LearnerInput::Encoder(encoder(planner, texts)?.0) } else { LearnerInput::Features };
            device_learners::add_learners(planner, LearnerInput::Features, input)
        }
        Family::Baseline(_) => Err(Error::input("only a table has a forest or a linear baseline")),
        Family::Regressor(_) => {
            let input = LearnerInput::Encoder(encoder(planner, texts)?.0);
            device_learners::add_learners(planner, LearnerInput::Features, input)
        }
    }
}

/// Every method reads a pretrained encoder's features as a table, but `auto` for classes and tags.
fn on_pretrained(planner: &mut Planner, texts: &Texts, pretrained: Arc<Pretrained>) -> Result<()> {
    use_pretrained(planner, pretrained);
    if planner.options.method != Method::Auto || planner.data.labels.list().are_ordered() {
        return device_learners::add_learners(planner, LearnerInput::Features, LearnerInput::Features);
    }
    planner.target().add_for_texts(planner, &TextInputs::of(planner.data, true, None))?;
    if planner.can_classify() {
        add_contrastive_candidate(planner, texts)?;
    }
    planner.options.ranks.require_one(&format!("auto with {PRETRAINED}"))
}

/// Spends the setting `time` on `cpc`, if there are sentences to predict.
fn add_contrastive_candidate(planner: &mut Planner, texts: &Texts) -> Result<()> {
    if planner.options.time.is_none() {
        return Ok(());
    }
    let defaults = classifier_defaults(planner, texts)?;
    if has_sentences_to_predict(texts, &defaults) {
        planner.add_contrastive_candidate(defaults, device_learners::MOST_UNLABELED, 1.0);
    }
    Ok(())
}

fn add_classifier(planner: &mut Planner, texts: &Texts, method: Method, loss: ClassifierLoss) -> Result<()> {
    let defaults = classifier_defaults(planner, texts)?;
    if loss.is_contrastive() && !has_sentences_to_predict(texts, &defaults) {
        let problem = format!("no text has more than {CONTEXT_SENTENCES} sentences, so {method} has none to predict");
        planner.say(Notice::warning("unsuited_method", problem).with_remedy(format!("{METHOD_AUTO} suits them")));
    }
    planner.add_classifier(method, loss, defaults);
    Ok(())
}

fn has_sentences_to_predict(texts: &Texts, defaults: &ClassifierDefaults) -> bool {
    let preprocessing = defaults.encoder.as_ref().map(|encoder| &encoder.start.network.preprocessing);
    let Some(Preprocessing::Words(vocabulary)) = preprocessing else { return false };
    texts.iter().any(|text| vocabulary.sentences(text, SENTENCE_LEN).len() > CONTEXT_SENTENCES)
}

fn classifier_defaults(planner: &Planner, texts: &Texts) -> Result<ClassifierDefaults> {
    let (encoder, context) = encoder(planner, texts)?;
    Ok(ClassifierDefaults {
        encoder: Some(encoder),
        context,
        in_all_directions: false,
        contrastive_weight: None,
        length: Length::OF_TEXTS,
        head: Head::Softmax,
        batch: BatchSize { labeled: 16, unlabeled: 48 },
        weight_decay: 1e-3,
        augmentation: planner.flags.no_augmentation(),
    })
}

/// The contrastive paper's sentence encoder in the size that the user chose, and the context network that suits it.
fn encoder(Planner { flags, data, .. }: &Planner, texts: &Texts) -> Result<(TrainableEncoder, ContextSettings)> {
    use EncoderKind::*;
    let (words, embedding, filters, units, lr) = match flag!(flags.encoder).unwrap_or(Small) {
        Small => (10_000, 32, 32, 64, 3e-3),
        Paper => (20_000, 128, 128, 256, 1e-5),
        Dictionary | Quick | Resnet8 | Resnet18 | Resnet34 | Resnet50 => {
            return Err(Error::input(format!("that {ENCODER} reads images; for texts use small or paper")));
        }
    };
    let preprocessing = Preprocessing::Words(Vocabulary::fit(texts.iter(), data.word_rules, words));
    let encoder = EncoderSpec::Sentences { embedding, filters };
    let start =
        Frozen { network: NetworkSpec { preprocessing, encoder, pooling: Pooling::Mean }, arrays: Arrays::new() };
    Ok((
        TrainableEncoder { start, lr },
        ContextSettings { parts: CONTEXT_SENTENCES, skipped: 0, units, reduced_width: None },
    ))
}
