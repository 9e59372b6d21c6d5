//! A module for each group of tables.

pub mod billion;
pub mod commands;
pub mod open;
pub mod shapes;
pub mod shards;
pub mod window;

/// The share of an input's size that its small form has.
const SMALL: f64 = 0.1;
