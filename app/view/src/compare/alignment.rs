//! The moment of each run that is put at zero on a shared axis.

use std::collections::BTreeSet;

use raceway_core::query::Period;
use raceway_core::{MarkerKind, Nanos, Run};

use super::Matching;

/// A program that sets more markers than this numbers them, and the later ones are not offered.
const OFFERED_MARKERS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// Of the period that counts.
    Start,
    /// The first marker with this text.
    Marker(String),
    /// The first call of the routine with this name in the first run that has it.
    FirstCall(String),
}

fn bookmarks(run: &Run) -> impl Iterator<Item = raceway_core::Marker<'_>> {
    run.events.markers.since(MarkerKind::Bookmark, Nanos::MIN)
}

impl Anchor {
    /// The markers that every run has, in the baseline's order.
    pub fn shared_markers(matching: &Matching) -> Vec<String> {
        let texts = |run| bookmarks(run).take(OFFERED_MARKERS).map(|marker| marker.text);
        let mut sets: Vec<BTreeSet<_>> = matching.runs.iter().map(|run| texts(run).collect()).collect();
        texts(&matching.runs[0]).filter(|text| sets.iter_mut().all(|set| set.remove(text))).map(String::from).collect()
    }

    /// `None` if the run has no such moment.
    pub fn time_in(&self, matching: &Matching, index: usize, period: Period) -> Option<Nanos> {
        let run = &matching.runs[index];
        match self {
            Self::Start => Some(period.range(run).start),
            Self::Marker(text) => bookmarks(run).find(|marker| marker.text == text).map(|marker| marker.time),
            Self::FirstCall(name) => {
                let entry = (0..matching.entry_count()).find(|&entry| matching.routine(entry).name == *name)?;
                let (routine, layer) = (matching.routine_in(entry, index)?, matching.layer(index));
                let calls = run.lane_ids().filter_map(|lane| layer.track(lane)?.next_span(routine, Nanos::MIN));
                calls.map(|span| span.range.start).min()
            }
        }
    }
}
