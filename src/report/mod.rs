//! What is made for people to read: a run's HTML report, learning curves, and tables of predictions, suggestions and
//! suspect labels.

mod answers;
mod cells;
mod classes;
mod estimates;
mod explanations;
mod new_rows;
mod numbers;
pub(crate) mod page;
mod plot;
pub(crate) mod predictions;
mod prospects;
mod suggestions;
mod suspects;
mod tags;
mod verdict;

pub(crate) use answers::{Chunks, PredictedRow, PredictedRows};
pub(crate) use estimates::{are_estimate_columns, estimate_table};
pub(crate) use explanations::ExplanationColumns;
pub(crate) use new_rows::new_rows;
pub(crate) use page::{TradeOff, page, section};
pub(crate) use plot::learning_curves;
pub(crate) use predictions::{PredictionColumns, PredictionTable, are_prediction_columns};
pub(crate) use prospects::prospect_table;
pub(crate) use suggestions::{Worksheet, are_suggestion_columns, is_label_column, random_table, suggestion_table};
pub(crate) use suspects::suspect_table;
pub(crate) use verdict::{against_baselines, how_held_out, remarks};

#[doc(hidden)]
pub use crate::profile::profile;
