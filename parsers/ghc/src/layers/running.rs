//! Running time by START and STOP routine: whenever a thread runs, its open routines are on its capability's stack.

use raceway_core::build::{LayerBuilder, TrackBuilder};
use raceway_core::{Class, LaneId, Nanos, Routine, RoutineId};

use super::pairing::Pairing;
use super::walk::walk;
use super::{BY_ROUTINE, MOST_OPEN_ROUTINES, Scheduled};
use crate::schedule::Activity;

/// A thread's whole stack is added again at each of its turns. Past this depth, only the innermost routine is.
const DEEPEST: usize = 128;

pub fn layer(log: &Scheduled, pairing: &Pairing) -> (LayerBuilder, Option<String>) {
    let (mut layer, runtime) = log.covering_layer(BY_ROUTINE);
    let outside = layer.add_apart(Routine::filler("Outside START/STOP", Class::Useful));
    let outside = log.has_scheduler_events.then_some(outside);
    let routines = log.intern_routines(&mut layer);
    let mut tracks: Vec<Option<Box<TrackBuilder>>> = log.schedules.iter().map(|_| None).collect();
    let mut is_too_deep = false;

    walk(log.schedules, |cap, slice, _, stack: &mut Vec<RoutineId>| {
        let track = &mut **tracks[cap].get_or_insert_default();
        let is_timed = match slice.activity {
            Activity::Running(_) => true,
            Activity::Unscheduled => !log.has_scheduler_events,
            _ => false,
        };
        if is_timed {
            resume_from(0, stack, outside, slice.range.start, track);
        }
        for bracket in pairing.matched(log.schedules, cap, slice) {
            let routine = routines[bracket.label as usize];
            if bracket.is_start {
                if stack.len() == MOST_OPEN_ROUTINES {
                    continue;
                }
                if is_timed {
                    track.leave_to(bracket.time, stack.len().min(DEEPEST - 1));
                    track.enter(bracket.time, routine);
                }
                stack.push(routine);
                is_too_deep |= stack.len() > DEEPEST;
            } else if let Some(depth) = stack.iter().rposition(|&open| open == routine) {
                stack.remove(depth);
                if is_timed {
                    resume_from(depth, stack, outside, bracket.time, track);
                }
            }
        }
        track.leave_to(slice.range.end, 0);
        if let Some(routine) = runtime.of(slice.activity) {
            track.span(slice.range, routine);
        }
    });

    for (lane, track) in (0..).map(LaneId).zip(tracks) {
        track.into_iter().for_each(|mut track| layer.set_track(lane, track.finish()));
    }
    let warning = format!("START messages nest deeper than {DEEPEST}. Inclusive running times below that are too low.");
    (layer, is_too_deep.then_some(warning))
}

/// Makes the track show `stack`, which it already does up to `depth`.
#[inline]
fn resume_from(depth: usize, stack: &[RoutineId], outside: Option<RoutineId>, time: Nanos, track: &mut TrackBuilder) {
    let (shown, outer) = (depth.min(DEEPEST - 1), stack.len().min(DEEPEST - 1));
    track.leave_to(time, shown);
    stack[shown..outer].iter().for_each(|&routine| track.resume(time, routine));
    let innermost = if stack.is_empty() { outside } else { stack[outer..].last().copied() };
    if let Some(routine) = innermost {
        track.resume(time, routine);
    }
}
