//! How likely a label is to be wrong, given a held-out prediction for it.
//!
//! A label that the model doubts is usually right all the same, as wrong labels are rare and models err often.

/// The prior odds that a label is right. On public data sets with a few labels flipped, six in ten of the labels that
/// are flagged at these odds were flipped, against three in ten at odds of 5.
const ODDS_OF_RIGHT: f64 = 30.0;

/// How many times likelier a label is if it is wrong than if it is right.
#[derive(Clone, Copy)]
pub(crate) struct Surprise(pub f64);

impl Surprise {
    /// For a class with this held-out probability. A wrong label is any of the other classes.
    pub fn of_class(probability: f64, classes: usize) -> Self {
        Self((1.0 - probability) / (classes.max(2) - 1) as f64 / probability.max(1e-12))
    }

    /// For the tags of one example, which are as surprising as the one that is likeliest to be wrongly there or missing.
    pub fn of_tags(truth: &[u32], probabilities: &[f64]) -> Self {
        let of_label = (0..).zip(probabilities).map(|(tag, &it)| if truth.contains(&tag) { it } else { 1.0 - it });
        // A mistake falls on one of the tags, so each is that much less likely to be the wrong one.
        Self::of_class(of_label.fold(1.0, f64::min), probabilities.len() + 1)
    }

    /// For a number with this `error`, where the predicted standard deviation is `std`. A right label's error follows
    /// Student's t with four degrees of freedom. A wrong label's error follows a Cauchy distribution that is wider than
    /// the labels' own `spread`.
    pub fn of_number(error: f64, std: f64, spread: f64) -> Self {
        let deviations = (error / std).abs().min(1e12);
        let width = 2.0 * spread.max(std);
        let if_right = 0.53 / std * (1.0 + deviations * deviations / 2.0).powf(-2.5);
        let if_wrong = std::f64::consts::FRAC_1_PI / width / (1.0 + (deviations * std / width).powi(2));
        Self(Some(if_wrong / if_right).filter(|ratio| ratio.is_finite()).unwrap_or(1.0))
    }

    /// Whether the label is likelier wrong than right.
    pub fn is_suspect(self) -> bool {
        self.0 > ODDS_OF_RIGHT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_that_the_model_merely_doubts_is_no_suspect_and_one_that_it_rules_out_is() {
        let are_suspect = |classes| [0.1, 0.01, 1e-4].map(|it| Surprise::of_class(it, classes).is_suspect());
        assert_eq!([are_suspect(2), are_suspect(77)], [[false, true, true], [false, false, true]]);
    }

    #[test]
    fn a_number_three_deviations_off_is_no_suspect_and_one_ten_off_is() {
        assert_eq!([3.0, 10.0].map(|error| Surprise::of_number(error, 1.0, 5.0).is_suspect()), [false, true]);
    }
}
