//! `ccpc`: class-conditional contrastive predictive coding (Wang et al.).
//!
//! The context is computed from the first parts of a sequence and from the class. The class is the label if there is
//! one, and otherwise a Gumbel-softmax sample of the classifier's prediction. The context is drawn from a posterior
//! `q`, which a KL term keeps close to a prior `p`.

use super::classifier::LinearClassifier;
use super::contrastive::{ContextModel, Gaussian, Predictors, Reduction};
use super::direction::Direction;
use super::{ClassifierSettings, ContextSettings, Objective, Step};
use crate::Result;
use crate::autograd::{Tensor, Weighting};
use crate::data::BatchSize;
use crate::nn::{Builder, Parts, Weights};

/// The Gumbel-softmax's temperature at the start of a run and at its end.
const TEMPERATURES: [f32; 2] = [1.0, 0.5];

/// The class-conditional contrastive objective.
pub struct Ccpc {
    reduction: Reduction,
    reader: Reader,
    classifier: LinearClassifier,
    rho: f32,
    /// The log of each class's share of the labels, if the batch's mean prediction is pulled toward those shares.
    log_shares: Option<Vec<f32>>,
}

/// The layers that predict some parts from others, in one direction or in all at once.
struct Reader {
    posterior: ContextModel,
    prior: ContextModel,
    predictors: Predictors,
}

impl Reader {
    fn new(
        builder: &mut Builder,
        prefix: &str,
        settings: &ClassifierSettings,
        context: ContextSettings,
    ) -> Result<Self> {
        let parts = context.reduced(settings.parts);
        let inputs = parts[2] + settings.classes;
        let (q, p) = (&format!("{prefix}.q"), &format!("{prefix}.p"));
        let model = |builder: &mut Builder, name| ContextModel::new(builder, name, inputs, context.units);
        Ok(Self {
            posterior: model(builder, q)?,
            // The prior starts as a copy of the posterior, since two narrow Gaussians that start apart have a huge KL
            // divergence.
            prior: builder.twin(p, q, |builder| model(builder, p))?,
            predictors: Predictors::new(builder, prefix, parts, context)?,
        })
    }

    /// The summed contrastive loss, and the contexts' KL divergence. `classes` is `[examples, classes]`.
    fn terms(&self, weights: &Weights, parts: &Parts, classes: &Tensor, noise: &Tensor) -> Result<[Tensor; 2]> {
        let inputs = self.predictors.context_parts(parts)?;
        let directions = self.predictors.directions.len();
        let [sequences, steps, _] = inputs.dims("ccpc")?;
        let [examples, width] = classes.dims("ccpc")?;
        // Every step of every sequence also reads the class of its example.
        let steps_of_example = parts.features.shape()[2] * steps;
        let owners = (0..sequences * steps).map(|step| Some((step / steps_of_example % examples) as u32));
        let classes = classes.embedding(&Vec::from_iter(owners))?.reshape(&[sequences, steps, width])?;
        let inputs = inputs.concat(&classes, 2)?;
        let posterior = self.posterior.read(weights, &inputs, directions)?;
        let prior = self.prior.read(weights, &inputs, directions)?;
        Ok([self.predictors.nce(weights, parts, &posterior, noise)?.0.sum()?, kl_divergence(&posterior, &prior)?])
    }
}

/// The random numbers of one step, and the temperature that goes with them.
pub struct CcpcDraws {
    /// Standard normal, `[directions * examples * sequences, units]`.
    pub noise: Tensor,
    /// Standard Gumbel, `[unlabeled examples, classes]`.
    pub gumbel: Tensor,
    /// The Gumbel-softmax's temperature.
    pub temperature: f32,
}

/// The loss and what it is made of. Each term is summed over the batch.
#[non_exhaustive]
pub struct CcpcTerms {
    /// The contrastive loss.
    pub nce: Tensor,
    /// The KL divergence of the contexts' posterior from their prior.
    pub kl_context: Tensor,
    /// The KL divergence of the unlabeled examples' class probabilities from their prior.
    pub kl_label: Tensor,
    /// `(nce + kl_context + kl_label + rho * cross_entropy) / examples`.
    pub loss: Tensor,
}

impl Ccpc {
    /// The paper's loss. A labeled example's cross-entropy has the weight `rho`.
    pub fn new(
        builder: &mut Builder,
        settings: ClassifierSettings,
        context: ContextSettings,
        rho: f32,
    ) -> Result<Self> {
        let reduction = Reduction::new(builder, settings.parts, context)?;
        let reader = Reader::new(builder, Direction::Down.prefix(), &settings, context)?;
        Ok(Self { reduction, reader, classifier: LinearClassifier::new(builder, settings)?, rho, log_shares: None })
    }

