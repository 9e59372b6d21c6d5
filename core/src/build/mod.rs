//! What parsers fill. Nesting, repairs, message matching and warnings are written here, once for all formats.
//!
//! The parts for one lane stand alone, so that parsers fill them in parallel and hand them over afterwards.

mod layer;
mod messages;
mod run;
mod samples;
mod track;

pub use layer::LayerBuilder;
pub use messages::{Channel, MessageEnds, Pairing};
pub use run::RunBuilder;
pub use samples::SampleTrackBuilder;
pub use track::{Repairs, TrackBuilder};
