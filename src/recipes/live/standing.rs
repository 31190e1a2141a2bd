//! How good the live model is, and whether more labels still make it better.
//!
//! Only fair labels are scored, whose examples were picked without regard to the model. Labels that the model asked for
//! are harder than new examples, and labels that were confirmed from its own guesses are easier.

use nalgebra::DMatrix;
use serde::Serialize;

use super::LiveModel;
use super::model::losses;
use crate::Result;
use crate::data::mean_and_spread;
use crate::metrics::{Metric, TagCounts, accuracy_error, constant_f1, ranked, tags_from};
use crate::model::Predictions;

const FEWEST_TO_SCORE: usize = 5;
const FEWEST_FOR_TREND: usize = 15;
const FEWEST_PER_CLASS_FOR_FLAT: usize = 10;
/// The curve has a point at each of these eighths of the labels.
const EIGHTHS: [usize; 5] = [1, 2, 4, 6, 8];
/// What doubling the labels must gain to count: in the probability of the true class, or as a share of the error.
const LEAST_GAIN: f64 = 0.02;

#[derive(Clone, Serialize)]
pub struct Standing {
    /// What the scores are.
    pub metric: Metric,
    pub score: f64,
    pub standard_error: f64,
    /// The score of the commonest class or tags, or of the mean.
    pub baseline: f64,
    /// How many labels were scored.
    pub scored: usize,
    /// The score on those same labels, after learning from fewer of all labels.
    pub curve: Vec<(usize, f64)>,
    pub trend: Trend,
}

/// What the second half of the labels has gained over the first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    Rising,
    Flat,
    Unclear,
}

impl Standing {
    /// `None` while there are too few fair labels.
    pub fn of(model: &LiveModel) -> Result<Option<Self>> {
        let labels = &model.sample.labels;
        let fair = Vec::from_iter((0..labels.len()).filter(|&i| labels[i].is_fair));
        if fair.len() < FEWEST_TO_SCORE {
            return Ok(None);
        }
        let truths = Vec::from_iter(fair.iter().map(|&i| labels[i].value));
        let predict =
            |means: &DMatrix<f64>| model.calibrated(means.select_columns(&fair).as_slice(), &vec![0.0; fair.len()]);
        let metric = model.metric();
        let last = predict(&model.held_out.0);
        let mut curve = Vec::new();
        let mut trend = Trend::Unclear;
        for eighths in EIGHTHS {
            let count = model.sample.whole_blocks((labels.len() * eighths / 8).max(2));
            if count == labels.len() {
                curve.push((count, score(model, &last, &truths)));
                break;
            }
            let earlier = predict(&model.sample.held_out_means(count, model.setting)?);
            curve.push((count, score(model, &earlier, &truths)));
            if eighths == 4 && fair.len() >= FEWEST_FOR_TREND {
                trend = trend_between(model, &earlier, &last, &truths);
            }
        }
        curve.dedup_by_key(|point| point.0);
        let score = score(model, &last, &truths);
        let scored = fair.len() as f64;
        let (standard_error, baseline) = match metric.is_share() {
            true if model.tag_threshold().is_some() => {
                let parts = TagCounts::parts_of_f1(&tag_counts(model, &last, &truths));
                (
                    standard_error(&parts),
                    constant_f1(truths.iter().map(|&truth| model.sample.subject.tags(truth).unwrap_or_default())),
                )
            }
            true => {
                let commonest = truths.iter().map(|own| truths.iter().filter(|it| *it == own).count()).max();
                (accuracy_error(score, scored), commonest.unwrap_or(0) as f64 / scored)
            }
            false => {
                let squares =
                    Vec::from_iter(losses(&model.sample.subject, &last, &truths).iter().map(|error| error * error));
                (standard_error(&squares) / (2.0 * score).max(f64::MIN_POSITIVE), mean_and_spread(&truths).1)
            }
        };
        // A model that has learned nothing yet, or has a label or two of each class, has a flat curve that will still
        // rise.
        let lead = metric.lead(score, baseline);
        let has_enough = labels.len() >= FEWEST_PER_CLASS_FOR_FLAT * model.held_out.0.nrows();
        if trend == Trend::Flat && !(has_enough && lead > 2.0 * standard_error) {
            trend = Trend::Unclear;
        }
        Ok(Some(Self { metric, score, standard_error, baseline, scored: fair.len(), curve, trend }))
    }
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

fn standard_error(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied());
    (mean(values.iter().map(|value| (value - centre).powi(2))) / (values.len() - 1) as f64).sqrt()
}

/// None unless the model guesses tags.
fn tag_counts(model: &LiveModel, predictions: &Predictions, truths: &[f64]) -> Vec<TagCounts> {
    let counts = |(i, &truth): (usize, &f64)| {
        Some(TagCounts::of(
            model.sample.subject.tags(truth)?,
            &tags_from(predictions.outputs(i), model.tag_threshold()?),
        ))
    };
    truths.iter().enumerate().filter_map(counts).collect()
}

fn score(model: &LiveModel, predictions: &Predictions, truths: &[f64]) -> f64 {
    let is_right = |(i, &truth): (usize, &f64)| f64::from(ranked(predictions.outputs(i))[0] == truth as usize);
    match model.metric().is_share() {
        true if model.tag_threshold().is_some() => TagCounts::total(tag_counts(model, predictions, truths)).f1(),
        true => mean(truths.iter().enumerate().map(is_right)),
        false => mean(losses(&model.sample.subject, predictions, truths).iter().map(|error| error * error)).sqrt(),
    }
}

