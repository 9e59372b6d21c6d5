//! Follows one thread's records.

use raceway_core::build::{Channel, Excerpt, LaneSieve, MessageEnds, Pairing, Repairs, TrackBuilder};
use raceway_core::store::Track;
use raceway_core::{CounterKind, LaneId, Nanos, TimeRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::definitions::Meaning;
use super::records::Record;
use crate::threads::ThreadId;

/// A record with its id looked up.
pub struct Step {
    pub time: Nanos,
    parameter: i64,
    pub meaning: Option<Meaning>,
    /// With its node.
    pub thread: (u16, u16),
}

impl Step {
    #[inline(always)]
    pub fn new(Record { node, thread, parameter, time, .. }: Record, meaning: Option<Meaning>) -> Self {
        Self { time, parameter, meaning, thread: (node, thread) }
    }

    pub fn thread_id(&self) -> ThreadId {
        [self.thread.0.into(), 0, self.thread.1.into()]
    }
}

pub struct Values {
    /// Its number in the table of values.
    pub name: u32,
    pub kind: CounterKind,
    pub count: u64,
    records: u64,
    points: Excerpt<(Nanos, f64)>,
    /// The time of the latest of the points, and the point after it, whose time the next may show to be absurd.
    settled: Nanos,
    waiting: Option<(Nanos, f64)>,
}

impl Values {
    #[inline]
    fn add(&mut self, time: Nanos, value: i64) {
        // A buffer flush can fall between the three records of a user event, so they are counted.
        if self.kind == CounterKind::Accumulated || self.records % 3 == 1 {
            self.settle(time);
            (self.waiting, self.count) = (Some((time, value as f64)), self.count + 1);
        }
        self.records += 1;
    }

    #[inline]
    fn settle(&mut self, next: Nanos) {
        if let Some((time, value)) = self.waiting {
            self.settled = if next >= self.settled { time.min(next) } else { time }.max(self.settled);
            self.points.push(self.settled, (self.settled, value));
        }
    }

    pub fn finish(mut self) -> Vec<(Nanos, f64)> {
        self.settle(Nanos::MAX);
        self.points.finish()
    }
}

pub struct Thread {
    pub id: ThreadId,
    pub track: Track,
    pub repairs: Repairs,
    /// Their lane is set once all threads are known.
    pub ends: MessageEnds,
    pub values: Vec<Values>,
    /// From its first record to its last.
    pub extent: Option<TimeRange>,
    pub is_closed: bool,
}

pub struct OpenThread<'a> {
    id: ThreadId,
    sieve: LaneSieve,
    /// The only nodes with which its messages matter.
    peers: Option<&'a FxHashSet<u16>>,
    track: TrackBuilder,
    ends: MessageEnds,
    values: FxHashMap<u32, Values>,
    first: Option<Nanos>,
    last: Nanos,
    is_closed: bool,
}

impl<'a> OpenThread<'a> {
    pub fn new(id: ThreadId, sieve: LaneSieve, peers: Option<&'a FxHashSet<u16>>) -> Self {
        let (mut track, ends) = (TrackBuilder::default(), MessageEnds::sifted(&sieve, Pairing::InOrder));
        track.sift(&sieve);
        Self { id, sieve, peers, track, ends, values: FxHashMap::default(), first: None, last: 0, is_closed: false }
    }

    #[inline(always)]
    pub fn add(&mut self, step: &Step, meaning: Meaning) {
        (self.first, self.last) = (self.first.or(Some(step.time)), step.time);
        match meaning {
            Meaning::Routine(routine) => self.track.enter_or_leave(step.time, routine, 0, step.parameter > 0),
            other => self.add_other(step, other),
        }
    }

    fn add_other(&mut self, &Step { time, parameter, thread: (node, _), .. }: &Step, meaning: Meaning) {
        let (peer, tag, bytes) = message(parameter);
        let channel = |from, to| {
            self.peers.is_none_or(|peers| peers.contains(&(peer as u16))).then_some(Channel([from, to, tag, 0]))
        };
        match meaning {
            Meaning::UserEvent(name) => self.values(name, CounterKind::Level).add(time, parameter),
            Meaning::Counter(name) => self.values(name, CounterKind::Accumulated).add(time, parameter),
            Meaning::Send => self.ends.send(channel(node.into(), peer), LaneId(0), time, bytes.into()),
            // A receive can carry the size of its buffer, so only the send's counts.
            Meaning::Receive => self.ends.receive(channel(peer, node.into()), LaneId(0), time, time),
            Meaning::Close => self.is_closed = true,
            Meaning::Routine(_) | Meaning::Bookkeeping | Meaning::Unknown => {}
        }
    }

    #[inline]
    fn values(&mut self, name: u32, kind: CounterKind) -> &mut Values {
        self.values.entry(name).or_insert_with(|| Values {
            name,
            kind,
            count: 0,
            records: 0,
            points: self.sieve.points(),
            settled: 0,
            waiting: None,
        })
    }

    pub fn finish(self) -> Thread {
        let Self { id, mut track, ends, values, first, last, is_closed, .. } = self;
        let (repairs, mut values) = (track.close(last), Vec::from_iter(values.into_values()));
        values.sort_by_key(|values| values.name);
        let extent = first.map(|first| TimeRange::between(first, last));
        Thread { id, track: track.finish(), repairs, ends, values, extent, is_closed }
    }
}

/// The other node, the tag and the length. Each has its low bits in the lower word and its high bits in the upper.
pub fn message(parameter: i64) -> (u32, u32, u32) {
    let bits = |first: u32, count: u32| (parameter >> first) as u32 & ((1 << count) - 1);
    (bits(24, 8) | bits(56, 8) << 8, bits(16, 8) | bits(48, 8) << 8, bits(0, 16) | bits(32, 10) << 16)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_message_is_put_together_from_both_words() {
        assert_eq!(super::message(0x0001_0000_022C_0800), (2, 300, 2048));
        assert_eq!(super::message(0x0100_0002_0300_0001), (259, 0, 131_073));
    }
}
