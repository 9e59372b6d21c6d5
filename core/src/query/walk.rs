//! Visits the spans of a track, each with the stack around it.

use super::Span;
use super::lane_totals::Window;
use crate::store::{Code, Track};
use crate::{Nanos, RoutineId, TimeRange, Totals};

/// A span, at the moment when it or the range ends.
pub(super) struct Ended<'a> {
    /// Outermost first, with the span's own routine last.
    pub stack: &'a [RoutineId],
    /// How many frames have stayed on the stack since the last visit.
    pub kept: usize,
    /// Of the part in the range. The inclusive time counts even inside a span of the same routine.
    pub totals: Totals,
    /// Whether no span of the same routine lies around it.
    pub is_outermost: bool,
}

struct Frame {
    start: Nanos,
    code: Code,
    callees_ns: Nanos,
}

struct Stack {
    routines: Vec<RoutineId>,
    frames: Vec<Frame>,
    kept: usize,
    window: Window,
}

impl Stack {
    #[inline]
    fn push(&mut self, start: Nanos, code: Code) {
        self.routines.push(code.top());
        self.frames.push(Frame { start, code, callees_ns: 0 });
    }

    #[inline]
    fn pop(&mut self, end: Nanos, visit: &mut impl FnMut(Ended, Span, bool)) {
        let Some(Frame { start, code, callees_ns }) = self.frames.pop() else { return };
        let (range, depth) = (TimeRange { start, end }, self.frames.len());
        if self.window.holds_call(range) {
            let inclusive = end.min(self.window.range.end) - start.max(self.window.range.start);
            self.frames.last_mut().into_iter().for_each(|caller| caller.callees_ns += inclusive);
            let calls = i64::from(code.is_call() || start < self.window.range.start);
            let totals = Totals { calls, child_calls: 0, inclusive, exclusive: inclusive - callees_ns };
            let ended = Ended { stack: &self.routines, kept: self.kept, totals, is_outermost: code.outermost() };
            visit(ended, Span { routine: code.top(), range, depth: depth as u32 }, code.is_call());
            self.kept = depth;
        }
        self.kept = self.kept.min(depth);
        self.routines.pop();
    }
}

/// `visit` also gets the whole span, and whether it begins a call rather than continues one.
#[inline]
pub(super) fn walk(track: &Track, window: Window, mut visit: impl FnMut(Ended, Span, bool)) {
    let edges = window.edges(track);
    let mut stack = Stack { routines: Vec::new(), frames: Vec::new(), kept: 0, window };
    track.open_before(edges.start, 0).into_iter().for_each(|enter| stack.push(track.time(enter), track.code(enter)));
    track.replay(edges.clone(), |edge| {
        if edge.code.enters() { stack.push(edge.time, edge.code) } else { stack.pop(edge.time, &mut visit) }
    });
    track.closing_from(edges.end, 0).into_iter().rev().for_each(|leave| stack.pop(track.time(leave), &mut visit));
}
