//! How long a classifier of images or texts trains, unless the user has said.

use crate::gpu::Budget;

/// The steps of a semi-supervised method also grow with the square root of the unlabeled examples beyond this many, up to
/// `MOST_GROWTH_BY_EXAMPLES` times. Longer runs gained nothing on Fashion-MNIST and CIFAR-10.
const FEW_EXAMPLES: f64 = 400.0;
const MOST_GROWTH_BY_EXAMPLES: f64 = 4.0;
/// The most multiply-adds in a run of the default length. Two processor cores take about five minutes for the modest
/// amount. A fast GPU gets the ample amount.
const MODEST_WORK: f64 = 8e12;
const AMPLE_WORK: f64 = 50.0 * MODEST_WORK;
/// The backward pass takes twice the multiply-adds of the forward pass.
const PASSES: f64 = 3.0;

/// How long a kind of network needs.
#[derive(Clone, Copy)]
pub struct Length {
    /// The steps of a run on few examples.
    pub fewest_steps: usize,
    /// The steps grow with the square root of the labels beyond this many.
    few_labels: f64,
}

/// What a run has to do.
#[derive(Clone, Copy)]
pub(super) struct Workload {
    pub labels: usize,
    /// The unlabeled examples that the method learns from.
    pub unlabeled: usize,
    /// The multiply-adds of a step's forward pass, or 0 if they are unknown.
    pub multiply_adds: usize,
}

impl Length {
    /// On Fashion-MNIST, the accuracy of `supervised` stops rising after some 4,000 steps on 600 labels, and after 10,000
    /// steps on 6,000.
    pub const OF_IMAGES: Self = Self { fewest_steps: 1500, few_labels: 100.0 };
    pub const OF_PRETRAINED: Self = Self { fewest_steps: 300, ..Self::OF_IMAGES };
    /// A network of texts learns its labels in far fewer passes.
    pub const OF_TEXTS: Self = Self { fewest_steps: 1500, few_labels: 2500.0 };

    /// The steps that the examples call for, as far as the device's budget allows.
    pub(super) fn steps(self, Workload { labels, unlabeled, multiply_adds }: Workload, budget: Budget) -> usize {
        if multiply_adds == 0 {
            return self.fewest_steps;
        }
        let by_labels = (labels as f64 / self.few_labels).sqrt();
        let by_examples = (unlabeled as f64 / FEW_EXAMPLES).sqrt().min(MOST_GROWTH_BY_EXAMPLES);
        let wanted = self.fewest_steps as f64 * by_labels.max(by_examples);
        let work = if budget.is_ample { AMPLE_WORK } else { MODEST_WORK };
        let affordable = work / (PASSES * multiply_adds as f64);
        (wanted.min(affordable) as usize).max(self.fewest_steps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(labels: usize, unlabeled: usize, multiply_adds: usize, is_ample: bool) -> usize {
        let budget = Budget { buffer_len: 1 << 22, max_buffer_len: 1 << 24, is_ample };
        Length::OF_IMAGES.steps(Workload { labels, unlabeled, multiply_adds }, budget)
    }

    #[test]
    fn more_examples_get_more_steps() {
        let by_labels = [20, 100, 400, 10_000].map(|labels| steps(labels, 0, 1 << 20, false));
        assert_eq!(by_labels, [1500, 1500, 3000, 15_000]);
        let by_unlabeled = [100, 1600, 1_000_000].map(|unlabeled| steps(100, unlabeled, 1 << 20, false));
        assert_eq!(by_unlabeled, [1500, 3000, 6000]);
    }

    #[test]
    fn the_budget_shortens_a_costly_run_but_never_below_the_fewest_steps() {
        let by_cost = [1_000_000_000, 100_000_000_000].map(|cost| steps(10_000, 0, cost, false));
        assert_eq!(by_cost, [2666, 1500]);
        assert_eq!(steps(10_000, 0, 1_000_000_000, true), 15_000);
        assert_eq!(steps(10_000, 0, 0, true), 1500);
    }
}
