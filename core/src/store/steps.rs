//! A track's enters and leaves in order, for writing them out.

use super::Track;
use crate::{Nanos, RoutineId, TimeRange};

/// The start or the end of a span.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub time: Nanos,
    pub routine: RoutineId,
    pub enters: bool,
    /// Whether it enters a span that a routine table counts as a call, rather than one that resumes after a pause.
    pub is_call: bool,
    /// Whether no span of the same routine lies around this one.
    pub is_outermost: bool,
}

impl Track {
    /// Visits the spans that a table of `range` counts, cut to it, until `visit` fails. `extent` is that of the run.
    #[inline]
    pub fn try_steps<E>(
        &self,
        range: TimeRange,
        extent: TimeRange,
        mut visit: impl FnMut(Step) -> Result<(), E>,
    ) -> Result<(), E> {
        let edges = self.first_edge_from(range.start)..self.first_edge_from(range.with_end_of(extent).end);
        let at_end = |time, enters, edge| {
            let code = self.code(edge);
            Step { time, routine: code.top(), enters, is_call: enters, is_outermost: code.outermost() }
        };

        // Spans that end just as the range starts are no part of it.
        let open = self.open_before(edges.start, 0);
        let lasts = |&&leave: &&usize| self.time(leave) > range.start;
        let lasting = self.closing_from(edges.start, 0).iter().take_while(lasts).count();
        open[..lasting].iter().try_for_each(|&edge| visit(at_end(range.start, true, edge)))?;

        let (mut still_open, mut result) = (open.len(), Ok(()));
        self.replay(edges.clone(), |edge| {
            let (code, time) = (edge.code, edge.time);
            if still_open > lasting && !code.enters() && edge.depth_before as usize == still_open {
                still_open -= 1;
            } else if result.is_ok() {
                let routine = if code.enters() { code.top() } else { edge.top_before };
                let is_outermost = code.outermost();
                result = visit(Step { time, routine, enters: code.enters(), is_call: code.is_call(), is_outermost });
            }
        });
        result?;

        let unfinished = self.open_before(edges.end, 0).into_iter().rev();
        unfinished.skip(still_open - lasting).try_for_each(|edge| visit(at_end(range.end, false, edge)))
    }
}
