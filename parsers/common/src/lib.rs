//! What several parsers need: reading files that may be compressed or cut off, listing their records, and
//! knowing well-known libraries.

pub mod classes;
pub mod files;
mod input;
mod names;
pub mod records;
mod routine_ids;
mod senseless;
pub mod text;

pub use input::{Compression, Cut, Ending, Input, Piece, inflated_head};
pub use names::Names;
pub use routine_ids::RoutineIds;
pub use senseless::SenselessLines;
