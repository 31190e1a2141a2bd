//! A Gaussian process as a head, with the labeled points that it is conditioned on.

use super::head::{PredictionHead, download, read};
use super::inducing::Inducing;
use super::whitening::Whitening;
use crate::autograd::{Factor, Faults, GpData, GpPosterior, Tensor};
use crate::gpu::Gpu;
use crate::model::outputs::{ExportedOutputs, Outputs};
use crate::nn::{Arrays, GpHead, Weights};
use crate::objectives::Jitter;
use crate::onnx::Value;
use crate::{Error, Result};

/// A GP's labeled points, stored beside its parameters.
const GP_FEATURES: &str = "gp.features";
const GP_TARGETS: &str = "gp.targets";

pub(crate) struct ConditionedGp {
    pub kernel: GpHead,
    points: Option<Points>,
}

/// The labeled points, factored.
enum Points {
    Exact { features: Tensor, targets: Tensor, noise: Tensor, posterior: Box<GpPosterior> },
    Inducing(Box<Inducing>),
}

impl ConditionedGp {
    pub fn new(kernel: GpHead) -> Self {
        Self { kernel, points: None }
    }

    /// Factors the covariance matrix of the labeled points, with more jitter each time that fails.
    pub fn condition(&mut self, weights: &Weights, features: Tensor, targets: Tensor, mask: &Tensor) -> Result<()> {
        let covariance = &self.kernel.covariance(weights, &features, &features)?;
        let mut jitter = Jitter::default();
        loop {
            let noise = self.kernel.noise(weights, jitter.0)?;
            let faults = Faults::new(features.gpu())?;
            let posterior = GpData { covariance, noise: &noise, targets: &targets, mask }.posterior(&faults)?;
            if faults.read()?.is_none() {
                self.points = Some(Points::Exact { features, targets, noise, posterior: posterior.into() });
                return Ok(());
            }
            jitter.raise()?;
        }
    }

    /// Like [`Self::condition`], through inducing `points`. Each of the `chunks` holds the features and the targets of
    /// some labels.
    pub fn condition_through(
        &mut self,
        weights: &Weights,
        points: Tensor,
        chunks: impl Iterator<Item = Result<[Tensor; 2]>>,
    ) -> Result<()> {
        self.points = Some(Points::Inducing(Inducing::fit((&self.kernel, weights), points, chunks)?.into()));
        Ok(())
    }
}

fn without_points() -> Error {
    Error::input("the model's Gaussian process has no labeled points")
}

impl PredictionHead for ConditionedGp {
    fn outputs(&self, weights: &Weights, features: &Tensor) -> Result<Outputs> {
        let [mean, variance] = match &self.points {
            Some(Points::Exact { features: points, noise, posterior, .. }) => {
                let [covariance, variance] = self.kernel.prior_beside(weights, points, features)?;
                let [mean, explained] = posterior.predict(&covariance)?;
                // Rounding can take the latent variance a little below 0.
                [mean, variance.sub(&explained)?.relu()?.add(noise)?]
            }
            Some(Points::Inducing(inducing)) => inducing.predict((&self.kernel, weights), features)?,
            None => return Err(without_points()),
        };
        Ok(Outputs { values: read(&mean)?, variances: read(&variance)? })
    }

    fn export<'g>(&self, weights: &Weights, arrays: &Arrays, features: Value<'g>) -> Result<ExportedOutputs<'g>> {
        let prior_beside = |points: &Tensor| {
            self.kernel.export(arrays, features, features.graph.floats(&points.shape()[1..], &points.to_vec()?))
        };
        match self.points.as_ref().ok_or_else(without_points)? {
            Points::Exact { features: points, targets, noise, .. } => {
                let prior = prior_beside(points)?;
                let noise = noise.to_vec()?[0];
                let covariance = self.kernel.covariance(weights, points, points)?;
                let factor = Factor::new(&covariance.reshape(&covariance.shape()[1..])?, noise)?;
                let whitening = Whitening::new(&factor.ok_or(Error::NotPositiveDefinite)?)?;
                let whitened = whitening.apply(prior.covariances);
                let variances = (prior.variances - whitened.square().sum(1)).max(0.0) + f64::from(noise);
                Ok(ExportedOutputs { values: whitening.means(whitened, targets)?, variances })
            }
            Points::Inducing(inducing) => inducing.export(prior_beside(&inducing.points)?),
        }
    }

    fn restore(&mut self, gpu: &Gpu, weights: &Weights, arrays: &Arrays) -> Result<()> {
        let Some((features, targets)) = arrays.get(GP_FEATURES).zip(arrays.get(GP_TARGETS)) else {
            self.points = Inducing::stored((&self.kernel, weights), gpu, arrays)?.map(|it| Points::Inducing(it.into()));
            return Ok(());
        };
        let targets = targets.upload(gpu)?;
        let mask = Tensor::full(gpu, 1.0, &targets.dims::<3>("gp")?[..2])?;
        self.condition(weights, features.upload(gpu)?, targets, &mask)
    }

    fn state(&self) -> Result<Arrays> {
        match &self.points {
            Some(Points::Exact { features, targets, .. }) => download([(GP_FEATURES, features), (GP_TARGETS, targets)]),
            Some(Points::Inducing(inducing)) => inducing.arrays(),
            None => Ok(Arrays::new()),
        }
    }

    fn values_per_example(&self) -> usize {
        match &self.points {
            Some(Points::Exact { features, .. }) => features.shape()[1],
            Some(Points::Inducing(inducing)) => inducing.points.shape()[1],
            None => 0,
        }
    }

    fn embedding(&self, weights: &Weights, features: Tensor) -> Result<Tensor> {
        self.kernel.scaled(weights, &features)
    }
}
