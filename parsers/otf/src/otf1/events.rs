//! Decodes one stream's events. A line with a number alone sets the time, and `*id` the process, until changed.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use raceway_core::build::{Channel, LayerBuilder, MessageEnds, TrackBuilder};
use raceway_core::{Collective, LaneId, Nanos, RoutineId, TimeRange};
use rustc_hash::FxHashMap;

use super::definitions::Definitions;
use super::values::{Values, record};
use crate::clock::GlobalClock;

/// The records that are only counted, in both spellings.
const OTHER_RECORDS: [&[u8]; 20] = [
    b"PB",
    b"PROCESSBEGIN",
    b"PE",
    b"PROCESSEND",
    b"M",
    b"MRMAEND",
    b"F",
    b"FILEOP",
    b"FA",
    b"FILEOPBEGINNEW",
    b"FF",
    b"FILEOPENDNEW",
    b"FB",
    b"FILEOPBEGIN",
    b"FE",
    b"FILEOPEND",
    b"#",
    b"#EVTCOMMENT",
    b"N",
    b"NOOP",
];

/// What all streams share.
pub struct Trace<'a> {
    pub clock: GlobalClock,
    pub lanes: &'a FxHashMap<u32, LaneId>,
    pub calls: &'a Mutex<LayerBuilder>,
}

pub struct Process {
    id: u32,
    pub lane: LaneId,
    pub track: TrackBuilder,
    pub extent: Option<TimeRange>,
    pub counters: BTreeMap<u32, Vec<(Nanos, u64)>>,
    pub collectives: Vec<Collective>,
    /// By their match id.
    open_collectives: FxHashMap<u64, Collective>,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub records: u64,
    pub bad_records: u64,
    pub rma_transfers: u64,
}

pub struct Stream<'a> {
    trace: &'a Trace<'a>,
    definitions: &'a Definitions,
    routines: FxHashMap<u32, RoutineId>,
    indexes: FxHashMap<u32, usize>,
    /// An index in `processes`, unless the process is one that nothing defines.
    current: Option<usize>,
    now: Nanos,
    pub processes: Vec<Process>,
    pub ends: MessageEnds,
    pub counts: Counts,
}

impl<'a> Stream<'a> {
    pub fn new(trace: &'a Trace<'a>, definitions: &'a Definitions) -> Self {
        let (routines, indexes, processes, ends, counts) = Default::default();
        Self { trace, definitions, routines, indexes, current: None, now: 0, processes, ends, counts }
    }

    #[inline]
    pub fn add(&mut self, line: &[u8]) {
        let (keyword, mut values) = record(line);
        let understood = match keyword {
            b"" if line.is_empty() => Some(()),
            b"" if values.starts_with(b'*') => values.id().map(|id| self.switch_to(id)),
            b"" => values.number().map(|ticks| self.now = self.trace.clock.nanos(ticks)),
            _ => self.event(keyword, values),
        };
        self.counts.bad_records += u64::from(understood.is_none());
    }

    #[inline]
    fn switch_to(&mut self, id: u32) {
        if self.current.is_some_and(|current| self.processes[current].id == id) {
            return;
        }
        self.current = self.trace.lanes.get(&id).map(|&lane| {
            *self.indexes.entry(id).or_insert_with(|| {
                let (track, counters, collectives, open_collectives) = Default::default();
                self.processes.push(Process { id, lane, track, extent: None, counters, collectives, open_collectives });
                self.processes.len() - 1
            })
        });
    }

    #[inline]
    fn event(&mut self, keyword: &[u8], mut v: Values) -> Option<()> {
        let (process, now) = (&mut self.processes[self.current?], self.now);
        let mut routine = |id: u32| {
            let intern =
                || self.trace.calls.lock().unwrap_or_else(PoisonError::into_inner).intern(self.definitions.routine(id));
            *self.routines.entry(id).or_insert_with(intern)
        };
        match keyword {
            b"E" | b"ENTER" => v.id().map(|id| process.track.enter_or_leave(now, routine(id), id, true))?,
            b"L" | b"LEAVE" => match v.id() {
                None | Some(0) => process.track.leave_innermost(now),
                Some(id) => process.track.enter_or_leave(now, routine(id), id, false),
            },
            b"S" | b"SEND" => {
                let (receiver, bytes, tag, group) = (v.id()?, v.number()?, v.id()?, v.id()?);
                self.ends.send(Some(Channel([process.id, receiver, group, tag])), process.lane, now, bytes);
            }
            b"R" | b"RECEIVE" => {
                let (sender, _bytes, tag, group) = (v.id()?, v.number()?, v.id()?, v.id()?);
                self.ends.receive(Some(Channel([sender, process.id, group, tag])), process.lane, now, now);
            }
            b"CNT" | b"COUNTER" => {
                let (counter, bits) = (v.id()?, v.number()?);
                process.counters.entry(counter).or_default().push((now, bits));
            }
            b"COPB" | b"COLLOPBEGIN" => {
                let (_operation, id) = (v.id()?, v.number()?);
                process.open_collectives.insert(id, collective(&mut v, process.lane, now)?);
            }
            b"COPE" | b"COLLOPEND" => {
                process
                    .collectives
                    .extend(process.open_collectives.remove(&v.number()?).map(|open| Collective { end: now, ..open }));
            }
            b"COP" | b"COLLOP" => {
                let (_operation, started) = (v.id()?, collective(&mut v, process.lane, now)?);
                process
                    .collectives
                    .push(Collective { end: now + self.trace.clock.nanos(v.number()?).max(0), ..started });
            }
            b"T" | b"TRMAPUT" | b"U" | b"URMAPUTRE" | b"G" | b"GRMAGET" => self.counts.rma_transfers += 1,
            // Values for the next record, and the records of newer writers.
            _ if !OTHER_RECORDS.contains(&keyword) => return Some(()),
            _ => {}
        }
        self.counts.records += 1;
        process.extent = Some(process.extent.map_or(TimeRange::at(now), |extent| extent.union(TimeRange::at(now))));
        Some(())
    }
}

/// Reads the group, the root and the sizes.
fn collective(v: &mut Values, lane: LaneId, now: Nanos) -> Option<Collective> {
    let (communicator, _root, sent_bytes, received_bytes) = (v.id()?, v.id()?, v.number()?, v.number()?);
    Some(Collective { lane, communicator, operation: "collective", start: now, end: now, sent_bytes, received_bytes })
}
