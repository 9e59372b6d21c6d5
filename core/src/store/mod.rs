//! The columns that hold the bulk of a run.

mod bins;
mod column;
mod edges;
mod loose;
mod recorded;
mod steps;
mod tally;
mod track;

pub use bins::{BinnedRoutine, Bins, Series, SeriesBuilder};
pub use column::{BLOCK_LEN, Column, ColumnBuilder};
pub(crate) use edges::{Edges, EdgesBuilder};
pub use loose::{LooseSpan, LooseSpans, LooseSpansBuilder};
pub use recorded::{RecordedTotals, Renumbering, TotalsTable};
pub use steps::Step;
pub(crate) use tally::Tally;
pub use track::Track;
pub(crate) use track::{Chapter, ChapterRow, Code, Edge, Nesting};

/// Moves the items to memory of their exact size, and leaves a short list its room for the next lane.
pub(crate) fn drained<T>(list: &mut Vec<T>) -> Box<[T]> {
    if list.len() < 1024 { list.drain(..).collect() } else { std::mem::take(list).into() }
}
