//! The values that a number can take. A share or a percentage is known by its `%`, or by labels that crowd a bound.
//! Labels that merely lie within 0 to 100 show nothing.

use super::planner::Planner;
use crate::data::Schema;
use crate::model::TargetRange;
use crate::notices::Notice;
use crate::recipes::flags::flag;
use crate::settings::RANGE;
use crate::{Error, Result};

/// Labels crowd a bound if this share of them, and this many, lie within a fiftieth of the range from it.
const CROWDED_SHARE: f64 = 0.1;
const FEWEST_IN_CROWD: usize = 5;

impl Planner<'_> {
    pub fn choose_range(&mut self, values: &[f64]) -> Result<()> {
        let flags = &self.flags;
        if let Some(range) = flag!(flags.range) {
            if let Some(label) = values.iter().position(|&value| range.clamp(value) != value) {
                let id = self.data.origin.id(self.data.labeled()[label]);
                let value = values[label];
                return Err(Error::input(format!(
                    "id {id} is {value}, which is outside {RANGE}; correct one of the two"
                )));
            }
            self.plan.range = range;
        } else if let Some((most, reason)) = upper_bound(&self.data.schema, values) {
            self.plan.range = TargetRange(Some(0.0), Some(most));
            self.say(
                Notice::note("range", format!("predictions stay within 0 to {most}, as {reason}"))
                    .with_remedy(format!("{RANGE} overrides this")),
            );
        }
        Ok(())
    }
}

/// The greatest value of a share or a percentage, and what shows that the labels are one.
fn upper_bound(schema: &Schema, values: &[f64]) -> Option<(f64, &'static str)> {
    let most = [1.0, 100.0].into_iter().find(|most| values.iter().all(|value| (0.0..=*most).contains(value)))?;
    let name = schema.target.as_deref().unwrap_or_default().to_lowercase();
    let is_in_name = name.contains('%')
        || name.split(|c: char| !c.is_alphabetic()).any(|it| ["percent", "percentage", "pct"].contains(&it));
    if schema.style.label_unit == "%" || is_in_name {
        return Some((100.0, "the target is a percentage"));
    }
    let between =
        |low: f64, high: f64| values.iter().filter(|&&value| (low * most..=high * most).contains(&value)).count();
    let is_crowded = |count: usize| count >= FEWEST_IN_CROWD && count as f64 >= CROWDED_SHARE * values.len() as f64;
    // Labels that lie close together just below the bound, like body temperatures in Fahrenheit, have no pile at it.
    let piles_at_top =
        is_crowded(between(0.98, 1.0)) && (between(1.0, 1.0) >= 3 || between(0.99, 1.0) > between(0.97, 0.99));
    // Rainfall crowds 0 too, but grows ever rarer towards its greatest value. A share stays as common up to its bound.
    let fills_range =
        between(0.8, 1.0) >= 4 && between(0.88, 1.0) > 0 && 5 * between(0.8, 1.0) >= 2 * between(0.6, 0.8);
    (piles_at_top || (is_crowded(between(0.0, 0.02)) && fills_range))
        .then_some((most, "many labels lie at one end of that range"))
}
