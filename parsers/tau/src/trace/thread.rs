//! Follows one thread's records.

use std::collections::BTreeMap;

use raceway_core::build::{Channel, MessageEnds, Repairs, TrackBuilder};
use raceway_core::store::Track;
use raceway_core::{CounterKind, LaneId, Nanos, TimeRange};

use super::definitions::Meaning;
use super::records::Record;

pub struct Values {
    pub kind: CounterKind,
    pub points: Vec<(Nanos, f64)>,
    records: u64,
}

#[derive(Default)]
pub struct Thread {
    /// Their lane is set once all threads are known.
    pub ends: MessageEnds,
    /// By the number of their name.
    pub values: BTreeMap<u32, Values>,
    pub extent: TimeRange,
    pub is_closed: bool,
    pub undefined_records: u64,
}

pub struct OpenThread {
    thread: Thread,
    track: TrackBuilder,
}

impl OpenThread {
    pub fn new(start: Nanos) -> Self {
        Self { thread: Thread { extent: TimeRange::at(start), ..Thread::default() }, track: TrackBuilder::default() }
    }

    #[inline]
    pub fn add(&mut self, Record { node, parameter, time, .. }: Record, meaning: Option<Meaning>) {
        let thread = &mut self.thread;
        thread.extent = thread.extent.union(TimeRange::at(time));
        match meaning {
            Some(Meaning::Routine(routine)) => self.track.enter_or_leave(time, routine, 0, parameter > 0),
            Some(Meaning::UserEvent(name)) => thread.add_value(name, CounterKind::Level, time, parameter),
            Some(Meaning::Counter(name)) => thread.add_value(name, CounterKind::Accumulated, time, parameter),
            Some(Meaning::Send) => {
                let (peer, tag, bytes) = message(parameter);
                thread.ends.send(Some(Channel([node.into(), peer, tag, 0])), LaneId(0), time, bytes.into());
            }
            // A receive can carry the size of its buffer, so only the send's counts.
            Some(Meaning::Receive) => {
                let (peer, tag, _) = message(parameter);
                thread.ends.receive(Some(Channel([peer, node.into(), tag, 0])), LaneId(0), time, time);
            }
            Some(Meaning::Close) => thread.is_closed = true,
            Some(Meaning::Bookkeeping) => {}
            None => thread.undefined_records += 1,
        }
    }

    pub fn finish(mut self) -> (Thread, Track, Repairs) {
        let repairs = self.track.close(self.thread.extent.end);
        (self.thread, self.track.finish(), repairs)
    }
}

impl Thread {
    fn add_value(&mut self, name: u32, kind: CounterKind, time: Nanos, value: i64) {
        let values = self.values.entry(name).or_insert(Values { kind, points: Vec::new(), records: 0 });
        // A buffer flush can fall between the three records of a user event, so they are counted.
        if kind == CounterKind::Accumulated || values.records % 3 == 1 {
            values.points.push((time.max(values.points.last().map_or(time, |last| last.0)), value as f64));
        }
        values.records += 1;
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
