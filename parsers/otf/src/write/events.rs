//! A location's events: its spans, with all else merged in by time.

use std::io::Result;

use raceway_core::{Counter, CounterKind, LaneId, Nanos};
use raceway_writing::Cut;
use rustc_hash::FxHashMap;

use super::chunks::{ChunkWriter, Fields, padded};
use super::machine::Machine;
use super::regions::Regions;
use super::{ticks, traffic};

const MEASUREMENT_ON_OFF: u8 = 11;
const METRIC: u8 = 31;
pub const DOUBLE: u8 = 10;

/// Where an event goes among the enters and leaves at its time, so that it lies in the span that it belongs to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turn {
    Before,
    After,
}

/// An event that is no enter or leave.
pub struct Other {
    ticks: u64,
    turn: Turn,
    record: ([u8; 38], u8),
}

pub struct Others<'a> {
    cut: &'a Cut<'a>,
    pub machine: &'a Machine,
    pub by_location: Vec<Vec<Other>>,
    /// By metric: one of its counters.
    pub metrics: Vec<&'a Counter>,
    /// The ranks of each communicator after the first, which has all.
    pub communicators: Vec<Vec<u32>>,
}

impl<'a> Others<'a> {
    pub fn new(cut: &'a Cut, machine: &'a Machine) -> Self {
        // An archive needs a location, even if the run has no lane.
        let by_location = (0..machine.lanes.len().max(1)).map(|_| Vec::new()).collect();
        let mut others = Self { cut, machine, by_location, metrics: Vec::new(), communicators: Vec::new() };
        let [on, off] = [1, 2].map(|mode| Fields::default().u8(mode).record(MEASUREMENT_ON_OFF));
        // Each lane is measured for the length of the cut, which keeps the idle time at its ends.
        machine.lanes.iter().for_each(|&lane| others.add(Some(lane), cut.range().start, Turn::Before, &on));
        others.add_counters();
        traffic::add_messages(&mut others, cut);
        traffic::add_collectives(&mut others, cut);
        for &lane in &machine.lanes {
            for range in cut.run.lane(lane).unrecorded_in(cut.range()) {
                others.add(Some(lane), range.start, Turn::After, &off);
                others.add(Some(lane), range.end, Turn::Before, &on);
            }
            others.add(Some(lane), cut.range().end, Turn::After, &off);
        }
        others
    }

    pub fn add(&mut self, lane: Option<LaneId>, time: Nanos, turn: Turn, record: &[u8]) {
        let location = lane.map_or(self.machine.lanes.len(), |lane| self.machine.location_of(lane) as usize);
        self.by_location.resize_with(self.by_location.len().max(location + 1), Vec::new);
        self.by_location[location].push(Other { ticks: ticks(self.cut, time), turn, record: padded(record) });
    }

    /// Counters that are alike share a metric, unless they are on one lane.
    fn add_counters(&mut self) {
        let (mut seen, mut metric_of) = (FxHashMap::<_, u32>::default(), FxHashMap::default());
        for (counter, points) in self.cut.counters() {
            let likeness = (&counter.name, &counter.unit, mode(counter.kind));
            let namesakes = seen.entry((likeness, counter.lane)).or_default();
            *namesakes += 1;
            let metric = *metric_of.entry((likeness, *namesakes)).or_insert_with(|| {
                self.metrics.push(counter);
                self.metrics.len() as u32 - 1
            });
            for &(time, value) in points {
                let record =
                    Fields::default().number(metric).bytes(&[1, DOUBLE]).number(value.to_bits()).record(METRIC);
                self.add(counter.lane, time, Turn::Before, &record);
            }
        }
    }
}

pub fn mode(kind: CounterKind) -> u8 {
    match kind {
        CounterKind::Accumulated => 0x00,
        CounterKind::Level | CounterKind::Part => 0x11,
        CounterKind::Increment => 0x22,
    }
}

/// Returns the number of events.
pub fn write(
    mut file: ChunkWriter,
    cut: &Cut,
    lane: Option<LaneId>,
    regions: &Regions,
    mut others: Vec<Other>,
) -> Result<u64> {
    others.sort_by_key(|other| (other.ticks, other.turn));
    let mut others = others.iter().peekable();
    if let Some(lane) = lane {
        cut.trace_steps(lane, |step| {
            let ticks = step.time.unsigned_abs();
            while let Some(other) = others.next_if(|other| (other.ticks, other.turn) <= (ticks, Turn::Before)) {
                file.event(other.ticks, &other.record)?;
            }
            file.event(ticks, regions.event(step))
        })?;
    }
    others.try_for_each(|other| file.event(other.ticks, &other.record))?;
    file.finish()
}
