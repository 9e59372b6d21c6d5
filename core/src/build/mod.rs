//! What parsers fill. Nesting, repairs, message matching and warnings are written here, once for all formats.
//!
//! The parts for one lane stand alone, so that parsers fill them in parallel and hand them over afterwards.

mod collectives;
mod layer;
mod messages;
mod part;
mod reach;
mod run;
mod samples;
mod track;

pub use collectives::Collectives;
pub use layer::LayerBuilder;
pub use messages::{Channel, MessageEnds, Pairing};
pub use part::{Excerpt, LaneSieve, Part, Share, Sieve};
pub use reach::Reach;
pub use run::RunBuilder;
pub use samples::SampleTrackBuilder;
pub use track::{Callee, Crossing, Repairs, TrackBuilder};
