//! The plan for series and sounds.

use std::sync::Arc;

use super::device_learners::{MOST_UNLABELED, add_learners};
use super::learnable::{LARGE_GP, Learnable};
use super::planner::Planner;
use crate::data::{BatchSize, Dataset, Recordings};
use crate::model::{Frozen, Pretrained};
use crate::nn::{Arrays, Augment, Augmentation, EncoderSpec, Framing, NetworkSpec, Pooling, Preprocessing, WindowSpec};
use crate::notices::Notice;
use crate::objectives::{ContextSettings, Head};
use crate::recipes::Method;
use crate::recipes::features::{Featurizer, PretrainedFeatures, RecordingFeatures, View};
use crate::recipes::flags::flag;
use crate::recipes::learners::{
    Beside, ClassifierDefaults, LearnerInput, Length, Linear, Spreading, TrainableEncoder, TreeMethod, Trees,
};
use crate::recipes::method::{ClassifierLoss, Family};
use crate::settings::{PRETRAINED, PRETRAINED_AUTO};
use crate::{Error, Key, Result};

/// Below this many steps in all, the CPU does the convolutions in a few seconds, so no GPU is needed.
const MANY_STEPS: usize = 5_000_000;
/// A network reads a window in this many parts. Contrastive learning predicts the others from the first or the last few.
const PARTS: usize = 8;
const CONTEXT_PARTS: usize = 3;

impl Learnable for Recordings {
    fn suits(&self, family: Family) -> bool {
        use ClassifierLoss::*;
        !matches!(family, Family::Baseline(_) | Family::Classifier(MeanTeacher | FixMatch | CpcFixMatch | Bsvm))
    }

    fn plan(&self, planner: &mut Planner) -> Result<()> {
        plan(planner, self)
    }

    fn usual_featurizer(&self, _: &Dataset, _: bool, key: Key) -> Result<(Box<dyn Featurizer>, usize)> {
        Ok((Box::new(RecordingFeatures::reduced(View::Convolutions, key)), usize::MAX))
    }

    fn is_large(&self, data: &Dataset, labels: usize) -> bool {
        let step_len = self.sample_rate.map_or(1, |rate| rate as usize / 100);
        let steps = self.each.iter().map(|recording| recording.loudness.audible.len() / step_len).sum::<usize>();
        steps >= MANY_STEPS || (labels >= LARGE_GP && data.labels.list().are_ordered())
    }
}

fn plan(planner: &mut Planner, recordings: &Recordings) -> Result<()> {
    let Planner { options, .. } = *planner;
    let method = options.method;
    let is_contrastive = matches!(method.family(), Family::Classifier(loss) if loss.is_contrastive());
    let inherited = || options.from.as_deref().filter(|_| !is_contrastive).and_then(Pretrained::of).map(Arc::new);
    let pretrained = options.pretrained.clone().or_else(inherited);
    let is_pretrained = pretrained.is_some();
    if is_pretrained && (is_contrastive || options.objective.is_some()) {
        return Err(Error::input(format!(
            "{method} trains its encoder, and this one is fixed; leave out {PRETRAINED}"
        )));
    }
    match method.family() {
        Family::Classifier(loss) if !is_pretrained => {
            planner.add_classifier(method, loss, classifier_defaults(planner, recordings));
            return Ok(());
        }
        Family::Regressor(_) if !is_pretrained => {
            let input = LearnerInput::Encoder(encoder(planner, recordings));
            return add_learners(planner, LearnerInput::Features, input);
        }
        _ => {}
    }

    let key = planner.flags.key;
    match pretrained.map(|pretrained| PretrainedFeatures { pretrained, key }) {
        Some(featurizer) => {
            let affordable = featurizer.affordable(&planner.data.examples, planner.budget).min(MOST_UNLABELED);
            planner.featurize(featurizer, affordable);
        }
        None => planner.featurize(RecordingFeatures::reduced(View::Convolutions, key), MOST_UNLABELED),
    }
    planner.why_unused = " with a frozen encoder".into();
    if method != Method::Auto {
        return add_learners(planner, LearnerInput::Features, LearnerInput::Features);
    }
    let first = if is_pretrained { "the pretrained encoder's features, " } else { "" };
    let of_what = if recordings.sample_rate.is_some() { "the spectrograms" } else { "the series" };
    let note = format!("auto weighs {first}random convolutions, quantiles and the plain values of {of_what}");
    planner.say(Notice::note("plan", note));
    if recordings.sample_rate.is_some() && !is_pretrained {
        let hint = format!("for speech, {PRETRAINED_AUTO} (a download of 151 MB) usually does better");
        planner.say(Notice::note("pretrained_hint", hint));
    }
    if planner.can_classify() {
        auto_for_classes(planner, recordings, is_pretrained)
    } else {
        auto_for_numbers(planner, is_pretrained)
    }
}

