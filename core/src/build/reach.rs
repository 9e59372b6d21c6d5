//! How far a run's times reach, and whether an end of that is absurd.

use crate::{Nanos, TimeRange};

/// A time is absurd if it alone lies this many times the run's length outside it, and at least a minute.
const ABSURD_LENGTHS: Nanos = 1000;
const LEAST_ABSURD_NS: Nanos = 60_000_000_000;

/// Fewer edges than this do not show how long a run is.
const LEAST_EDGES: u64 = 16;

/// The two earliest and the two latest of some moments, outermost first.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    earliest: [Nanos; 2],
    latest: [Nanos; 2],
    edges: u64,
}

impl Default for Reach {
    fn default() -> Self {
        Self { earliest: [Nanos::MAX; 2], latest: [Nanos::MIN; 2], edges: 0 }
    }
}

impl Reach {
    pub fn cover(&mut self, range: TimeRange) {
        self.add(range.start);
        self.add(range.end);
    }

    #[inline]
    pub fn add_edge(&mut self, time: Nanos) {
        self.add(time);
        self.edges += 1;
    }

    /// For times that rise.
    pub fn add_edges(&mut self, times: &[Nanos]) {
        let (Some(&first), Some(&last)) = (times.first(), times.last()) else { return };
        let inner = [times.iter().find(|&&time| time > first), times.iter().rfind(|&&time| time < last)];
        inner.into_iter().flatten().chain([&first, &last]).for_each(|&time| self.add(time));
        self.edges += times.len() as u64;
    }

    pub fn merge(&mut self, other: Self) {
        let times = other.earliest.into_iter().chain(other.latest);
        times.filter(|time| ![Nanos::MIN, Nanos::MAX].contains(time)).for_each(|time| self.add(time));
        self.edges += other.edges;
    }

    #[inline]
    fn add(&mut self, time: Nanos) {
        let ([first, second], [last, before_last]) = (self.earliest, self.latest);
        if time != first {
            self.earliest = [first.min(time), second.min(first.max(time))];
        }
        if time != last {
            self.latest = [last.max(time), before_last.max(last.min(time))];
        }
    }

    pub fn whole(self) -> Option<TimeRange> {
        (self.earliest[0] <= self.latest[0]).then(|| TimeRange::new(self.earliest[0], self.latest[0]))
    }

    /// Without an absurd time at either end.
    pub fn credible(self) -> Option<TimeRange> {
        let (whole, inner) = (self.whole()?, TimeRange::new(self.earliest[1], self.latest[1]));
        if self.edges < LEAST_EDGES || inner.is_empty() {
            return Some(whole);
        }
        let is_absurd = |gap: Nanos, rest: Nanos| gap > rest.saturating_mul(ABSURD_LENGTHS).max(LEAST_ABSURD_NS);
        let (before, after) = (inner.start - whole.start, whole.end - inner.end);
        let (both, length) = (is_absurd(before.min(after), inner.duration()), inner.duration());
        Some(TimeRange::new(
            if both || is_absurd(before, length + after) { inner.start } else { whole.start },
            if both || is_absurd(after, length + before) { inner.end } else { whole.end },
        ))
    }
}
