//! Raceway's model of a parallel run, the builder that parsers fill, and every query.
//!
//! Data flows one way: a [`Format`] decodes files into a [`build::RunBuilder`], which makes an immutable [`Run`],
//! which the functions of [`query`] read. Nothing here names a trace format or a GUI type.

pub mod analysis;
pub mod build;
mod error;
mod format;
mod model;
mod progress;
pub mod query;
pub mod store;
mod time;

pub use error::LoadError;
pub use format::*;
pub use model::*;
pub use progress::Progress;
pub use time::{Nanos, TIME_LIMIT, TimeRange};
