//! How the predictions of each kind of target are scored and widened.

mod classes;
mod numbers;
mod tags;
