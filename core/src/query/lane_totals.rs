//! One lane's totals over a time range, for each grain.

use std::ops::Range;

use super::Period;
use crate::store::{Bins, LooseSpans, Tally, Track};
use crate::{Nanos, RoutineId, Run, TimeRange};

/// A range to total. A call counts if any part of it lies in the range.
#[derive(Clone, Copy, Debug)]
pub(super) struct Window {
    pub range: TimeRange,
    /// At the end of the run, calls of no length at the very end belong to the range too.
    pub includes_end: bool,
}

impl Window {
    pub fn of(run: &Run, period: Period) -> Self {
        let range = period.range(run);
        Self { range, includes_end: range.end == run.extent.end }
    }

    pub fn edges(self, track: &Track) -> Range<usize> {
        track.first_edge_from(self.range.start)..track.first_edge_from(self.range.end + Nanos::from(self.includes_end))
    }

    pub fn holds_call(self, call: TimeRange) -> bool {
        let starts_in_time = call.start < self.range.end + Nanos::from(self.includes_end);
        starts_in_time && (call.end > self.range.start || call.start >= self.range.start)
    }
}

/// What this adds to the gap has no meaning: the caller takes the gap as what remains.
pub(super) fn add_track(tally: &mut Tally, track: &Track, window: Window) {
    let TimeRange { start, end } = window.range;
    let edges = window.edges(track);
    let first = edges.start;
    add_edges(tally, track, edges.clone());

    // An edge brings the time since the edge before it, so both ends of the range need a correction.
    for (edge, time, sign) in [(edges.start, start, -1), (edges.end, end, 1)] {
        if edge > 0 {
            tally.add(track.top_before(edge), 0, 0, sign * (time - track.time(edge - 1)));
        }
        for code in track.open_before(edge, 0).into_iter().map(|enter| track.code(enter)) {
            tally.add(code.top(), 0, if code.outermost() { sign * time } else { 0 }, 0);
        }
    }

    // Calls in progress at the start count, unless they end just then.
    let mut lasting = usize::MAX;
    track.replay(first..track.first_edge_from(start + 1), |edge| {
        lasting = lasting.min((edge.depth_before - u32::from(!edge.code.enters())) as usize);
    });
    for enter in track.open_before(first, 0).into_iter().take(lasting) {
        tally.of(track.code(enter).top()).calls += 1;
        tally.of(track.top_before(enter)).child_calls += 1;
    }
}

/// Adds whole chapters where that leaves less to scan.
fn add_edges(tally: &mut Tally, track: &Track, edges: Range<usize>) {
    let first = track.chapters.partition_point(|chapter| chapter.edges.end <= edges.start);
    for chapter in track.chapters[first..].iter().take_while(|chapter| chapter.edges.start < edges.end) {
        let wanted = chapter.edges.start.max(edges.start)..chapter.edges.end.min(edges.end);
        let Some(rows) = chapter.rows.as_ref().filter(|_| wanted.len() * 2 >= chapter.edges.len()) else {
            scan::<1>(tally, track, wanted);
            continue;
        };
        for row in rows {
            tally.add(row.routine, row.calls.into(), row.inclusive, row.exclusive);
            tally.of(row.routine).child_calls += i64::from(row.child_calls);
        }
        scan::<-1>(tally, track, chapter.edges.start..wanted.start);
        scan::<-1>(tally, track, wanted.end..chapter.edges.end);
    }
}

fn scan<const SIGN: i64>(tally: &mut Tally, track: &Track, edges: Range<usize>) {
    if !edges.is_empty() {
        let mut previous = (track.time(edges.start.saturating_sub(1)), track.top_before(edges.start));
        track.edges.scan(edges, |times, codes| {
            tally.add_edges::<SIGN>(times, codes, &mut previous);
        });
    }
}

pub(super) fn add_loose_spans(tally: &mut Tally, spans: &LooseSpans, window: Window) {
    spans.for_each(|span| {
        if window.holds_call(span.range) {
            let time = span.range.clipped(window.range).duration();
            let is_counted = span.is_call || span.range.start < window.range.start;
            tally.add(span.routine, is_counted.into(), if span.outermost { time } else { 0 }, time);
            tally.add(span.parent, 0, 0, -time);
            tally.of(span.parent).child_calls += i64::from(is_counted);
        }
    });
}

/// A bin that lies partly in the range counts in proportion.
pub(super) fn add_bins(tally: &mut Tally, bins: &Bins, range: TimeRange, is_wanted: impl Fn(RoutineId) -> bool) {
    let sum = |series| {
        let mut sum = 0.0;
        bins.for_each_stretch(series, range, |stretch, value| sum += stretch.duration() as f64 * value as f64);
        sum / bins.width_ns as f64
    };
    for binned in bins.routines.iter().filter(|binned| is_wanted(binned.routine)) {
        let time = (sum(&binned.time) * binned.unit_ns).round() as Nanos;
        tally.add(binned.routine, sum(&binned.calls).round() as i64, time, time);
    }
}

/// Visits each routine that is innermost during `range`, with the time for which it is. Only for ranges of few edges.
pub(super) fn for_each_innermost(track: &Track, range: TimeRange, mut visit: impl FnMut(RoutineId, Nanos)) {
    let edges = track.first_edge_from(range.start)..track.first_edge_from(range.end);
    let mut since = range.start;
    for edge in edges.clone() {
        visit(track.top_before(edge), track.time(edge) - since);
        since = track.time(edge);
    }
    visit(track.top_before(edges.end), range.end - since);
}
