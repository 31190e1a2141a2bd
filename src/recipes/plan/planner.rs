//! A plan, and the steps that every kind of data builds one from.

use std::cell::OnceCell;

use crate::data::{Dataset, SplitKind, Structure, faces_one_way, mirroring_hurts};
use crate::gpu::{Budget, Precision};
use crate::model::{Pretrained, TargetRange};
use crate::nn::{Augment, Augmentation};
use crate::notices::Notice;
use crate::recipes::features::{ContrastiveFeatures, Featurizer};
use crate::recipes::flags::{Flags, flag};
use crate::recipes::learners::{Beside, Classifier, ClassifierDefaults, Gp, Learner, OnLabels, Spreading};
use crate::recipes::method::ClassifierLoss;
use crate::recipes::problem::FeaturePlan;
use crate::recipes::validate::{Blend, Validation};
use crate::recipes::{Method, Options, Scale};
use crate::settings::{FLIP, FOLDS_5, FROM, PRECISION, PRETRAINED, TIME, UNLABELED};

const USUAL_FOLDS: usize = 5;
/// The prior weight of a candidate that needs no download, beside candidates on pretrained features.
pub(super) const BESIDE_PRETRAINED: f64 = 0.1;

/// All that a run will do, with every option resolved.
pub struct RecipePlan {
    /// The method that `auto` chose, or `Auto` itself for a recipe that has no other name.
    pub method: Method,
    pub featurizer: FeaturePlan,
    /// They run in this order, on the same folds.
    pub learners: Vec<Box<dyn Learner>>,
    pub validation: Validation,
    pub blend: Blend,
    /// For a number. `Auto` means that held-out labels choose.
    pub scale: Scale,
    /// The values that a number can take.
    pub range: TargetRange,
    /// How labels are held out.
    pub split: SplitKind,
    /// Whether a network learns from the images or texts themselves. That is too slow to do again for another split.
    pub trains_encoder: bool,
    /// The GP that looks for mistyped numbers, before any learner sees them.
    pub screening: Option<Gp>,
    /// What the result is set against.
    pub baselines: Vec<Yardstick>,
    /// Notes and warnings for the user.
    pub notices: Vec<Notice>,
}

/// A baseline: one of the plan's learners, by its index, or a learner that is fitted only to be compared with.
pub enum Yardstick {
    InBlend(usize),
    Apart(Box<dyn Learner>),
}

impl RecipePlan {
    pub fn learner_names(&self) -> Vec<&str> {
        self.learners.iter().map(|learner| learner.name()).collect()
    }
}

impl std::fmt::Display for RecipePlan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let featurizer = self.featurizer.as_ref().map_or("no features", |(featurizer, _)| featurizer.name());
        write!(f, "{}: {featurizer} -> {} on {:?}", self.method, self.learner_names().join(" + "), self.validation)
    }
}

/// A plan in the making, and what it is made from.
pub(crate) struct Planner<'a> {
    pub options: &'a Options,
    pub flags: Flags<'a>,
    pub data: &'a Dataset,
    pub labels: usize,
    pub budget: Budget,
    pub structure: &'a Structure,
    /// Whether images are mirrored, once that has been asked.
    mirrors: OnceCell<bool>,
    /// Whether the images face one way, once that has been asked.
    faces_one_way: OnceCell<bool>,
    pub plan: RecipePlan,
    /// Ends the warning about each unused option, to say why it is unused.
    pub why_unused: String,
}

impl<'a> Planner<'a> {
    pub fn new(
        options: &'a Options,
        data: &'a Dataset,
        budget: Budget,
        structure: &'a Structure,
        split: SplitKind,
    ) -> Self {
        let plan = RecipePlan {
            method: options.method,
            featurizer: None,
            learners: Vec::new(),
            validation: Validation::Folds(options.folds.unwrap_or(USUAL_FOLDS)),
            blend: Blend::ByError,
            scale: Scale::Linear,
            range: TargetRange::default(),
            split,
            trains_encoder: false,
            screening: None,
            baselines: Vec::new(),
            notices: Vec::new(),
        };
        Self {
            options,
            flags: Flags::new(options),
            data,
            labels: data.labeled().len(),
            budget,
            structure,
            mirrors: OnceCell::new(),
            faces_one_way: OnceCell::new(),
            plan,
            why_unused: String::new(),
        }
    }

    pub fn say(&mut self, notice: Notice) {
        self.plan.notices.push(notice);
    }

    pub fn featurize(&mut self, featurizer: impl Featurizer + 'static, most_unlabeled: usize) {
        self.plan.featurizer = Some((Box::new(featurizer), most_unlabeled));
    }

    pub fn add(&mut self, learner: impl Learner + 'static) {
        self.plan.learners.push(Box::new(learner));
    }

    /// Adds a classifier that held-out labels weigh against the other candidates, starting from its `prior` weight.
    pub fn add_candidate(&mut self, learner: impl Learner + 'static, prior: f64) {
        self.add_boxed_candidate(Box::new(learner), prior);
    }

    /// Multiplies the prior weights of the candidates so far.
    pub fn scale_priors(&mut self, factor: f64) {
        if let Blend::ByBrierScore(priors) = &mut self.plan.blend {
            priors.iter_mut().for_each(|prior| *prior *= factor);
        }
    }

    pub fn add_boxed_candidate(&mut self, learner: Box<dyn Learner>, prior: f64) {
        match &mut self.plan.blend {
            Blend::ByBrierScore(priors) => priors.push(prior),
            other @ (Blend::ByError | Blend::Stacked | Blend::MeanLogits | Blend::Logistic) => {
                *other = Blend::ByBrierScore([vec![1.0; self.plan.learners.len()], vec![prior]].concat());
            }
        }
        self.plan.learners.push(learner);
    }

