//! The library as another program uses it, and the order of its modules.

mod imports;
mod layers;
mod rules;
mod runtime;
