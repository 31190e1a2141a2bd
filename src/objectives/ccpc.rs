//! `ccpc`: class-conditional contrastive predictive coding (Wang et al.).
//!
//! The context is computed from the first parts of a sequence and from the class. The class is the label if there is
//! one, and otherwise a Gumbel-softmax sample of the classifier's prediction. The context is drawn from a posterior
//! `q`, which a KL term keeps close to a prior `p`.

use super::classifier::{LinearClassifier, cross_entropies};
use super::contrastive::{ContextModel, Gaussian, Predictors};
use super::{ClassifierSettings, ContextSettings, Objective, Step};
use crate::Result;
use crate::autograd::{Tensor, Weighting};
use crate::data::BatchSize;
use crate::nn::{Builder, Parts, Weights};

/// The Gumbel-softmax's temperature at the start of a run and at its end.
const TEMPERATURES: [f32; 2] = [1.0, 0.5];

/// The class-conditional contrastive objective.
pub struct Ccpc {
    posterior: ContextModel,
    prior: ContextModel,
    predictors: Predictors,
    classifier: LinearClassifier,
    rho: f32,
}

/// The random numbers of one step, and the temperature that goes with them.
pub struct CcpcDraws {
    /// Standard normal, `[examples * sequences, units]`.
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
    /// The KL divergence of the unlabeled examples' class probabilities from uniform ones.
    pub kl_label: Tensor,
    /// `(nce + kl_context + kl_label + rho * cross_entropy) / examples`.
    pub loss: Tensor,
}

impl Ccpc {
    /// A labeled example's cross-entropy has the weight `rho`.
    pub fn new(
        builder: &mut Builder,
        settings: ClassifierSettings,
        context: ContextSettings,
        rho: f32,
    ) -> Result<Self> {
        let inputs = settings.parts[2] + settings.classes;
        let model = |builder: &mut Builder, name| ContextModel::new(builder, name, inputs, context.units);
        Ok(Self {
            posterior: model(builder, "cpc.q")?,
            // The prior starts as a copy of the posterior, since two narrow Gaussians that start apart have a huge KL
            // divergence.
            prior: builder.twin("cpc.p", "cpc.q", |builder| model(builder, "cpc.p"))?,
            predictors: Predictors::new(builder, settings.parts, context)?,
            classifier: LinearClassifier::new(builder, settings)?,
            rho,
        })
    }

    /// The loss of a batch whose first examples have `labels`.
    #[doc(hidden)]
    pub fn terms(&self, weights: &Weights, parts: &Parts, labels: &[u32], draws: &CcpcDraws) -> Result<CcpcTerms> {
        let logits = self.classifier.logits(weights, parts)?;
        let (gpu, [examples, classes]) = (logits.gpu(), logits.dims("ccpc")?);
        let log_probabilities = logits.narrow(0, labels.len()..examples)?.log_softmax()?;
        let sampled = log_probabilities.add(&draws.gumbel)?.scale(draws.temperature.recip())?.softmax()?;
        let one_hot = labels.iter().flat_map(|&label| (0..classes).map(move |i| f32::from(i == label as usize)));
        let known = Tensor::new(gpu, &one_hot.collect::<Vec<_>>(), &[labels.len(), classes])?;

        let inputs = self.predictors.context_parts(parts)?;
        let [sequences, steps, _] = inputs.dims("ccpc")?;
        let each_step = Tensor::full(gpu, 0.0, &[self.classifier.settings.parts[0] * steps, 1])?;
        let class = known.concat(&sampled, 0)?.reshape(&[examples, 1, classes])?.add(&each_step)?;
        let inputs = inputs.concat(&class.reshape(&[sequences, steps, classes])?, 2)?;
        let (posterior, prior) = (self.posterior.read(weights, &inputs)?, self.prior.read(weights, &inputs)?);

        let nce = self.predictors.nce(weights, parts, &posterior, &draws.noise)?.0.sum()?;
        let kl_context = kl_divergence(&posterior, &prior)?;
        let kl_label = log_probabilities.exp()?.mul(&log_probabilities.affine(1.0, (classes as f32).ln())?)?.sum()?;
        let loss = Tensor::weighted_sum([
            (&nce.add(&kl_context)?.add(&kl_label)?, Weighting::All(1.0 / examples as f32)),
            (&cross_entropies(&logits, labels)?, Weighting::All(self.rho / examples as f32)),
        ])?;
        Ok(CcpcTerms { nce, kl_context, kl_label, loss })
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
            noise: self.predictors.noise(step)?,
            // Gumbel noise is `-log(-log u)`. The 1e-6 keeps it finite where a GPU rounds `log u` to 0.
            gumbel: uniform.log()?.affine(-1.0, 1e-6)?.log()?.scale(-1.0)?,
            temperature: TEMPERATURES[0] + step.share * (TEMPERATURES[1] - TEMPERATURES[0]),
        };
        Ok(self.terms(step.weights, &step.parts()?, &labels, &draws)?.loss)
    }
}
