//! Gathers the events of one process.

use raceway_core::build::{
    Channel, Collectives, Crossing, Excerpt, LaneSieve, MessageEnds, Pairing, Repairs, TrackBuilder,
};
use raceway_core::store::Track;
use raceway_core::{Collective, Counter, CounterKind, LaneId, Nanos, TIME_LIMIT, TimeRange};
use rustc_hash::FxHashMap;

use super::decode::{Envelope, Event, Share};
use super::definitions::{CounterDefinition, Definitions};
use super::stream::Trace;

/// After this many doubtful gaps on a lane, all the rest of it counts as one.
const MOST_GAPS: usize = 10_000;

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub records: u64,
    pub counter_values: u64,
    pub transfers: u64,
}

struct Gauge<'a> {
    definition: Option<&'a CounterDefinition>,
    points: Excerpt<(Nanos, f64)>,
}

pub struct Process<'a> {
    trace: &'a Trace<'a>,
    definitions: &'a Definitions,
    id: u32,
    lane: LaneId,
    sieve: LaneSieve,
    track: TrackBuilder,
    /// The times of its first record and of its latest.
    first_time: Option<Nanos>,
    last_time: Nanos,
    gauges: FxHashMap<u32, Gauge<'a>>,
    ends: MessageEnds,
    collectives: Collectives,
    /// By their match id.
    open_collectives: FxHashMap<u64, (Nanos, Share)>,
    counts: Counts,
    /// How many of its stream's losses it has noted in `unrecorded`.
    losses: u64,
    unrecorded: Vec<TimeRange>,
}

pub struct Finished {
    pub lane: LaneId,
    pub track: Track,
    pub repairs: Repairs,
    pub extent: TimeRange,
    pub counters: Vec<Counter>,
    pub ends: MessageEnds,
    pub collectives: Collectives,
    pub counts: Counts,
    pub unrecorded: Vec<TimeRange>,
}

impl<'a> Process<'a> {
    pub fn new(trace: &'a Trace, definitions: &'a Definitions, id: u32, lane: LaneId, mut track: TrackBuilder) -> Self {
        let (sieve, (gauges, open_collectives, counts, unrecorded)) = (trace.sieve.lane(lane), Default::default());
        let (ends, collectives) = (MessageEnds::sifted(&sieve, Pairing::InOrder), Collectives::sifted(&sieve));
        track.sift(&sieve);
        Self {
            trace,
            definitions,
            id,
            lane,
            sieve,
            track,
            first_time: None,
            last_time: -TIME_LIMIT,
            gauges,
            ends,
            collectives,
            open_collectives,
            counts,
            losses: 0,
            unrecorded,
        }
    }

    /// Counts records between two times. If its stream has had further `losses`, some before them may be missing.
    #[inline(always)]
    fn count(&mut self, records: usize, [first, last]: [Nanos; 2], losses: u64) {
        if std::mem::replace(&mut self.losses, losses) != losses {
            self.unrecorded.push(TimeRange::new(self.last_time, first));
        }
        self.first_time.get_or_insert(first);
        self.last_time = last;
        self.counts.records += records as u64;
    }

    #[inline(always)]
    pub fn add_crossings(&mut self, crossings: &[Crossing], losses: u64) {
        let (Some(first), Some(last)) = (crossings.first(), crossings.last()) else { return };
        self.count(crossings.len(), [first.time(), last.time()], losses);
        let mut crossings = crossings.iter().copied();
        self.track.push_all(|| crossings.next());
    }