    /// Adds the two candidates on the plan's features. With very few labels, spreading them is nearly always the
    /// better.
    pub fn add_linear_candidates(&mut self, spreading: Spreading) {
        self.add_candidate(spreading.on_trunk(), 1.0);
        self.add_candidate(OnLabels::logistic_on_features(), 0.15);
    }

    /// Adds label spreading on the features that `cpc` learns without labels. As that network sees no label, every fold
    /// can weigh this candidate, though it is trained only once.
    pub fn add_contrastive_candidate(&mut self, defaults: ClassifierDefaults, most_unlabeled: usize, prior: f64) {
        let flags = &self.flags;
        let plan = defaults.plan(flags, Method::Cpc.to_string());
        let Some(encoder) = defaults.encoder else { return };
        let featurizer = ContrastiveFeatures {
            network: encoder.start.network,
            context: defaults.context,
            in_all_directions: defaults.in_all_directions,
            batch: flag!(flags.batch).unwrap_or(defaults.batch.labeled + defaults.batch.unlabeled),
            plan,
            key: flags.key.named("contrastive features"),
        };
        let spreading = Spreading::ON_DICTIONARY.apart("spreading on cpc");
        self.add_candidate(Beside::new(featurizer, most_unlabeled, spreading), prior);
        self.plan.trains_encoder = true;
        self.say(Notice::note(
            "plan",
            format!("auto spends the {TIME} on cpc, and also spreads the labels on its features"),
        ));
    }

    /// Adds a network that classifies images or texts. Its logits are averaged with those of the learners before it.
    pub fn add_classifier(&mut self, method: Method, loss: ClassifierLoss, defaults: ClassifierDefaults) {
        let mut classifier = Classifier::new(&self.flags, method.to_string(), loss, defaults);
        if loss != ClassifierLoss::Supervised {
            self.warn_if_all_labeled(method);
        }
        // The papers' networks train on every label from the start.
        let is_as_published = matches!(loss, ClassifierLoss::Cpc | ClassifierLoss::Ccpc) && self.options.as_published;
        if self.plan.learners.is_empty() && self.options.folds.map_or(is_as_published, |folds| folds == 1) {
            let note = format!("{method} trains on every label, so its confidences are not calibrated");
            self.say(Notice::note("uncalibrated", note).with_remedy(format!("{FOLDS_5} holds some out")));
            self.plan.validation = Validation::Folds(1);
            classifier.overconfidence = 1.0;
        }
        self.plan.blend = Blend::MeanLogits;
        self.plan.trains_encoder = true;
        self.add(classifier);
    }

    /// Whether an image and its mirror image are treated as the same. Unless the user has said, held-out labels decide.
    pub fn mirrors(&self) -> bool {
        let flags = &self.flags;
        let is_asked_for = flag!(flags.flip);
        !flag!(flags.no_flip) && (is_asked_for || *self.mirrors.get_or_init(|| !mirroring_hurts(self.data)))
    }

    pub fn faces_one_way(&self) -> bool {
        *self.faces_one_way.get_or_init(|| faces_one_way(self.data))
    }

    /// How training images are varied.
    pub fn augmentation_or(&self, default: impl FnOnce() -> Augment) -> Augmentation {
        let flags = &self.flags;
        let strength = flag!(flags.augment).unwrap_or_else(default);
        // A network would spend itself on mirror images that it will never meet. On Fashion-MNIST that costs a point.
        let is_wasted = || strength == Augment::Jitter && !flag!(flags.flip) && self.faces_one_way();
        Augmentation { strength, flip: self.mirrors() && !is_wasted(), ..flags.no_augmentation() }
    }

    /// Warns if `method` has no unlabeled example to learn from, and returns whether it warned.
    pub fn warn_if_all_labeled(&mut self, method: Method) -> bool {
        let all_labeled = self.labels == self.data.examples.len();
        if all_labeled {
            let problem = format!("every example has a label, so {method} has no others to learn from");
            self.say(Notice::warning("few_unlabeled", problem).with_remedy(format!("add some with {UNLABELED}")));
        }
        all_labeled
    }

    pub fn finish(mut self) -> RecipePlan {
        if self.mirrors.get() == Some(&false) {
            self.say(
                Notice::note("not_mirrored", "images are not mirrored, as that makes held-out labels harder to tell")
                    .with_remedy(format!("{FLIP} overrides this")),
            );
        }
        let what =
            format!("{} for {}{}", self.plan.method, self.data.examples.field().kind_in_words(), self.why_unused);
        for flag in self.flags.unused() {
            let is_of_encoder = flag == PRECISION.to_string() && self.options.precision != Some(Precision::F16);
            self.say(match is_of_encoder {
                true => self.unused_precision(),
                false => Notice::warning("unused_setting", format!("{flag} has no effect on {what}")),
            });
        }
        self.plan
    }

    /// Whether weights are in 8 bits is settled when a pretrained encoder is opened, whatever the method.
    fn unused_precision(&self) -> Notice {
        let keeps_encoder = self.options.pretrained.is_none()
            && self.options.from.as_deref().and_then(Pretrained::of).is_some_and(|it| it.is_transformer());
        let (cause, remedy) = match keeps_encoder {
            true => {
                (format!("the encoder of {FROM} keeps its own"), format!("name that encoder again with {PRETRAINED}"))
            }
            false => ("only a pretrained transformer runs in 8 bits".into(), format!("name one with {PRETRAINED}")),
        };
        Notice::warning("unused_setting", format!("{PRECISION} has no effect, as {cause}")).with_remedy(remedy)
    }
}
