//! A profile, whatever its encoding.

use raceway_core::Statistics;
use raceway_core::store::TotalsTable;
use rustc_hash::FxHashSet;

use super::dictionary::Dictionary;
use super::measurement::Measurement;
use crate::threads::ThreadId;

/// A thread, or with a file for each metric, one of its files.
#[derive(Debug, Default)]
pub struct Thread {
    pub id: ThreadId,
    /// Calls are the same by every metric.
    pub measurements: Vec<Measurement>,
    pub user_events: Vec<(u32, Statistics)>,
    pub has_lost_timers: bool,
}

/// The threads whose rows are kept. The others still count for the run's length.
pub enum Wanted {
    All,
    Only(FxHashSet<ThreadId>),
}

impl Wanted {
    pub fn sift(&self, mut thread: Thread) -> Thread {
        if matches!(self, Self::Only(ids) if !ids.contains(&thread.id)) {
            thread.measurements.iter_mut().for_each(|measurement| measurement.rows = TotalsTable::default());
            thread.user_events = Vec::new();
        }
        thread
    }
}

/// From `count max min mean sumsqr`, as the text and XML encodings order them.
pub fn user_event_statistics([count, max, min, mean, sum_of_squares]: [f64; 5]) -> Statistics {
    Statistics::from_sum_of_squares(count, min, max, mean, sum_of_squares)
}

#[derive(Debug, Default)]
pub struct Profile {
    pub dictionary: Dictionary,
    pub threads: Vec<Thread>,
    /// Of the first thread.
    pub metadata: Vec<(String, String)>,
    pub warnings: Vec<String>,
    /// The most that any thread has.
    pub snapshots: u64,
}
