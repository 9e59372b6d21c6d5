//! The chain of work that decided how long the period took.

use super::clocks::Clocks;
use super::study::{Study, largest};
use super::waits::{self, Wait};
use crate::{Class, LaneId, LaneKind, Nanos, RoutineId, TimeRange};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CriticalPath {
    /// From first to last. Each is on its own lane's clock, so they adjoin unless the clocks disagree.
    pub segments: Vec<(LaneId, TimeRange)>,
    /// The exclusive time on the path, the largest first.
    pub routines: Vec<(RoutineId, Nanos)>,
}

/// Walks back from the lane that finished last, and crosses at each wait to the lane that ended it.
pub(super) fn walk(study: &Study, waits: &[Wait], clocks: &Clocks) -> Option<CriticalPath> {
    let ends = study.recorded(LaneKind::Cpu).iter().map(|&lane| (lane, clocks.common(lane, finish(study, lane))));
    let (mut lane, end) = largest(ends)?;
    let mut time = clocks.own(lane, end);

    // No wait is crossed twice, so the walk ends even where clocks make a circle of them.
    let mut ahead: Vec<_> = study.run.lane_ids().map(|lane| &waits[waits::of_lane(waits, lane)]).collect();
    let mut segments = Vec::new();
    loop {
        let own = &mut ahead[lane.index()];
        let earlier = &own[..own.partition_point(|wait| wait.range.start < time)];
        let is_in_question = |wait: &Wait| study.scope.lanes.contains(wait.peer);
        let Some(index) = earlier.iter().rposition(is_in_question) else { break };
        let Wait { range, peer, .. } = earlier[index];
        *own = &earlier[..index];
        let crossing = range.end.min(time);
        segments.push((lane, TimeRange::new(crossing, time)));
        (lane, time) = (peer, clocks.convert(crossing, lane, peer).min(study.range.end));
    }
    segments.push((lane, TimeRange::new(study.range.start, time)));
    segments.retain(|(_, range)| !range.is_empty());
    segments.reverse();
    let (mut routines, layer) = (study.spent_in(&segments), study.run.layer(study.scope.layer));
    routines.sort_by_key(|&(routine, ns)| (std::cmp::Reverse(ns), layer.tie_break(routine)));
    Some(CriticalPath { routines, segments })
}

/// When a lane had nothing left to do but shut down.
fn finish(study: &Study, lane: LaneId) -> Nanos {
    let mut end = study.range.end;
    for pause in study.sheet(lane).scan.pauses.iter().rev() {
        if pause.range.end < end || !matches!(pause.class, Class::Idle | Class::Startup | Class::Unknown) {
            break;
        }
        end = pause.range.start;
    }
    end
}