fn trend_between(model: &LiveModel, half: &Predictions, whole: &Predictions, truths: &[f64]) -> Trend {
    let [before, after] = [half, whole].map(|predictions| losses(&model.sample.subject, predictions, truths));
    let loss = mean(before.iter().copied());
    // Where the true class gets little probability, a small gain is a large share of it.
    let unit = if model.metric().is_share() { (2.0 * (1.0 - loss)).min(1.0) } else { loss }.max(f64::MIN_POSITIVE);
    let gains = Vec::from_iter(before.iter().zip(after).map(|(before, after)| (before - after) / unit));
    match (mean(gains.iter().copied()), standard_error(&gains)) {
        (gain, error) if gain > LEAST_GAIN.max(1.5 * error) => Trend::Rising,
        (gain, error) if gain + 1.5 * error < 2.0 * LEAST_GAIN => Trend::Flat,
        _ => Trend::Unclear,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::Key;
    use crate::algorithms::matrix::Matrix;
    use crate::recipes::live::{Label, LiveFeatures, Subject};

    fn draw(row: usize, column: usize) -> f64 {
        (Key(4).at(row).at(column).0 % 1000) as f64 / 500.0 - 1.0
    }

    /// On 120 points of this width. Point `i` is drawn with the seed `twin(i)`.
    fn standing(
        width: usize,
        twin: fn(usize) -> usize,
        classes: Option<usize>,
        label: impl Fn(usize) -> Label,
    ) -> Option<Standing> {
        let points = Matrix::from_fn(width, 120, |axis, i| (draw(twin(i), axis) * (3.0 / width as f64).sqrt()) as f32);
        let features = Arc::new(LiveFeatures::of_points(points, Matrix::zeros(width, 0)));
        Standing::of(
            &LiveModel::fit(&features, &Vec::from_iter((0..120).map(label)), Subject { classes, ..Subject::default() })
                .unwrap()?,
        )
        .unwrap()
    }

    fn fair(example: usize, value: impl Into<f64>) -> Label {
        Label { example, value: value.into(), group: None, is_fair: true }
    }

    #[test]
    fn labels_that_are_noise_score_like_chance_even_if_each_has_a_copy() {
        let noise = standing(8, |i| i / 2, Some(2), |i| fair(i, draw(i / 2, 99) > 0.0)).unwrap();
        assert!(noise.score < 0.68 && noise.trend != Trend::Rising, "{}", noise.score);
    }

    #[test]
    fn one_or_two_labels_of_each_class_never_show_that_more_would_not_help() {
        for classes in [120, 60] {
            let few = standing(8, |i| i, Some(classes), |i| fair(i, (i % classes) as u32)).unwrap();
            assert_ne!(few.trend, Trend::Flat);
        }
    }

    /// 120 points in the plane, and a name at each end of the first axis.
    fn plane() -> Arc<LiveFeatures> {
        let points = Matrix::from_fn(2, 120, |axis, i| draw(i, axis) as f32);
        Arc::new(LiveFeatures::of_points(points, Matrix::from_column_slice(2, 2, &[-1.0, 0.0, 1.0, 0.0])))
    }

    #[test]
    fn tags_are_scored_by_their_f1() {
        let tag_sets = Some(vec![vec![], vec![0], vec![1], vec![0, 1]]);
        let labels =
            Vec::from_iter((0..120).map(|i| fair(i, u32::from(draw(i, 0) > 0.0) + 2 * u32::from(draw(i, 1) > 0.0))));
        let model = LiveModel::fit(&plane(), &labels, Subject { classes: Some(2), tag_sets, names: Vec::new() });
        let Standing { metric, score, baseline, .. } = Standing::of(&model.unwrap().unwrap()).unwrap().unwrap();
        assert!(metric == Metric::MicroF1 && score > 0.9 && baseline < 0.75, "{score} {baseline}");
    }

    #[test]
    fn names_give_guesses_before_any_label_and_yield_to_labels_that_contradict_them() {
        let right_share = |labels: usize, names: [usize; 2]| {
            let labels = Vec::from_iter((0..labels).map(|i| fair(i, draw(i, 0) > 0.0)));
            let subject = Subject { classes: Some(2), tag_sets: None, names: names.map(Some).into() };
            let model = LiveModel::fit(&plane(), &labels, subject).unwrap().unwrap();
            let truths = Vec::from_iter((60..120).map(|i| f64::from(draw(i, 0) > 0.0)));
            score(&model, &model.predict(&Vec::from_iter(60..120)), &truths)
        };
        assert_eq!([right_share(0, [0, 1]), right_share(0, [1, 0])], [1.0, 0.0]);
        assert!(right_share(20, [1, 0]) > 0.85);
    }

    #[test]
    fn only_fair_labels_are_scored() {
        let with_fair =
            |count| standing(2, |i| i, Some(2), |i| Label { is_fair: i < count, ..fair(i, draw(i, 0) > 0.0) });
        assert!(with_fair(4).is_none() && with_fair(30).is_some_and(|it| it.scored == 30 && it.score > 0.85));
    }

    #[test]
    fn the_trend_rises_while_there_is_more_to_learn_and_is_flat_after() {
        let hard = standing(60, |i| i, None, |i| fair(i, (0..60).map(|axis| draw(i, axis)).sum::<f64>())).unwrap();
        assert!(hard.trend == Trend::Rising && hard.score < 0.5 * hard.baseline && hard.curve[0].1 > 2.0 * hard.score);
        let learned = standing(1, |i| i, None, |i| fair(i, draw(i, 0) + 0.5 * draw(i, 99))).unwrap();
        assert!(learned.trend != Trend::Rising && (learned.score - 0.29).abs() < 0.05, "{}", learned.score);
    }
}
