//! Traces of Charm++ programs: summaries, and the full logs that Projections reads.

mod entries;
mod lanes;
mod logs;
mod members;
mod sts;
mod summary;

pub use logs::Logs;
pub use summary::Summary;
