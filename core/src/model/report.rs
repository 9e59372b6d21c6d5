use std::fmt::Debug;

use crate::query::LaneSet;
use crate::{LaneId, Sheet, TimeRange};

/// A table that only one format can give, such as a runtime's garbage collections. It is made when it is asked for,
/// which may read the run's files again.
pub trait Report: Debug + Send + Sync {
    fn name(&self) -> &'static str;

    /// One sentence on the table, and on what a click on a row does.
    fn meaning(&self) -> &'static str;

    /// The table for a part of the run, and a key for each of its rows. The error is a message.
    fn sheet(&self, range: TimeRange, lanes: &LaneSet) -> Result<(Sheet, Vec<u64>), String>;

    /// Where on the timeline that row's subject was, in time order.
    fn places(&self, _key: u64, _range: TimeRange, _lanes: &LaneSet) -> Vec<(LaneId, TimeRange)> {
        Vec::new()
    }

    /// Whether each of those places leads to the next.
    fn are_places_joined(&self) -> bool {
        false
    }
}
