//! The Open Trace Formats. OTF 1 is text and OTF2 binary; they share their name, their clocks and much of their model.

mod clock;
mod otf1;
mod otf2;
mod vocabulary;
mod write;

pub use otf1::Otf1;
pub use otf2::Otf2;
pub use write::OTF2_WRITER;
