//! How several numeric targets correlate, and which rows are on the Pareto front of each pair.

use serde_json::{Value, json};

use super::glimpses::short_id;
use super::sample::some_of;
use crate::Result;
use crate::algorithms::acquisition::undominated;
use crate::data::{Dataset, Examples, mean_and_std};
use crate::metrics::{Estimate, rounded_for};
use crate::model::Predictions;
use crate::ordering::OrderBy;
use crate::report::plot::{GREY, Plot, colour};

/// The limit on labeled rows, and separately on unlabeled rows.
const MOST_ROWS: usize = 500;
const MOST_PAIRS: usize = 6;
const MOST_LISTED: usize = 8;
/// Below this size, a correlation is called slight.
const SLIGHT: f64 = 0.25;

/// Each target's value in the same rows.
#[derive(Default)]
pub(crate) struct TradeOff {
    rows: Vec<usize>,
    ids: Vec<String>,
    /// A name, and for each row a value and whether it was measured.
    targets: Vec<(String, Vec<(f64, bool)>)>,
}

impl TradeOff {
    /// Adds a target, if it is numeric. A row's value is its label, or else what `predict` gives.
    pub fn add(&mut self, data: &Dataset, predict: impl FnOnce(&Examples) -> Result<Predictions>) -> Result<()> {
        if self.rows.is_empty() {
            self.rows = [data.unlabeled(), data.labeled()].map(|all| some_of(&all, MOST_ROWS)).concat();
            self.ids = self.rows.iter().map(|&i| data.origin.id(i)).collect();
        }
        let is_same = |(&i, id): (&usize, &String)| i < data.examples.len() && data.origin.id(i) == *id;
        if data.schema.task().is_numeric() && self.rows.iter().zip(&self.ids).all(is_same) {
            let predicted = predict(&data.examples.select(&self.rows))?;
            let value =
                |(&i, it): (&usize, &Estimate)| data.labels.number(i).map_or((it.mean, false), |label| (label, true));
            let values = self.rows.iter().zip(predicted.estimates()).map(value);
            self.targets.push((data.schema.target.clone().unwrap_or_default(), values.collect()));
        }
        Ok(())
    }

    pub(super) fn section(&self) -> Result<Vec<Value>> {
        let pairs = (0..self.targets.len()).flat_map(|b| (0..b).map(move |a| [a, b]));
        pairs.take(MOST_PAIRS).map(|pair| self.of_pair(pair)).collect()
    }

    fn of_pair(&self, pair: [usize; 2]) -> Result<Value> {
        let [(across, xs), (up, ys)] = pair.map(|target| &self.targets[target]);
        let [(x_mean, x_std), (y_mean, y_std)] =
            [xs, ys].map(|all| mean_and_std(&Vec::from_iter(all.iter().map(|it| it.0))));
        let points = Vec::from_iter(xs.iter().zip(ys).map(|(x, y)| ([x.0, y.0], x.1 && y.1)));
        let products = points.iter().map(|([x, y], _)| (x - x_mean) / x_std * (y - y_mean) / y_std);
        let correlation = products.sum::<f64>() / points.len() as f64;
        // The report knows no goal, so it draws the front along which the two targets conflict.
        let sign = if correlation > 0.0 { -1.0 } else { 1.0 };
        let front = undominated(&Vec::from_iter(points.iter().map(|&([x, y], _)| vec![x, sign * y])));
        let dots = points.iter().map(|&(at, is_measured)| ((at, None), if is_measured { colour(1) } else { GREY }));
        let mut dots = Vec::from_iter(dots);
        dots.order_by_key(|dot| dot.1 != GREY);
        let lines = vec![(String::new(), front.iter().map(|&i| (points[i].0, None)).collect())];
        let row = |&i: &usize| {
            json!([short_id(&self.ids[i]), rounded_for(xs[i].0, x_std), rounded_for(ys[i].0, y_std), points[i].1])
        };
        Ok(json!({
            "names": [across, up],
            "rise_together": correlation > 0.0,
            "is_slight": correlation.abs() < SLIGHT || correlation.is_nan(),
            "svg": Plot { dots, lines, ..Plot::new(across, up) }.svg()?,
            "rows": Vec::from_iter(front.iter().step_by(front.len().div_ceil(MOST_LISTED).max(1)).map(row)),
        }))
    }
}
