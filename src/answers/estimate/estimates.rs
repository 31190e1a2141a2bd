//! The estimates of all quantities, over all the data and in each part.

use serde::Serialize;

use super::interval::{Evidence, best_weight};
use super::question::Question;
use super::sample::{FEWEST_CLUSTERS, Shortfall};
use super::survey::{Known, Survey, clusters, count_of};
use crate::data::{list, mean_and_spread};
use crate::notices::warning;

/// The answer to a [`Question`].
#[derive(Serialize)]
pub struct Estimates {
    /// Those of all the data come first.
    pub(crate) rows: Vec<Row>,
    pub(crate) are_shares: bool,
    /// How many labels the estimates rest on, and how many examples they are of.
    pub(crate) labels: usize,
    pub(crate) examples: usize,
    pub(crate) unlabeled: usize,
}

/// One quantity's mean over some examples.
#[derive(Serialize)]
pub(crate) struct Row {
    /// The name of the part, or `None` for all the data.
    pub by: Option<String>,
    pub quantity: String,
    /// The estimate and the ends of its interval. `None` for a part with too few labels.
    pub estimate: Option<[f64; 3]>,
    /// The same, without the model.
    pub labels_alone: Option<[f64; 3]>,
    /// How many more random labels, drawn from all the data, the wanted precision would take.
    pub more_labels: Option<usize>,
}

impl Estimates {
    /// The half-width of the widest interval over all the data.
    pub(crate) fn widest_reach(&self) -> f64 {
        let overall = self.rows.iter().filter(|row| row.by.is_none());
        overall.filter_map(|row| row.estimate.map(reach_of)).fold(0.0, f64::max)
    }

    /// How many more random labels would shrink an interval's half-width from `reach` to `wanted`. A variance is
    /// proportional to 1 / labels - 1 / examples. The count is cautious, as it assumes that the model gets no better.
    pub(crate) fn more_labels(&self, reach: f64, wanted: f64) -> usize {
        if reach <= wanted {
            return 0;
        }
        let [labels, examples] = [self.labels, self.examples].map(|count| count as f64);
        let needed = (examples.recip() + (wanted / reach).powi(2) * (labels.recip() - examples.recip())).recip();
        (needed.ceil() as usize).saturating_sub(self.labels).min(self.unlabeled)
    }
}

fn reach_of([_, lower, upper]: [f64; 3]) -> f64 {
    (upper - lower) / 2.0
}

