//! How each kind of target is audited, and how its learning curve is measured.

mod classes;
mod numbers;
mod tags;
