//! Learning from labels that are only limits, such as `>50`.
//!
//! Each such label gets its likely value, which any learner can then learn. Those values follow from the other labels,
//! so each fold computes its own values, from its training labels alone.

use nalgebra::DMatrix;

use super::features::scaled_columns;
use super::problem::Problem;
use super::validate::Folds;
use crate::algorithms::censored::Tobit;
use crate::algorithms::matrix::centred;
use crate::data::{Scaling, Side, mean_and_std};
use crate::model::{LogScale, TargetRange};
use crate::settings::TASK_CLASSIFICATION;
use crate::train::Observer;
use crate::{Error, Result};

/// The problem with likely values in place of its limits. No value leaves the `range`.
pub(super) fn impute<'a>(
    problem: &Problem<'a>,
    folds: &Folds,
    range: TargetRange,
    observer: &mut Observer,
) -> Result<Problem<'a>> {
    let sides = Vec::from_iter((0..problem.labeled.len()).map(|label| problem.side(label)));
    if sides.iter().all(Option::is_none) {
        return Ok(problem.clone());
    } else if sides.iter().filter(|side| side.is_none()).count() < 3 {
        return Err(Error::input(format!(
            "nearly every label is only a limit; give three measured ones, or use {TASK_CLASSIFICATION}"
        )));
    }
    let points = &points(problem, observer)?;
    let labels = &problem.values;
    let log = LogScale::fit(labels).filter(|_| labels.iter().all(|&label| label >= 0.0));
    let values_from = |used: &[usize]| {
        let on_scale = |log: Option<LogScale>| {
            let scaled = Vec::from_iter(labels.iter().map(|&label| log.map_or(label, |log| log.apply(label))));
            let (mean, std) = mean_and_std(&Vec::from_iter(used.iter().map(|&label| scaled[label])));
            let values = &Vec::from_iter(scaled.iter().map(|value| (value - mean) / std));
            let imputed = Tobit { points, values, sides: &sides }.impute(used)?;
            // With the slopes of the map, the likelihoods of the two scales can be compared.
            let log_slope = |&label: &usize| -std.ln() - log.map_or(0.0, |_| scaled[label]);
            let likelihood = imputed.log_likelihood + imputed.measured.iter().map(log_slope).sum::<f64>();
            let unscaled = |value: f64| log.map_or(mean + std * value, |log| (mean + std * value).exp() - log.offset);
            Some((likelihood, Vec::from_iter(imputed.values.into_iter().map(unscaled))))
        };
        let both = on_scale(None).into_iter().chain(log.and_then(|log| on_scale(Some(log))));
        let likely = both.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(labels.to_vec(), |(_, values)| values);
        let value = |label: usize| match sides[label] {
            // Where no label is negative, the value stays above 0, so that learners can still take its logarithm.
            Some(Side::Below) if log.is_some() => range.clamp(likely[label].max(labels[label] / 20.0)),
            Some(_) if likely[label].is_finite() => range.clamp(likely[label]),
            Some(_) | None => labels[label],
        };
        Vec::from_iter((0..labels.len()).map(value))
    };
    let of_folds = folds.splits().into_iter().map(|split| values_from(&split.training).into()).collect();
    Ok(problem.with_likely_values(values_from(&Vec::from_iter(0..labels.len())).into(), of_folds))
}

/// A column for each label, with a mean squared length of 1.
fn points(problem: &Problem, observer: &mut Observer) -> Result<DMatrix<f64>> {
    let points = match problem.data.table() {
        Some((columns, rows)) => {
            scaled_columns(&Scaling::fit_straight(columns, rows, &Default::default()), problem.data, &problem.labeled)
        }
        // Without features, each limit only moves by what the spread of the other labels suggests.
        _ if problem.featurizer().is_err() => DMatrix::zeros(1, problem.labeled.len()),
        _ => {
            let features = problem.features("", observer)?;
            features.values.select_columns(&features.columns_of(&problem.labeled))
        }
    };
    let points = centred(points).cast::<f64>();
    let length = points.norm() / (points.ncols() as f64).sqrt();
    Ok(points / length.max(1e-12))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Key;
    use crate::data::Labels;
    use crate::gpu::{Gpu, GpuOptions};
    use crate::recipes::{Options, toy_data};

    #[test]
    fn the_values_that_a_fold_learns_owe_nothing_to_the_labels_that_it_holds_out() -> Result<()> {
        let gpu = Gpu::open(GpuOptions { device: Some("cpu".into()), ..Default::default() })?;
        let mut data = toy_data::data("table", false, 24, 0);
        data.censored.0.extend((2..24).step_by(3).map(|example| (example, Side::Above)));
        let folds = Folds::new(&data, (0..24).collect(), 2, Key(0), |_| false);
        let split = &folds.splits()[0];
        let mut learned = Vec::new();
        for changed in [&Vec::new(), &split.held_out, &split.training] {
            let mut data = data.clone();
            if let Labels::Values(values) = &mut data.labels {
                changed
                    .iter()
                    .for_each(|&label| values[label] = values[label].map(|it| if it == 1.0 { 1.7 } else { it }));
            }
            let options = Options::default();
            let problem =
                impute(&Problem::new(&gpu, &data, &options, &None), &folds, TargetRange::default(), &mut |_| Ok(()))?;
            let limits = split.training.iter().filter(|&label| label % 3 == 2);
            learned.push(Vec::from_iter(limits.map(|&label| problem.values_in(Some(split.fold))[label])));
        }
        assert!(learned[0].iter().all(|&value| value > 2.0) && learned[0] == learned[1] && learned[0] != learned[2]);
        Ok(())
    }
}
