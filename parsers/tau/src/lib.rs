//! What the TAU Performance System writes: profiles as text, XML or packed, and traces.

mod ids;
mod profile;
mod threads;
mod timers;
mod trace;

pub use profile::{PackedProfile, TextProfile, XmlProfile};
pub use trace::Trace;
