//! The columns of a predicted number.

use serde_json::{Value, json};

use super::predictions::{PredictionColumns, Tabulated};
use crate::data::Numbers;
use crate::model::{Model, Predictions};

impl Tabulated for Numbers {
    fn column_endings(&self) -> &'static [&'static str] {
        &["prediction", "std", "lower", "upper"]
    }

    fn header(&self, _: &Model, _: PredictionColumns) -> [Vec<String>; 2] {
        [["prediction", "std", "lower", "upper"].map(String::from).into(), Vec::new()]
    }

    fn cells(&self, model: &Model, columns: PredictionColumns, (all, index): (&Predictions, usize)) -> [Vec<Value>; 2] {
        let estimate = all.estimates()[index];
        // Digits far below the error are noise. Rounding by the error, and not to significant digits, keeps the
        // precision of a target with a large offset.
        let decimals = 6i32.saturating_sub(estimate.std.log10().floor() as i32);
        let [lower, upper] = model.interval(estimate, columns.interval).unwrap_or_default();
        [[estimate.mean, estimate.std, lower, upper].map(|value| json!(rounded(value, decimals))).into(), Vec::new()]
    }
}

/// The float that is nearest to `value` rounded to `decimals` places, so that it prints with no more digits.
fn rounded(value: f64, decimals: i32) -> f64 {
    // These powers of ten and these whole numbers are exact, so their quotient is rounded only once.
    let power = 10f64.powi(decimals);
    let whole = (value * power).round();
    if (0..=20).contains(&decimals) && whole.abs() < (1u64 << 53) as f64 { whole / power } else { value }
}