fn auto_for_classes(planner: &mut Planner, recordings: &Recordings, is_pretrained: bool) -> Result<()> {
    planner.add_linear_candidates(Spreading::ON_EMBEDDINGS);
    let views = [
        (View::Convolutions, "spreading on convolutions"),
        (View::Quantiles, "spreading on quantiles"),
        (View::Plain, "spreading on plain values"),
    ];
    for (view, name) in views.into_iter().skip(usize::from(!is_pretrained)) {
        let featurizer = RecordingFeatures::reduced(view, planner.flags.key);
        planner.add_candidate(Beside::new(featurizer, MOST_UNLABELED, Spreading::ON_EMBEDDINGS.apart(name)), 1.0);
    }
    planner.add_candidate(trees_on_quantiles(planner.flags.key, "trees on quantiles".into()), 1.0);
    if planner.options.time.is_some() {
        planner.add_contrastive_candidate(classifier_defaults(planner, recordings), MOST_UNLABELED, 1.0);
    }
    planner.options.ranks.require_one("auto on recordings")
}

fn auto_for_numbers(planner: &mut Planner, is_pretrained: bool) -> Result<()> {
    add_learners(planner, LearnerInput::Features, LearnerInput::Features)?;
    let key = planner.flags.key;
    let views = [(View::Convolutions, "convolutions"), (View::Quantiles, "quantiles"), (View::Plain, "plain values")];
    for (view, name) in views.into_iter().skip(usize::from(!is_pretrained)) {
        planner.add_on_usual_scale(&format!("ridge on {name}"), |_, name| {
            let ridge = Linear { name, is_discriminant: false, scaling: None };
            Box::new(Beside::new(RecordingFeatures::reduced(view, key), MOST_UNLABELED, ridge))
        });
    }
    planner.add_on_usual_scale("trees on quantiles", |_, name| Box::new(trees_on_quantiles(key, name)));
    Ok(())
}

fn trees_on_quantiles(key: Key, name: String) -> Beside<Trees> {
    let featurizer = RecordingFeatures { view: View::Quantiles, is_reduced: false, key };
    Beside::new(featurizer, 0, Trees { name, method: TreeMethod::ExtraTrees, scaling: None })
}

fn encoder(Planner { flags, .. }: &Planner, recordings: &Recordings) -> TrainableEncoder {
    let network = NetworkSpec {
        preprocessing: Preprocessing::Windows(Framing::fit(recordings).in_parts(PARTS)),
        encoder: EncoderSpec::Windowed(WindowSpec::Temporal { width: 128 }),
        pooling: flag!(flags.pool).unwrap_or(Pooling::Mean),
    };
    TrainableEncoder { start: Frozen { network, arrays: Arrays::new() }, lr: 5e-3 }
}

fn classifier_defaults(planner @ Planner { flags, .. }: &Planner, recordings: &Recordings) -> ClassifierDefaults {
    let strength = flag!(flags.augment).unwrap_or(Augment::Jitter);
    ClassifierDefaults {
        encoder: Some(encoder(planner, recordings)),
        context: ContextSettings { parts: CONTEXT_PARTS, skipped: 0, units: 64, reduced_width: Some(64) },
        in_all_directions: true,
        contrastive_weight: Some(1.0),
        length: Length::OF_IMAGES,
        head: Head::Smoothed,
        batch: BatchSize { labeled: 12, unlabeled: 20 },
        weight_decay: 0.1,
        augmentation: Augmentation { strength, ..flags.no_augmentation() },
    }
}
