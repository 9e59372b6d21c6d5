//! Each time that a lane waited for another, and for which.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::clocks::Clocks;
use super::crews::Crews;
use super::meetings::Meeting;
use super::scan::Pause;
use super::study::Study;
use crate::{Class, LaneId, Message, Nanos, RoutineId, TimeRange};

/// A send that needs no receiver can take this long, and so overlap the start of the receive by chance.
const EAGER_SEND_NS: Nanos = 10_000;

/// A call that waits for several reasons counts for the first of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    LateSender,
    Collective,
    LateReceiver,
    /// The lane was idle until it was given work. That is no finding, but the critical path crosses there.
    NoWork,
}

#[derive(Clone, Copy, Debug)]
pub struct Wait {
    pub lane: LaneId,
    pub routine: RoutineId,
    pub reason: Reason,
    /// From the start of the pause until the peer did its part, on the waiting lane's clock.
    pub range: TimeRange,
    /// What counts of that for a finding.
    pub ns: Nanos,
    pub peer: LaneId,
    /// For a collective: when the peer left the one before, on its own clock.
    pub peer_since: Nanos,
}

/// By lane, then in time order, with at most one for a pause.
pub fn find(study: &Study, crews: &Crews, meetings: &[Meeting], clocks: &Clocks) -> Vec<Wait> {
    let finder = Finder { study, clocks };
    let matched = study.run.events.messages.matched.iter().copied();
    let mut messages: Vec<_> =
        matched.filter(|message| message.from != message.to && message.received > study.range.start).collect();
    // In this order, each search in a receiver's pauses ends beside the last, and so in the cache.
    messages.par_sort_unstable_by_key(|message| (message.to, message.received));
    let mut waits: Vec<_> = messages.into_par_iter().filter_map(|message| finder.in_message(message)).collect();
    waits.par_extend(meetings.par_iter().flat_map_iter(|meeting| finder.in_meeting(meeting)));
    for team in &crews.teams {
        for &lane in &team[1..] {
            let idle = study.sheet(lane).scan.pauses.iter().filter(|pause| pause.class == Class::Idle);
            waits.extend(idle.filter_map(|pause| wait(lane, pause, Reason::NoWork, team[0], pause.range.end)));
        }
    }
    waits.par_sort_unstable_by_key(|wait| {
        (wait.lane, wait.range.start, wait.reason, Reverse(wait.range.end), wait.peer)
    });
    waits.dedup_by_key(|wait| (wait.lane, wait.range.start));
    if study.range.start <= study.run.main_phase.unwrap_or(study.run.extent).start {
        // Processes do not start together. That is start-up, though it shows in a lane's first wait.
        for first in waits.chunk_by_mut(|one, next| one.lane == next.lane).map(|own| &mut own[0]) {
            let lead = finder.started_up(first.peer).saturating_sub(finder.started_up(first.lane));
            first.ns -= lead.clamp(0, first.ns);
        }
    }
    waits
}

/// The waits of one lane.
pub fn of_lane(waits: &[Wait], lane: LaneId) -> std::ops::Range<usize> {
    waits.partition_point(|wait| wait.lane < lane)..waits.partition_point(|wait| wait.lane <= lane)
}

fn wait(lane: LaneId, pause: &Pause, reason: Reason, peer: LaneId, until: Nanos) -> Option<Wait> {
    let range = TimeRange::new(pause.range.start, until.min(pause.range.end));
    let ns = if reason == Reason::NoWork { 0 } else { range.duration() };
    (!range.is_empty()).then_some(Wait {
        lane,
        routine: pause.routine,
        reason,
        range,
        ns,
        peer,
        peer_since: Nanos::MAX,
    })
}

struct Finder<'a> {
    study: &'a Study<'a>,
    clocks: &'a Clocks,
}

impl Finder<'_> {
    /// On the common clock. A lane whose clock is ahead seems idle at first, for up to as much.
    fn started_up(&self, lane: LaneId) -> Nanos {
        let mut time = self.study.range.start;
        for pause in &self.study.sheet(lane).scan.pauses {
            time = match pause.class {
                _ if pause.range.start != time => break,
                Class::Startup => pause.range.end,
                Class::Idle => pause.range.end.min(self.clocks.own(lane, self.study.range.start)).max(time),
                _ => break,
            };
        }
        self.clocks.common(lane, time)
    }

    fn in_message(&self, Message { from, to, sent, received, .. }: Message) -> Option<Wait> {
        let receiver = &self.study.sheet(to).scan;
        let Some(receive) = receiver.wait_until(received) else {
            let idle = receiver.idle_until(received)?;
            return wait(to, idle, Reason::NoWork, from, self.clocks.convert(sent, from, to));
        };
        let late_sender =
            wait(to, receive, Reason::LateSender, from, self.clocks.convert(self.call_start(from, sent), from, to));
        late_sender.or_else(|| {
            // A send that is over before its receive begins did not wait for it.
            let posted = self.clocks.convert(receive.range.start, to, from);
            let send = self.study.sheet(from).scan.wait_from(sent).filter(|send| posted < send.range.end)?;
            wait(from, send, Reason::LateReceiver, to, posted).filter(|wait| wait.ns >= EAGER_SEND_NS)
        })
    }

    /// When the call began that sent at `time`. The sender need not be among the lanes in question.
    fn call_start(&self, lane: LaneId, time: Nanos) -> Nanos {
        let start = self.study.layer.track(lane).and_then(|track| {
            let edge = track.first_edge_from(time + 1).checked_sub(1)?;
            (self.study.class(track.code(edge).top()) == Class::Waiting).then(|| track.time(edge))
        });
        start.unwrap_or(time)
    }

    /// Where a member can leave early, as from a broadcast, it waited for the last to enter before it left.
    fn in_meeting(&self, meeting: &Meeting) -> Vec<Wait> {
        let entries = meeting.arrivals.iter().map(|one| (self.clocks.common(one.lane, one.range.start), one));
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|&(time, _)| time);
        let waits = entries.iter().filter_map(|&(own_entry, own)| {
            let pause = self.study.sheet(own.lane).scan.wait_until(own.range.end)?;
            let left = if meeting.holds_all { Nanos::MAX } else { self.clocks.common(own.lane, own.range.end) };
            let &(entry, last) = entries[..entries.partition_point(|&(time, _)| time <= left)].last()?;
            let found = wait(own.lane, pause, Reason::Collective, last.lane, self.clocks.own(own.lane, entry))?;
            (entry > own_entry).then_some(Wait { peer_since: last.since, ..found })
        });
        waits.collect()
    }
}
