//! What several parsers need: reading files that may be compressed or cut off, listing their records, and
//! knowing well-known libraries.

mod buffer;
pub mod classes;
pub mod files;
mod floats;
mod input;
mod losses;
mod names;
pub mod records;
mod routine_ids;
mod skipped;
pub mod text;

pub use buffer::Buffer;
pub use floats::leading_float;
pub use input::{Compression, Cut, Ending, Input, Piece, inflated_head};
pub use losses::Losses;
pub use names::{Names, ShortName};
pub use routine_ids::RoutineIds;
pub use skipped::{Rejects, Skipped};
