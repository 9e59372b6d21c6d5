//! The Open Trace Format family.

mod otf2;

pub use otf2::Otf2;
