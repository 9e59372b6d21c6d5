//! Finding single spans on a track.

use std::ops::Range;

use crate::store::{Chapter, ChapterRow, Track};
use crate::{Nanos, RoutineId, TimeRange};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub routine: RoutineId,
    pub range: TimeRange,
    /// How many spans lie around it.
    pub depth: u32,
}

impl Track {
    /// The spans that hold `time`, outermost first.
    pub fn stack_at(&self, time: Nanos) -> Vec<Span> {
        self.spans_across(self.first_edge_from(time + 1), 0).collect()
    }

    /// The spans at least `least_ns` long that reach into `range`. The cost follows `range / least_ns`, not the spans.
    pub fn long_spans(&self, range: TimeRange, least_ns: Nanos) -> Vec<Span> {
        let (mut stack, mut found) = (Vec::<Span>::new(), Vec::new());
        self.probe(range, least_ns, |time, next_edge| {
            while stack.pop_if(|span| span.range.end <= time).is_some() {}
            for span in self.spans_across(next_edge, stack.len() as u32) {
                stack.push(span);
                found.extend(Some(span).filter(|span| span.range.duration() >= least_ns));
            }
        });
        found
    }

    /// Like `long_spans`, for the stretches in which one routine is innermost and the stack does not change.
    pub fn long_stretches(&self, range: TimeRange, least_ns: Nanos) -> Vec<(RoutineId, TimeRange)> {
        let mut found = Vec::new();
        self.probe(range, least_ns, |_, next_edge| {
            let routine = self.top_before(next_edge);
            if routine != RoutineId::GAP {
                let stretch = TimeRange::new(self.time(next_edge - 1), self.time(next_edge));
                found.extend((stretch.duration() >= least_ns).then_some((routine, stretch)));
            }
        });
        found
    }

    /// The start or end of a span that is closest to `time`.
    pub fn nearest_edge(&self, time: Nanos) -> Option<Nanos> {
        let next = self.first_edge_from(time);
        (next.saturating_sub(1)..self.edge_count().min(next + 1)).map(|e| self.time(e)).min_by_key(|t| t.abs_diff(time))
    }

    /// The first span of `routine` that begins at or after `time`.
    pub fn next_span(&self, routine: RoutineId, time: Nanos) -> Option<Span> {
        let edges = self.first_edge_from(time)..self.edge_count();
        self.first_span(routine, self.edges_near(routine, edges).flatten())
    }

    /// The last span of `routine` that begins before `time`.
    pub fn previous_span(&self, routine: RoutineId, time: Nanos) -> Option<Span> {
        self.first_span(routine, self.edges_near(routine, 0..self.first_edge_from(time)).flatten().rev())
    }

    /// False only if no call of `routine` is on the track.
    pub(super) fn has(&self, routine: RoutineId) -> bool {
        self.edges_near(routine, 0..self.edge_count()).next().is_some()
    }

    fn first_span(&self, routine: RoutineId, mut edges: impl Iterator<Item = usize>) -> Option<Span> {
        // The routine is tested first, since a branch on entering would be mispredicted half of the time.
        let enter =
            edges.find(|&edge| Some(self.code(edge)).is_some_and(|code| code.top() == routine && code.enters()))?;
        self.spans_across(enter + 1, self.depth_before(enter)).next()
    }

    /// The parts of `edges` in chapters that may have anything of `routine`.
    fn edges_near(&self, routine: RoutineId, edges: Range<usize>) -> impl DoubleEndedIterator<Item = Range<usize>> {
        self.chapters.iter().filter_map(move |Chapter { edges: own, rows }| {
            let shared = own.start.max(edges.start)..own.end.min(edges.end);
            let has_row = |rows: &[ChapterRow]| rows.iter().any(|row| { row.routine } == routine);
            (!shared.is_empty() && rows.as_deref().is_none_or(has_row)).then_some(shared)
        })
    }

    /// The spans open just before `edge`, without the `skipped` outermost.
    fn spans_across(&self, edge: usize, skipped: u32) -> impl Iterator<Item = Span> {
        let ends = self.open_before(edge, skipped).into_iter().zip(self.closing_from(edge, skipped));
        ends.zip(skipped..).map(|((enter, leave), depth)| Span {
            routine: self.code(enter).top(),
            range: TimeRange::new(self.time(enter), self.time(leave)),
            depth,
        })
    }

    /// Visits a moment, and the first edge after it, in every stretch of `range` that is `step` long or lies at its ends.
    fn probe(&self, range: TimeRange, step: Nanos, mut visit: impl FnMut(Nanos, usize)) {
        let mut time = range.start;
        while time < range.end {
            let next_edge = self.first_edge_from(time + 1);
            if next_edge == self.edge_count() {
                break;
            }
            visit(time, next_edge);
            time = (time + step).min(range.end - 1).max(self.time(next_edge));
        }
    }
}