    #[inline(always)]
    pub fn add_event(&mut self, time: Nanos, event: &Event, losses: u64) {
        self.count(1, [time; 2], losses);
        match *event {
            Event::Send { to: Envelope { peer, group, tag }, bytes } => {
                let channel = self.keeps_messages_with(peer).then_some(Channel([self.id, peer, group, tag]));
                self.ends.send(channel, self.lane, time, bytes);
            }
            Event::Receive { from: Envelope { peer, group, tag } } => {
                let channel = self.keeps_messages_with(peer).then_some(Channel([peer, self.id, group, tag]));
                self.ends.receive(channel, self.lane, time, time);
            }
            Event::Counter { id, bits } => {
                let new = || Gauge { definition: self.definitions.counters.get(&id), points: self.sieve.points() };
                let Gauge { definition, points } = self.gauges.entry(id).or_insert_with(new);
                points.push(time, (time, definition.map_or(bits as f64, |definition| definition.value(bits))));
                self.counts.counter_values += 1;
            }
            Event::BeginCollective { id, share } => _ = self.open_collectives.insert(id, (time, share)),
            Event::EndCollective { id } => {
                if let Some((start, share)) = self.open_collectives.remove(&id) {
                    self.add_collective(start, time, share);
                }
            }
            Event::Collective { duration, share } => self.add_collective(time, time + duration, share),
            Event::Transfer => self.counts.transfers += 1,
            Event::Other => {}
        }
    }

    #[inline(always)]
    fn keeps_messages_with(&self, peer: u32) -> bool {
        let Trace { outline, sieve, .. } = self.trace;
        self.sieve.is_chosen() || outline.lanes.get(&peer).is_some_and(|&lane| sieve.lane(lane).is_chosen())
    }

    fn add_collective(&mut self, start: Nanos, end: Nanos, Share { communicator, sent_bytes, received_bytes }: Share) {
        let (lane, operation) = (self.lane, "collective");
        self.collectives.push(Collective { lane, communicator, operation, start, end, sent_bytes, received_bytes });
    }

    /// Also hands back its builder. Gives nothing for a process with no record.
    pub fn finish(mut self, losses: u64) -> (Option<Finished>, TrackBuilder) {
        let (repairs, track) = (self.track.close(self.last_time), self.track.finish());
        let Some(first_time) = self.first_time else { return (None, self.track) };
        let extent = TimeRange::between(first_time, self.last_time);
        if let Some(loss) = self.unrecorded.first().filter(|_| repairs.stray_leaves > 0) {
            self.unrecorded.extend(gaps(&track, TimeRange::new(loss.start, extent.end)));
        }
        if self.losses != losses || repairs.unclosed_enters > 0 {
            self.unrecorded.push(TimeRange::new(self.last_time, TIME_LIMIT));
        }
        let mut gauges: Vec<_> = self.gauges.into_iter().collect();
        gauges.sort_by_key(|&(id, _)| id);
        let counters = gauges.into_iter().map(|(id, gauge)| gauge.finish(id, self.lane)).collect();
        let Self { lane, ends, collectives, counts, unrecorded, .. } = self;
        (Some(Finished { lane, track, repairs, extent, counters, ends, collectives, counts, unrecorded }), self.track)
    }
}

/// The time in no function. Most leaves name none, so after a lost enter each ends the wrong one, and that time is not
/// idle but in a function that was ended too early.
fn gaps(track: &Track, range: TimeRange) -> Vec<TimeRange> {
    let (mut gaps, mut depth, mut since) = (Vec::new(), 0, range.start);
    _ = track.try_steps(range, range, |step| {
        if depth == 0 {
            gaps.push(TimeRange::new(since, step.time));
        }
        (depth, since) = (depth + if step.enters { 1 } else { -1 }, step.time);
        if gaps.len() < MOST_GAPS { Ok(()) } else { Err(()) }
    });
    gaps.push(TimeRange::new(since, range.end));
    gaps
}

impl Gauge<'_> {
    fn finish(self, id: u32, lane: LaneId) -> Counter {
        let mut points = self.points.finish();
        points.sort_by_key(|&(time, _)| time);
        let (name, unit, kind) = match self.definition {
            Some(definition) => (definition.name.clone(), definition.unit.clone(), definition.kind()),
            None => (format!("counter {id}"), String::new(), CounterKind::Level),
        };
        Counter { name, unit, kind, lane: Some(lane), points }
    }
}
