//! Collective operations and barriers, each with all its members.

use rustc_hash::{FxHashMap, FxHashSet};

use super::study::Study;
use crate::{Class, Collective, LaneId, Nanos, TimeRange};

/// In the names of operations and routines that no member can leave before all have entered.
const ALL_TO_ALL: [&str; 4] = ["barrier", "allreduce", "allgather", "alltoall"];

/// One member's part.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    pub lane: LaneId,
    pub range: TimeRange,
    /// When the lane left the meeting before this.
    pub since: Nanos,
}

pub struct Meeting {
    /// Two or more.
    pub arrivals: Vec<Arrival>,
    /// Whether all must have entered before any leaves.
    pub holds_all: bool,
}

/// The collectives of the whole run. The n-th on a communicator is the same for each member.
pub fn recorded(study: &Study) -> Vec<Meeting> {
    let collectives = &study.run.events.collectives;
    let earlier = study.run.events.earlier_collectives.iter();
    let mut counts: FxHashMap<_, _> = earlier.map(|(&member, &count)| (member, (count, Nanos::MIN))).collect();
    let number = |collective: &Collective| {
        let counted = counts.entry((collective.communicator, collective.lane)).or_insert((0, Nanos::MIN));
        std::mem::replace(counted, (counted.0 + 1, collective.end))
    };
    let mut numbered: Vec<_> = collectives.iter().map(number).zip(collectives).collect();

    // Where a lane missed some while it was not recorded, its later ones have the wrong numbers.
    let mut count_of_any = FxHashMap::default();
    let differs = |(&(communicator, _), &(count, _)): (&(u32, LaneId), &(u32, Nanos))| {
        (*count_of_any.entry(communicator).or_insert(count) != count).then_some(communicator)
    };
    let uneven: FxHashSet<u32> = counts.iter().filter_map(differs).collect();
    numbered.retain(|(_, collective)| {
        let is_after_loss =
            study.run.lane(collective.lane).unrecorded.first().is_some_and(|l| l.start < collective.start);
        !(is_after_loss && uneven.contains(&collective.communicator))
    });

    let key = |&((number, _), collective): &((u32, Nanos), &Collective)| (collective.communicator, number);
    numbered.sort_by_key(key);
    let meetings = numbered.chunk_by(|a, b| key(a) == key(b)).filter_map(|members| {
        let operation = members[0].1.operation;
        let arrivals = members.iter().map(|&((_, since), &Collective { lane, start, end, .. })| Arrival {
            lane,
            range: TimeRange::new(start, end),
            since,
        });
        (members.len() > 1 && members.iter().all(|(_, member)| member.operation == operation)).then(|| Meeting {
            arrivals: arrivals.collect(),
            holds_all: ALL_TO_ALL.iter().any(|word| operation.starts_with(word)),
        })
    });
    meetings.collect()
}

/// Meetings that a trace has only as calls: those of one barrier that overlap in time. Threads meet within their
/// process. Processes are looked at only `with_processes`.
pub fn inferred(study: &Study, with_processes: bool) -> Vec<Meeting> {
    let mut is_among_threads = FxHashMap::default();
    for row in study.profile.rows.iter().filter(|row| study.class(row.routine) == Class::Waiting) {
        let routine = study.routine(row.routine);
        // What follows is a file's name, or the types of arguments.
        let name = routine.name.split(['@', '[', '(']).next().unwrap_or_default().to_ascii_lowercase();
        let among_threads = matches!(&*routine.group, "OpenMP" | "Pthread");
        if ALL_TO_ALL.iter().any(|word| name.contains(word)) && (among_threads || with_processes) {
            is_among_threads.insert(row.routine, among_threads);
        }
    }

    let mut calls = Vec::new();
    for lane in study.scope.lanes.iter().filter(|_| !is_among_threads.is_empty()) {
        let mut since = Nanos::MIN;
        for pause in study.sheet(lane).scan.pauses.iter().filter(|pause| pause.class == Class::Waiting) {
            if let Some(&among_threads) = is_among_threads.get(&pause.routine) {
                let process = study.run.lane(lane).group.filter(|_| among_threads).map(|group| group.0);
                let since = std::mem::replace(&mut since, pause.range.end);
                calls.push(((pause.routine, process), Arrival { lane, range: pause.range, since }));
            }
        }
    }
    calls.sort_by_key(|&(barrier, arrival)| (barrier, arrival.range.start));

    let (mut meetings, mut members, mut rest) = (Vec::new(), FxHashSet::default(), calls.as_slice());
    while let Some(&(barrier, _)) = rest.first() {
        let mut first_left = Nanos::MAX;
        members.clear();
        let joins = |(own, arrival): &&(_, Arrival)| {
            let is_in_time = arrival.range.start <= first_left;
            first_left = first_left.min(arrival.range.end);
            *own == barrier && is_in_time && members.insert(arrival.lane)
        };
        let arrivals: Vec<_> = rest.iter().take_while(joins).map(|&(_, arrival)| arrival).collect();
        rest = &rest[arrivals.len()..];
        meetings.extend((arrivals.len() > 1).then_some(Meeting { arrivals, holds_all: true }));
    }
    meetings
}
