//! The single calls of one routine.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;

use super::lane_totals::Window;
use super::walk::walk;
use super::{Scope, Span};
use crate::{Grain, LaneId, Nanos, RoutineId, Run};

/// How many of the longest calls are kept.
const LISTED_CALLS: usize = 200;

/// The calls that lie in a scope, wholly or in part, each with its whole length.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Calls {
    /// Sorted.
    pub lengths: Vec<Nanos>,
    /// The longest first. A lightweight thread's call has the lane on which it began, and no depth.
    pub longest: Vec<(LaneId, Span)>,
    /// How many of them continue a call that was interrupted.
    pub continued: usize,
}

impl Calls {
    /// Only those whose length is in `lengths`.
    pub fn of(run: &Run, scope: &Scope, routine: RoutineId, lengths: Range<Nanos>) -> Self {
        let (layer, window) = (run.layer(scope.layer), Window::of(run, scope.period));
        let pieces = scope.lanes.fold(<(Self, Nanos)>::default, |(calls, least_listed), lane| {
            let mut add = |span: Span, is_call: bool| {
                let length = span.range.duration();
                if span.routine == routine && lengths.contains(&length) {
                    calls.lengths.push(length);
                    calls.continued += usize::from(!is_call);
                    calls.longest.extend((length >= *least_listed).then_some((lane, span)));
                    if calls.longest.len() == 2 * LISTED_CALLS {
                        calls.keep_longest();
                        *least_listed = calls.longest[LISTED_CALLS - 1].1.range.duration();
                    }
                }
            };
            match layer.grain(lane) {
                Grain::Spans(track) if track.has(routine) => walk(track, window, |_, span, is_call| add(span, is_call)),
                Grain::LooseSpans(spans) => spans.for_each(|span| {
                    if window.holds_call(span.range) {
                        add(Span { routine: span.routine, range: span.range, depth: 0 }, span.is_call);
                    }
                }),
                _ => {}
            }
        });
        let mut all = Self::default();
        for (mut piece, _) in pieces {
            all.lengths.append(&mut piece.lengths);
            all.longest.append(&mut piece.longest);
            all.continued += piece.continued;
        }
        all.lengths.par_sort_unstable();
        all.keep_longest();
        all
    }

    fn keep_longest(&mut self) {
        self.longest.sort_by_key(|&(lane, span)| (Reverse(span.range.duration()), span.range.start, lane));
        self.longest.truncate(LISTED_CALLS);
    }

    /// The least length that `percent` of the calls do not exceed.
    pub fn percentile(&self, percent: usize) -> Option<Nanos> {
        self.lengths.get((self.lengths.len() * percent).div_ceil(100).saturating_sub(1)).copied()
    }

    pub fn count_in(&self, lengths: Range<Nanos>) -> usize {
        let below = |bound| self.lengths.partition_point(|&length| length < bound);
        below(lengths.end) - below(lengths.start)
    }
}
