//! Scores for predicted classes.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::ordering::OrderBy;

pub(super) const CALIBRATION_BINS: usize = 15;
/// The least probability that the log loss counts, which keeps it finite for a class that the model lacks.
pub(super) const LEAST_PROBABILITY: f64 = 1e-15;

/// How predictions compare with true classes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClassificationScores {
    /// From 0 to 1. A class that the model lacks counts as wrong.
    pub accuracy: f64,
    /// The mean recall of the classes that occur. All classes that the model lacks count as one.
    pub balanced_accuracy: f64,
    /// How often the truth is among the five likeliest classes; `None` for five classes or fewer.
    pub top5: Option<f64>,
    /// The mean negative log probability of the truth.
    pub nll: f64,
    /// Expected calibration error, over 15 bins of confidence of equal width.
    pub ece: f64,
    /// By class name.
    pub per_class: BTreeMap<String, ClassScores>,
    /// The order of the confusion matrix's rows and columns.
    pub classes: Vec<String>,
    /// Counts, with a row for each true class and a column for each predicted one.
    pub confusion: Vec<Vec<u32>>,
}

/// The scores of one class.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClassScores {
    /// How many examples truly belong to the class.
    pub count: u32,
    /// `None` if it was never predicted.
    pub precision: Option<f64>,
    /// `None` if it never occurs.
    pub recall: Option<f64>,
}

/// The classes from likeliest to least likely. Ties keep their order.
pub fn ranked(probabilities: &[f64]) -> Vec<usize> {
    let mut order: Vec<_> = (0..probabilities.len()).collect();
    order.order_by(|&a, &b| probabilities[b].total_cmp(&probabilities[a]));
    order
}

/// Scores a stream of predictions.
#[derive(Clone, Debug)]
pub struct ClassificationScorer {
    classes: Vec<String>,
    /// The confusion matrix, with an extra last row for true classes that the model lacks.
    confusion: Vec<Vec<u32>>,
    in_top5: f64,
    nll: f64,
    /// For each bin of confidence, the sum of its confidences minus its number of right predictions.
    overconfidence: [f64; CALIBRATION_BINS],
}

impl ClassificationScorer {
    /// A scorer for a model with these classes.
    pub fn new(classes: &[String]) -> Self {
        let confusion = vec![vec![0; classes.len()]; classes.len() + 1];
        Self { classes: classes.to_vec(), confusion, in_top5: 0.0, nll: 0.0, overconfidence: Default::default() }
    }

    /// Adds one prediction, with a probability for each class. A `truth` past the last class is one that the model
    /// lacks.
    pub fn add(&mut self, truth: u32, probabilities: &[f64]) {
        let truth = (truth as usize).min(self.classes.len());
        let order = ranked(probabilities);
        let confidence = probabilities[order[0]];
        self.confusion[truth][order[0]] += 1;
        self.in_top5 += f64::from(order.iter().take(5).any(|&class| class == truth));
        self.nll -= probabilities.get(truth).map_or(0.0, |&p| p).max(LEAST_PROBABILITY).ln();
        let bin = ((confidence * CALIBRATION_BINS as f64) as usize).min(CALIBRATION_BINS - 1);
        self.overconfidence[bin] += confidence - f64::from(order[0] == truth);
    }

    /// The scores so far.
    pub fn scores(&self) -> ClassificationScores {
        let share = |part: u32, whole: u32| (whole > 0).then(|| f64::from(part) / f64::from(whole));
        let hits = |class: usize| self.confusion[class].get(class).copied().unwrap_or(0);
        let count = |class: usize| self.confusion[class].iter().sum::<u32>();
        let rows = || 0..self.confusion.len();
        let n = f64::from(rows().map(count).sum::<u32>());
        let recalls: Vec<_> = rows().filter_map(|class| share(hits(class), count(class))).collect();
        let of_class = |class: usize| ClassScores {
            count: count(class),
            precision: share(hits(class), self.confusion.iter().map(|row| row[class]).sum()),
            recall: share(hits(class), count(class)),
        };
        ClassificationScores {
            accuracy: f64::from(rows().map(hits).sum::<u32>()) / n,
            balanced_accuracy: recalls.iter().sum::<f64>() / recalls.len() as f64,
            top5: (self.classes.len() > 5).then_some(self.in_top5 / n),
            nll: self.nll / n,
            ece: self.overconfidence.iter().map(|gap| gap.abs()).sum::<f64>() / n,
            per_class: self.classes.iter().enumerate().map(|(class, name)| (name.clone(), of_class(class))).collect(),
            classes: self.classes.clone(),
            confusion: self.confusion[..self.classes.len()].to_vec(),
        }
    }
}

/// 1 minus the margin between the two likeliest classes. For tags, the sum of their variances.
pub(crate) fn uncertainty(probabilities: &[f64], are_tags: bool) -> f64 {
    if are_tags {
        return probabilities.iter().map(|probability| probability * (1.0 - probability)).sum();
    }
    let order = ranked(probabilities);
    1.0 - probabilities[order[0]] + order.get(1).map_or(0.0, |&second| probabilities[second])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_match_a_worked_example_with_an_unknown_class() {
        let mut scorer = ClassificationScorer::new(&["a".into(), "b".into()]);
        for (truth, p) in [(0, 0.9), (0, 0.25), (1, 0.25), (u32::MAX, 0.9)] {
            scorer.add(truth, &[p, 1.0 - p]);
        }
        let scores = scorer.scores();
        assert_eq!((scores.accuracy, scores.balanced_accuracy, scores.top5), (0.5, 0.5, None));
        assert_eq!(scores.confusion, [[1, 1], [0, 1]]);
        assert_eq!(scores.per_class["a"], ClassScores { count: 2, precision: Some(0.5), recall: Some(0.5) });
        assert!((scores.ece - (0.8 + 0.5) / 4.0).abs() < 1e-12);
        assert!((scores.nll + (0.9f64 * 0.25 * 0.75 * 1e-15).ln() / 4.0).abs() < 1e-12);
    }
}
