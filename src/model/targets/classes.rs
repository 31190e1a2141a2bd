//! Scoring and flattening predicted classes.

use std::ops::Range;

use crate::data::{Censored, Classes, Labels};
use crate::metrics::{ClassScores, ClassificationScorer, ClassificationScores, Metric};
use crate::model::calibration::Predictions;
use crate::model::evaluator::{Predicted, Scorer, Scores, Summary, score_lines};
use crate::model::saved::Model;
use crate::ordering::OrderBy;

/// The most classes whose confusion matrix fits a terminal.
const WIDEST_MATRIX: usize = 20;
/// However far out a row is, its probabilities keep this share of their differences, and so their order.
pub const LEAST_TRUST: f64 = 1e-4;

impl Predicted for Classes {
    fn metric(&self) -> Metric {
        Metric::Accuracy
    }

    fn scorer<'a>(&self, model: &'a Model, _: f64) -> Box<dyn Scorer + 'a> {
        Box::new(ClassificationScorer::new(model.schema.class_names()))
    }

    /// A blank may itself point to a class, so impute only in columns where no labeled row had a blank to learn from.
    fn imputes(&self, blank_share: f64) -> bool {
        blank_share == 0.0
    }

    fn pool(&self, predictions: &mut Predictions, position: usize, guesses: &Predictions, own: Range<usize>) {
        let Predictions::Classes(all) = predictions else { return };
        let guesses = &guesses.probabilities()[own];
        for (class, probability) in all[position].iter_mut().enumerate() {
            *probability = guesses.iter().map(|guess| guess[class]).sum::<f64>() / guesses.len() as f64;
        }
    }

    /// Moves the probabilities towards equal ones. Their order stays.
    fn doubt(&self, _: &Model, predictions: &mut Predictions, position: usize, excess: f64) {
        let Predictions::Classes(all) = predictions else { return };
        let trust = (1.0 + excess * excess).recip().max(LEAST_TRUST);
        let equal = 1.0 / all[position].len() as f64;
        all[position].iter_mut().for_each(|probability| *probability = trust * *probability + (1.0 - trust) * equal);
    }
}

impl Scorer for ClassificationScorer {
    fn add(&mut self, labels: &Labels, _: &Censored, chosen: &[usize], predictions: &Predictions) -> Option<()> {
        let mut pairs = chosen.iter().zip(predictions.probabilities());
        pairs.try_for_each(|(&example, own)| labels.class(example).map(|truth| self.add(truth, own)))
    }

    fn finish(&self) -> (Scores, Summary) {
        let scores = self.scores();
        let mut lines = score_lines(&[
            ("accuracy", Some(scores.accuracy)),
            ("balanced accuracy", Some(scores.balanced_accuracy)),
            ("top-5 accuracy", scores.top5),
            ("nll", Some(scores.nll)),
            ("calibration error", Some(scores.ece)),
        ]);
        lines.extend(class_lines("class", scores.classes.iter().map(|name| (name, &scores.per_class[name]))));
        lines.push(String::new());
        let fits_terminal = scores.classes.len() <= WIDEST_MATRIX;
        lines.extend(if fits_terminal { confusion_matrix(&scores) } else { commonest_mistakes(&scores) });
        let summary =
            Summary { score: scores.accuracy, phrase: format!("accuracy {:.1}%", 100.0 * scores.accuracy), lines };
        (Scores::Classification(scores), summary)
    }
}

/// A blank line, and then a table of each class's scores. `noun` heads the column of names.
pub(super) fn class_lines<'a>(noun: &str, classes: impl Iterator<Item = (&'a String, &'a ClassScores)>) -> Vec<String> {
    let line = |(name, class): (&String, &ClassScores)| {
        let [precision, recall] =
            [class.precision, class.recall].map(|it| it.map_or("-".into(), |it| format!("{it:.3}")));
        format!("{:>8} {precision:>10} {recall:>7}  {name}", class.count)
    };
    let heading = [String::new(), format!("{:>8} {:>10} {:>7}  {noun}", "count", "precision", "recall")];
    heading.into_iter().chain(classes.map(line)).collect()
}

fn confusion_matrix(ClassificationScores { classes, confusion, .. }: &ClassificationScores) -> Vec<String> {
    let width = confusion.iter().flatten().max().map_or(0, |most| most.to_string().len()).max(2) + 1;
    let cells = |cells: &[u32]| String::from_iter(cells.iter().map(|cell| format!("{cell:width$}")));
    let numbers = Vec::from_iter(1..=classes.len() as u32);
    let heading =
        ["A row for each true class, and a column for each predicted one".into(), format!("   {}", cells(&numbers))];
    let row = |class: usize| format!("{:2}:{}  {}", numbers[class], cells(&confusion[class]), classes[class]);
    heading.into_iter().chain((0..classes.len()).map(row)).collect()
}

fn commonest_mistakes(ClassificationScores { classes, confusion, .. }: &ClassificationScores) -> Vec<String> {
    let pairs = (0..classes.len()).flat_map(|truth| (0..classes.len()).map(move |predicted| [truth, predicted]));
    let mut mistakes =
        Vec::from_iter(pairs.filter(|&[truth, predicted]| truth != predicted && confusion[truth][predicted] > 0));
    mistakes.order_by_key(|&[truth, predicted]| std::cmp::Reverse(confusion[truth][predicted]));
    let line = |[truth, predicted]: [usize; 2]| {
        format!("{:8}  {} taken for {}", confusion[truth][predicted], classes[truth], classes[predicted])
    };
    let heading = "The commonest mistakes; the JSON output has the whole confusion matrix".into();
    [heading].into_iter().chain(mistakes.into_iter().take(WIDEST_MATRIX).map(line)).collect()
}
