//! The one pass over all of a lane's spans. It keeps the few that the analyses need.

use crate::store::Track;
use crate::{Class, LaneId, LayerId, Nanos, RoutineId, Run, TimeRange};

/// A call is long if it takes this part of the period itself, so a lane has at most this many.
const LONG_CALLS: Nanos = 400;

/// A stretch without useful work. A waiting call is one pause with the waiting calls inside it.
#[derive(Clone, Copy, Debug)]
pub struct Pause {
    pub range: TimeRange,
    pub routine: RoutineId,
    pub class: Class,
    /// Whether a call begins with it.
    pub is_call: bool,
}

impl Pause {
    /// Whether the lane had time for more work.
    pub fn is_stall(&self) -> bool {
        matches!(self.class, Class::Waiting | Class::Idle)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct LongCall {
    pub routine: RoutineId,
    pub range: TimeRange,
    pub exclusive_ns: Nanos,
}

/// Cut to the period, in time order.
#[derive(Default)]
pub struct Scan {
    pub pauses: Vec<Pause>,
    /// Of useful routines. They end in the period.
    pub long_calls: Vec<LongCall>,
    /// When the stack first changes after the period.
    next_change: Nanos,
    period_end: Nanos,
}

impl Scan {
    /// `classes` is by routine.
    pub fn of(run: &Run, lane: LaneId, classes: &[Class], range: TimeRange) -> Self {
        let empty = Track::default();
        let track = run.layer(LayerId::PRIMARY).track(lane).unwrap_or(&empty);
        let edges = track.first_edge_from(range.start)..track.first_edge_from(range.end + 1);
        let next_change = if edges.end < track.edge_count() { track.time(edges.end) } else { range.end };
        let mut scan = Self { next_change, period_end: range.end, ..Self::default() };

        let pause_from = |time, routine: RoutineId, is_call, depth| {
            let class = classes[routine.index()];
            (class != Class::Useful).then_some((Pause { range: TimeRange::at(time), routine, class, is_call }, depth))
        };
        let mut open = pause_from(range.start, track.top_before(edges.start), false, track.depth_before(edges.start));
        let least_ns = (range.duration() / LONG_CALLS).max(1);
        // By depth: when the span began, and its exclusive time so far.
        let mut frames = vec![(range.start, 0); track.max_depth() as usize + 2];
        let mut since = range.start;
        track.replay(edges, |edge| {
            let (depth, top, enters) = (edge.depth_before as usize, edge.code.top(), edge.code.enters());
            frames[depth].1 += edge.time - std::mem::replace(&mut since, edge.time);
            frames[depth + 1] = (edge.time, 0);
            let (start, exclusive_ns) = frames[depth];
            if exclusive_ns >= least_ns && !enters && classes[edge.top_before.index()] == Class::Useful {
                let range = TimeRange::new(start, edge.time);
                scan.long_calls.push(LongCall { routine: edge.top_before, range, exclusive_ns });
            }
            if open.is_none() && classes[top.index()] == Class::Useful {
                return;
            }
            let depth = if enters { edge.depth_before + 1 } else { edge.depth_before - 1 };
            if let Some((pause, own_depth)) = open {
                if pause.class == Class::Waiting && classes[top.index()] == Class::Waiting && depth >= own_depth {
                    return;
                }
                scan.add(pause, edge.time);
            }
            open = pause_from(edge.time, top, edge.code.is_call(), depth);
        });
        open.into_iter().for_each(|(pause, _)| scan.add(pause, range.end));
        if run.lane(lane).unrecorded_in(range).next().is_some() {
            scan.set_apart_unrecorded(run, lane);
        }
        scan
    }

    #[inline]
    fn add(&mut self, pause: Pause, end: Nanos) {
        if pause.is_call || end > pause.range.start {
            self.pauses.push(Pause { range: TimeRange::new(pause.range.start, end), ..pause });
        }
    }

    fn set_apart_unrecorded(&mut self, run: &Run, lane: LaneId) {
        let lane = run.lane(lane);
        self.long_calls.retain(|call| lane.unrecorded_in(call.range).next().is_none());
        for mut pause in std::mem::take(&mut self.pauses) {
            for lost in lane.unrecorded_in(pause.range) {
                self.add(pause, lost.start);
                self.add(Pause { range: lost, class: Class::Unknown, is_call: false, ..pause }, lost.end);
                (pause.range.start, pause.is_call) = (lost.end, false);
            }
            self.add(pause, pause.range.end);
        }
    }

    /// The waiting call that something completes in at `time`, which may be the very moment of its return.
    pub fn wait_until(&self, time: Nanos) -> Option<&Pause> {
        let index = self.pauses.partition_point(|pause| pause.range.start < time).checked_sub(1)?;
        let pause = &self.pauses[index];
        let end = if pause.range.end == self.period_end { self.next_change } else { pause.range.end };
        (pause.class == Class::Waiting && time <= end).then_some(pause)
    }

    /// The waiting call that something starts in at `time`, which may be the very moment of its entry.
    pub fn wait_from(&self, time: Nanos) -> Option<&Pause> {
        let index = self.pauses.partition_point(|pause| pause.range.start <= time).checked_sub(1)?;
        Some(&self.pauses[index]).filter(|pause| pause.class == Class::Waiting && time < pause.range.end)
    }

    /// The idle time that work starting at `time` ends, with at most the scheduler's overhead between them.
    pub fn idle_until(&self, mut time: Nanos) -> Option<&Pause> {
        let before = &self.pauses[..self.pauses.partition_point(|pause| pause.range.start < time)];
        let mut adjoining = before.iter().rev().take(2).take_while(|pause| {
            pause.range.end >= std::mem::replace(&mut time, pause.range.start)
                && (pause.class != Class::Overhead || !pause.is_call)
        });
        adjoining.find(|pause| pause.class == Class::Idle)
    }
}

/// Visits the innermost routine for each stretch of `range`, with the stretch's length.
#[inline]
pub fn for_each_stretch(track: Option<&Track>, range: TimeRange, mut visit: impl FnMut(RoutineId, Nanos)) {
    let (mut since, mut top) = (range.start, RoutineId::GAP);
    if let Some(track) = track {
        let edges = track.first_edge_from(range.start + 1)..track.first_edge_from(range.end);
        top = track.top_before(edges.start);
        track.edges.scan(edges, |times, codes| {
            for (&time, &code) in times.iter().zip(codes) {
                visit(top, time - since);
                (since, top) = (time, code.top());
            }
        });
    }
    visit(top, range.end - since);
}
