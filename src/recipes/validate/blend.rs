//! Weighting the components of a model by their held-out errors.

use crate::model::{Member, Outputs};
use crate::recipes::cross_fit::{Component, CrossFit};

/// A component's weight goes with its mean squared error to this power: 10% more error halves it.
const SHARPNESS: i32 = -8;
/// A component with less weight is not worth the time that it takes to predict.
const LEAST_WEIGHT: f64 = 0.02;

impl CrossFit<'_> {
    /// The blend's members, and its held-out predictions. Each fold's are blended by the weights that the other
    /// folds would choose, so that choosing the weights does not flatter them.
    pub(crate) fn blend(&self, components: Vec<Component>) -> Component {
        let mut held_out = Outputs::zeros(self.labels(), self.outputs);
        for fold in 0..self.folds.count {
            let mut blended = Outputs::zeros(self.labels(), self.outputs);
            for (component, weight) in components.iter().zip(self.weights(&components, Some(fold))) {
                blended.add(&component.held_out, weight);
            }
            self.folds.held_out(fold).into_iter().for_each(|place| held_out.set(place, &blended, place));
        }
        let weights = self.weights(&components, None);
        if components.len() > 1 {
            let shares: Vec<_> =
                components.iter().zip(&weights).map(|(c, w)| format!("{} {:.0}%", c.name, 100.0 * w)).collect();
            log::info!("blended by held-out error: {}", shares.join(", "));
        }
        let kept = components.into_iter().zip(weights).filter(|&(_, weight)| weight > 0.0);
        let members = kept.flat_map(|(component, weight)| {
            component.members.into_iter().map(move |member| Member { weight: weight * member.weight, ..member })
        });
        Component { name: "blend", members: members.collect(), held_out }
    }

    fn weights(&self, components: &[Component], without_fold: Option<usize>) -> Vec<f64> {
        let counts = |&place: &usize| {
            self.folds.held_by[place].is_some_and(|fold| Some(fold) != without_fold || self.folds.count == 1)
        };
        let error = |component: &Component| -> f64 {
            (0..self.labels()).filter(counts).map(|place| self.squared_error(component.held_out.of(place), place)).sum()
        };
        weights_for(&components.iter().map(error).collect::<Vec<_>>())
    }
}

fn weights_for(errors: &[f64]) -> Vec<f64> {
    let least = errors.iter().copied().fold(f64::MAX, f64::min).max(1e-12);
    let relative = errors.iter().map(|error| (error / least).max(1.0).powi(SHARPNESS));
    let kept: Vec<_> = relative.map(|weight| if weight < LEAST_WEIGHT { 0.0 } else { weight }).collect();
    kept.iter().map(|weight| weight / kept.iter().sum::<f64>()).collect()
}

#[cfg(test)]
mod tests {
    use super::weights_for;

    #[test]
    fn equal_errors_share_the_weight_and_a_far_worse_one_gets_none() {
        assert_eq!(weights_for(&[3.0, 3.0, 9.0]), [0.5, 0.5, 0.0]);
        assert_eq!(weights_for(&[0.0, 0.0]), [0.5, 0.5]);
    }
}