impl Survey<'_> {
    pub(crate) fn answer(&self, question: &Question) -> Result<Estimates, Shortfall> {
        let sample = self.sample()?;
        let weight = best_weight(&self.evidence(&sample, &|_| true));
        let mut rows = self.rows(None, &sample, &|_| true, weight, question.level);
        let mut lacking = Vec::new();
        if let Some(parts) = &question.by {
            for (index, name) in parts.names.iter().enumerate() {
                let is_in_part = |example: usize| parts.of_examples[example] == index;
                let own = self.rows(Some(name), &sample, &is_in_part, weight, question.level);
                lacking.extend(own.iter().any(|row| row.estimate.is_none()).then_some(name));
                rows.extend(own);
            }
        }
        if !lacking.is_empty() {
            let finding = format!("there is no estimate for {}", list(&lacking));
            warning!(
                "too_few_labels_in_part",
                finding,
                format!("a part needs {FEWEST_CLUSTERS} independent random labels")
            );
        }
        let examples = self.examples.len();
        let unlabeled = examples - self.labels.len();
        let empty =
            Estimates { rows: Vec::new(), are_shares: self.are_shares, labels: sample.len(), examples, unlabeled };
        for row in &mut rows {
            row.more_labels =
                row.estimate.zip(question.within).map(|(own, wanted)| empty.more_labels(reach_of(own), wanted));
        }
        Ok(Estimates { rows, ..empty })
    }

    /// For each quantity, what is known of the examples that `is_wanted` accepts. The `sample` is of those examples.
    fn evidence<'a>(&self, sample: &'a [&'a Known], is_wanted: &dyn Fn(usize) -> bool) -> Vec<Evidence<'a>> {
        let examples = self.examples.iter().filter(|&&example| is_wanted(example)).count();
        let predictions = Vec::from_iter(self.predictions.iter().filter(|(example, _)| is_wanted(*example)));
        let of_quantity = |quantity: usize| {
            let predictions = predictions.iter().map(|(_, own)| own[quantity]).collect();
            Evidence { quantity, is_share: self.are_shares, examples, sample, predictions }
        };
        (0..self.names.len()).map(of_quantity).collect()
    }

    fn rows(
        &self,
        by: Option<&String>,
        sample: &[&Known],
        is_wanted: &dyn Fn(usize) -> bool,
        weight: f64,
        level: f64,
    ) -> Vec<Row> {
        let labels = Vec::from_iter(self.labels.iter().filter(|label| is_wanted(label.example)));
        let sample = Vec::from_iter(sample.iter().copied().filter(|label| is_wanted(label.example)));
        let has_enough = count_of(&clusters(&sample)) >= FEWEST_CLUSTERS;
        let row = |(evidence, name): (Evidence, &String)| {
            let estimate = |weight: f64| match labels.len() {
                0 => None,
                count if count == evidence.examples => {
                    Some([mean_and_spread(&Vec::from_iter(labels.iter().map(|it| it.values[evidence.quantity]))).0; 3])
                }
                _ => has_enough.then(|| evidence.estimate(weight, level)),
            };
            Row {
                by: by.cloned(),
                quantity: name.clone(),
                estimate: estimate(weight),
                labels_alone: estimate(0.0),
                more_labels: None,
            }
        };
        self.evidence(&sample, is_wanted).into_iter().zip(&self.names).map(row).collect()
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand::seq::index;

    use super::*;
    use crate::Key;
    use crate::data::{Dataset, Examples, Pick};

    const EXAMPLES: usize = 600;

    /// The share of 90% intervals that hold the truth, and their mean width over that of the labels alone. `example`
    /// gives a value and its prediction from two random numbers. Examples come in groups of `group_len` equal ones.
    fn coverage(are_shares: bool, group_len: usize, predicted: usize, example: fn([f64; 2]) -> [f64; 2]) -> [f64; 2] {
        const DRAWS: usize = 400;
        let mut rng = Key(3).rng();
        let data = &Dataset::regression(Examples::rows(vec![[0.0]; EXAMPLES]).unwrap(), vec![None; EXAMPLES]).unwrap();
        let all = Vec::from_iter((0..EXAMPLES / group_len).flat_map(|_| vec![example(rng.random()); group_len]));
        let truth = all.iter().map(|[value, _]| value).sum::<f64>() / EXAMPLES as f64;
        let mut totals = [0.0; 2];
        for _ in 0..DRAWS {
            let known = |example: usize| {
                let [value, prediction] = all[example];
                let group = Some(example / group_len);
                Known { example, values: vec![value], held_out: Some(vec![prediction]), pick: Pick::Drawn, group }
            };
            let groups = index::sample(&mut rng, EXAMPLES / group_len, 60 / group_len).into_iter();
            let labels = groups.flat_map(|group| group * group_len..(group + 1) * group_len).map(known).collect();
            let predictions =
                index::sample(&mut rng, EXAMPLES, predicted).into_iter().map(|i| (i, vec![all[i][1]])).collect();
            let survey = Survey {
                data,
                examples: (0..EXAMPLES).collect(),
                names: vec!["y".into()],
                are_shares,
                labels,
                predictions,
            };
            let row = survey.answer(&Question::default()).ok().unwrap().rows.remove(0);
            let own @ [_, lower, upper] = row.estimate.unwrap();
            totals[0] += f64::from((lower..=upper).contains(&truth));
            totals[1] += reach_of(own) / reach_of(row.labels_alone.unwrap());
        }
        totals.map(|total| total / DRAWS as f64)
    }

    #[test]
    fn intervals_hold_their_level_and_are_as_narrow_as_the_model_is_good() {
        let biased: fn([f64; 2]) -> [f64; 2] = |[x, noise]| [x + 0.2 * noise, x + 5.0];
        for (name, [held, width], widths) in [
            ("a good model with a bias", coverage(false, 1, EXAMPLES, biased), 0.15..0.25),
            ("a useless model", coverage(false, 1, EXAMPLES, |[x, noise]| [x, 9.0 * noise]), 0.97..1.001),
            ("groups", coverage(false, 4, EXAMPLES, biased), 0.15..0.25),
            ("few predictions", coverage(false, 1, 200, biased), 0.4..0.55),
            (
                "a share",
                coverage(true, 1, EXAMPLES, |[x, noise]| [f64::from(x + 0.3 * noise > 0.8), f64::from(x > 0.65)]),
                0.4..0.7,
            ),
        ] {
            assert!((0.86..0.95).contains(&held) && widths.contains(&width), "{name}: {held}, {width}");
        }
        let [held, _] = coverage(true, 1, EXAMPLES, |[x, _]| [f64::from(x < 0.02), 0.0]);
        assert!(held >= 0.86, "a rare class that the model misses: {held}");
    }
}
