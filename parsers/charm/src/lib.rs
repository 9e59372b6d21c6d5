//! Traces of Charm++ programs.

mod entries;
mod sts;
mod summary;

pub use summary::Summary;
