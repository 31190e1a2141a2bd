//! How each kind of field is found unfamiliar, and what that does to its predictions.

mod encoded;
mod images;
mod mixed;
mod recordings;
mod rows;
mod texts;
mod widening;
