//! Exact Gaussian processes, for a batch of members. The loss is one op with a closed-form gradient
//! (`gp/gradient.wgsl`); the factorisation is not taped.

use super::require;
use crate::Result;
use crate::autograd::{Faults, Tensor};
use crate::kernels::gp::Factored;
use crate::kernels::linalg::Purpose;

/// The labeled points of each member's Gaussian process, whose prior mean is 0.
#[derive(Clone, Copy, Debug)]
pub struct GpData<'a> {
    /// Symmetric, `[members, n, n]`, without noise.
    pub covariance: &'a Tensor,
    /// The noise's variance, one per member.
    pub noise: &'a Tensor,
    /// `[members, n, outputs]`. The outputs are independent, and share the covariance.
    pub targets: &'a Tensor,
    /// `[members, n]`: 1 where a member uses a point and 0 where it does not, which is how folds share a batch.
    pub mask: &'a Tensor,
}

/// The differentiable terms of a GP's loss, each `[members]`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GpTerms {
    /// `-log p(targets)`, divided by the number of points used and by that of the outputs.
    pub nll: Tensor,
    /// The mean of `|L^-1 k|^2` over the unlabeled points: their prior variance minus their posterior variance.
    pub explained_variance: Tensor,
}

/// A factored GP, ready to predict.
pub struct GpPosterior {
    factored: Factored,
    members: usize,
    n: usize,
    outputs: usize,
}

impl GpData<'_> {
    /// The terms of the loss, given the covariances `[members, n, m]` with `m` unlabeled points; `m` may be 0.
    /// A failed factorisation is reported through `faults`.
    pub fn loss_terms(&self, cross_covariance: &Tensor, faults: &Faults) -> Result<GpTerms> {
        let [members, n, _] = self.check(0)?;
        let m = check_cross(cross_covariance, [members, n])?;
        let joint = self.covariance.concat(cross_covariance, 2)?;
        let terms = GpData { covariance: &joint, ..*self }.joint_terms(m, faults)?;
        let term = |index: usize| terms.narrow(1, index..index + 1)?.reshape(&[members]);
        Ok(GpTerms { nll: term(0)?, explained_variance: term(1)? })
    }

    /// The fields of [`GpTerms`] side by side, `[members, 2]`. Here `covariance` is `[members, n, n + m]`: each row goes
    /// on with the `m` unlabeled points, so that one op computes all covariances, and one their gradients.
    pub(crate) fn joint_terms(&self, m: usize, faults: &Faults) -> Result<Tensor> {
        let [members, ..] = self.check(m)?;
        let inputs = [self.covariance, self.noise, self.targets];
        let for_gradient = inputs.iter().any(|input| input.is_tracked());
        let (terms, whitened) =
            self.factor(Purpose::Training, faults)?.terms(&self.covariance.buffer, m, for_gradient)?;
        Tensor::from_op("gp", inputs, terms, &[members, 2], |d, wanted| whitened.gradients(&d, wanted[2]))
    }

    /// Factors the covariance. A failure is reported through `faults`.
    pub fn posterior(&self, faults: &Faults) -> Result<GpPosterior> {
        let [members, n, outputs] = self.check(0)?;
        Ok(GpPosterior { factored: self.factor(Purpose::Prediction, faults)?, members, n, outputs })
    }

    /// The shape of the targets, if the others fit it, with `m` more columns in the covariance.
    fn check(&self, m: usize) -> Result<[usize; 3]> {
        let Self { covariance, noise, targets, mask } = *self;
        let shape @ [members, n, _] = targets.dims("gp")?;
        let fits = covariance.shape == [members, n, n + m] && noise.len() == members && mask.shape == [members, n];
        let expected = "covariances [members, n, n], a noise per member, targets and a mask [members, n], none empty";
        require(fits && !targets.is_empty(), "gp", expected, &[covariance, noise, targets, mask])?;
        Ok(shape)
    }

    fn factor(&self, purpose: Purpose, faults: &Faults) -> Result<Factored> {
        let Self { covariance, noise, targets, mask } = *self;
        Factored::new([covariance, noise, targets, mask].map(|it| &it.buffer), purpose, &faults.0)
    }
}

impl GpPosterior {
    /// The posterior mean `[members, m, outputs]` at `m` points, and the variance `[members, m]` that the labels
    /// explain there, from covariances `[members, n, m]`. No gradient flows through them.
    pub fn predict(&self, cross_covariance: &Tensor) -> Result<[Tensor; 2]> {
        let m = check_cross(cross_covariance, [self.members, self.n])?;
        let [mean, explained] = self.factored.predict(&cross_covariance.buffer, m)?;
        let mean = Tensor::from_buffer(mean, &[self.members, m, self.outputs])?;
        Ok([mean, Tensor::from_buffer(explained, &[self.members, m])?])
    }
}

/// The number of points that some cross-covariances are with.
fn check_cross(cross_covariance: &Tensor, expected @ [members, n]: [usize; 2]) -> Result<usize> {
    let [leading @ .., m] = cross_covariance.dims::<3>("gp")?;
    require(leading == expected, "gp", &format!("cross-covariances [{members}, {n}, m]"), &[cross_covariance])?;
    Ok(m)
}
