//! How the predictions of each kind of target are scored and widened.

mod classes;
mod numbers;
mod tags;

pub(super) use classes::LEAST_TRUST;
pub(super) use numbers::DRIFT_PER_RANGE;
