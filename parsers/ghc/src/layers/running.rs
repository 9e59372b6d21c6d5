//! Running time by START and STOP routine: whenever a thread runs, its open routines are on its capability's stack.

use raceway_core::build::{LayerBuilder, TrackBuilder};
use raceway_core::{Class, LaneId, LoadError, Nanos, Routine, RoutineId};
use rayon::prelude::*;

use super::{BY_ROUTINE, MOST_OPEN_ROUTINES, RuntimeRoutines, Scheduled, Share, take_latest};
use crate::schedule::{Activity, Schedule, Slice, Slices};
use crate::script::Turn;

/// A thread's whole stack is added again at each of its turns. Past this depth, only the innermost routine is.
const DEEPEST: usize = 128;

/// What is on a lane when no START and STOP routine is.
#[derive(Clone, Copy)]
struct Backdrop {
    runtime: RuntimeRoutines,
    /// `None` if the log has no scheduler events.
    outside: Option<RoutineId>,
}

struct Lane<'a> {
    track: TrackBuilder,
    /// The spans that are open on it.
    depth: usize,
    slices: Slices<'a>,
    /// The slice that has begun, and whether a thread's stack is on the track during it.
    current: Option<Slice>,
    is_timed: bool,
    backdrop: Backdrop,
}

pub fn layer(log: &Scheduled, shares: Vec<Share>) -> Result<(LayerBuilder, Option<String>), LoadError> {
    let (mut layer, runtime) = log.covering_layer(BY_ROUTINE);
    let outside = layer.add_apart(Routine::filler("Outside START/STOP", Class::Useful));
    let backdrop = Backdrop { runtime, outside: log.has_scheduler_events.then_some(outside) };
    let routines = log.intern_routines(&mut layer);

    let build = |Share { script, lanes, work }| {
        let lane = |(lane, is_own): (usize, bool)| is_own.then(|| Box::new(Lane::new(&log.schedules[lane], backdrop)));
        let mut lanes: Vec<_> = lanes.into_iter().enumerate().map(lane).collect();
        let mut deepest = 0;
        script.play(work, |turn, brackets, stack: &mut Vec<RoutineId>| {
            let mut lane = lanes[usize::from(turn.cap)].as_deref_mut().filter(|_| turn.row != Turn::NO_ROW);
            lane.iter_mut().for_each(|lane| lane.go_to(turn.row as usize, stack));
            let mut lane = lane.filter(|lane| lane.is_timed);
            for (time, code) in brackets {
                let routine = routines[code.label() as usize];
                if code.is_start() {
                    if stack.len() == MOST_OPEN_ROUTINES {
                        continue;
                    }
                    if let Some(lane) = &mut lane {
                        lane.leave_to(time, stack.len().min(DEEPEST - 1));
                        lane.track.enter(time, routine);
                        lane.depth += 1;
                    }
                    stack.push(routine);
                    deepest = deepest.max(stack.len());
                } else if let Some((depth, _)) = take_latest(stack, |&open| open == routine)
                    && let Some(lane) = &mut lane
                {
                    lane.resume_from(depth, stack, time);
                }
            }
        })?;
        let finish = |(id, lane): (u32, Option<Box<Lane>>)| {
            let mut lane = lane?;
            lane.go_to(usize::MAX, &[]);
            Some((LaneId(id), lane.track.finish()))
        };
        Ok(((0..).zip(lanes).filter_map(finish).collect::<Vec<_>>(), deepest))
    };
    let mut is_too_deep = false;
    for (tracks, deepest) in shares.into_par_iter().map(build).collect::<Result<Vec<_>, LoadError>>()? {
        tracks.into_iter().for_each(|(lane, track)| layer.set_track(lane, track));
        is_too_deep |= deepest > DEEPEST;
    }
    let warning = format!("START messages nest deeper than {DEEPEST}. Inclusive running times below that are too low.");
    Ok((layer, is_too_deep.then_some(warning)))
}

impl<'a> Lane<'a> {
    fn new(schedule: &'a Schedule, backdrop: Backdrop) -> Self {
        Self {
            track: TrackBuilder::default(),
            depth: 0,
            slices: schedule.slices(),
            current: None,
            is_timed: false,
            backdrop,
        }
    }

    /// Makes slice `row` the current one, with `stack` at its start. Nothing is open in those before it.
    #[inline]
    fn go_to(&mut self, row: usize, stack: &[RoutineId]) {
        while self.slices.taken() <= row {
            if let Some(Slice { activity, range }) = self.current {
                self.leave_to(range.end, 0);
                self.backdrop.runtime.of(activity).into_iter().for_each(|routine| self.track.span(range, routine));
            }
            self.current = self.slices.next();
            let Some(Slice { activity, range }) = self.current else { return };
            self.is_timed = match activity {
                Activity::Running(_) => true,
                Activity::Unscheduled => self.backdrop.outside.is_none(),
                _ => false,
            };
            if self.is_timed {
                let stack = if self.slices.taken() > row { stack } else { &[] };
                self.resume_from(0, stack, range.start);
            }
        }
    }

    #[inline(always)]
    fn leave_to(&mut self, time: Nanos, depth: usize) {
        while self.depth > depth {
            self.track.leave_innermost(time);
            self.depth -= 1;
        }
    }

    /// Makes the track show `stack`, which it already does up to `depth`.
    #[inline(always)]
    fn resume_from(&mut self, depth: usize, stack: &[RoutineId], time: Nanos) {
        let (shown, outer) = (depth.min(DEEPEST - 1), stack.len().min(DEEPEST - 1));
        self.leave_to(time, shown);
        stack[shown..outer].iter().for_each(|&routine| self.track.resume(time, routine));
        self.depth = outer;
        let innermost = if stack.is_empty() { self.backdrop.outside } else { stack[outer..].last().copied() };
        if let Some(routine) = innermost {
            self.track.resume(time, routine);
            self.depth += 1;
        }
    }
}