    /// Also predicts an image's patches upward, to the right and to the left, or a recording's parts backward.
    pub fn in_all_directions(mut self, builder: &mut Builder) -> Result<Self> {
        let settings = &self.classifier.settings;
        let context = self.reader.predictors.context;
        let directions = Direction::all(settings.parts);
        Direction::declare_others(directions, builder, |builder, prefix| {
            Reader::new(builder, prefix, settings, context)
        })?;
        self.reader.predictors.directions = directions;
        Ok(self)
    }

    /// The paper pulls the prediction for every unlabeled example toward the uniform guess, which undoes what the
    /// labels teach. This pulls only the batch's mean prediction, toward the classes' shares of the labels.
    pub fn with_class_shares(self) -> Self {
        let ClassifierSettings { classes, labels, .. } = &self.classifier.settings;
        // One more label of each class keeps every share above 0.
        let mut counts = vec![1.0; *classes];
        labels.values.iter().for_each(|&class| counts[class as usize] += 1.0);
        let total: f32 = counts.iter().sum();
        Self { log_shares: Some(counts.iter().map(|count| (count / total).ln()).collect()), ..self }
    }

    /// The loss of a batch whose first examples have `labels`.
    #[doc(hidden)]
    pub fn terms(&self, weights: &Weights, parts: &Parts, labels: &[u32], draws: &CcpcDraws) -> Result<CcpcTerms> {
        let logits = self.classifier.logits(weights, parts)?;
        let gpu = logits.gpu();
        let [examples, classes] = logits.dims("ccpc")?;
        let log_probabilities = logits.narrow(0, labels.len()..examples)?.log_softmax()?;
        let sampled = log_probabilities.add(&draws.gumbel)?.scale(draws.temperature.recip())?.softmax()?;
        let one_hot = labels.iter().flat_map(|&label| (0..classes).map(move |i| f32::from(i == label as usize)));
        let known = Tensor::new(gpu, &one_hot.collect::<Vec<_>>(), &[labels.len(), classes])?;

        let reduced = &self.reduction.apply(weights, parts)?;
        let [nce, kl_context] = self.reader.terms(weights, reduced, &known.concat(&sampled, 0)?, &draws.noise)?;
        let kl_label = self.kl_label(&log_probabilities)?;
        let loss = Tensor::weighted_sum([
            (&nce.add(&kl_context)?.add(&kl_label)?, Weighting::All(1.0 / examples as f32)),
            (&self.classifier.losses(&logits, labels)?, Weighting::All(self.rho / examples as f32)),
        ])?;
        Ok(CcpcTerms { nce, kl_context, kl_label, loss })
    }

    /// The term on the unlabeled examples' predictions, which are `[examples, classes]`.
    fn kl_label(&self, log_probabilities: &Tensor) -> Result<Tensor> {
        let [examples, classes] = log_probabilities.dims("ccpc")?;
        let probabilities = log_probabilities.exp()?;
        let Some(log_shares) = self.log_shares.as_ref().filter(|_| examples > 0) else {
            return probabilities.mul(&log_probabilities.affine(1.0, (classes as f32).ln())?)?.sum();
        };
        let sums = probabilities.sum_axis(0)?;
        // The 1e-9 keeps the log finite where no example is given a class.
        let log_means = sums.affine(1.0 / examples as f32, 1e-9)?.log()?;
        sums.mul(&log_means.sub(&Tensor::new(sums.gpu(), log_shares, &[classes])?)?)?.sum()
    }
}

/// `KL(q || p)`, summed.
fn kl_divergence(q: &Gaussian, p: &Gaussian) -> Result<Tensor> {
    let [q_mean, q_log_variance] = q.mean_and_log_variance()?;
    let [p_mean, p_log_variance] = p.mean_and_log_variance()?;
    let log_ratio = q_log_variance.sub(&p_log_variance)?;
    let mean_term = q_mean.sub(&p_mean)?.square()?.div(&p_log_variance.exp()?)?;
    log_ratio.exp()?.sub(&log_ratio)?.add(&mean_term)?.affine(0.5, -0.5)?.sum()
}

impl Objective for Ccpc {
    fn batch_size(&self) -> BatchSize {
        self.classifier.settings.batch
    }

    fn loss(&self, step: &Step) -> Result<Tensor> {
        let labels = self.classifier.labels(step);
        let shape = [step.batch.examples.len() - labels.len(), self.classifier.settings.classes];
        let uniform = Tensor::uniform(&step.network.gpu, step.key.named("gumbel"), &shape)?;
        let draws = CcpcDraws {
            noise: self.reader.predictors.noise(step)?,
            // Gumbel noise is `-log(-log u)`. The 1e-6 keeps it finite where a GPU rounds `log u` to 0.
            gumbel: uniform.log()?.affine(-1.0, 1e-6)?.log()?.scale(-1.0)?,
            temperature: TEMPERATURES[0] + step.share * (TEMPERATURES[1] - TEMPERATURES[0]),
        };
        Ok(self.terms(step.weights, &step.parts()?, &labels, &draws)?.loss)
    }
}
