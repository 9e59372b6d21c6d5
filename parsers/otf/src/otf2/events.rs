//! Decodes one location's events.

use raceway_core::build::{MessageEnds, Repairs, TrackBuilder};
use raceway_core::store::Track;
use raceway_core::{Collective, LaneId, Nanos, RoutineId, TIME_LIMIT, TimeRange};

use super::chunks::Stop;
use super::communicators::Communicators;
use super::counters::MetricValues;
use super::cursor::{ByteOrder, Cursor, UNDEFINED};
use super::definitions::Definitions;
use super::frame::{ENTER, Frame, LEAVE, TIMESTAMP};
use super::local::{IdKind, LocalDefinitions};
use super::regions::Regions;
use super::samples::{Contexts, Sample, Sampler};
use super::traffic::Traffic;
use crate::clock::{GlobalClock, LocalClock};

const KNOWN_RECORDS: std::ops::RangeInclusive<u8> = 10..=92;

/// Regions with lower local ids are looked up in an array.
const CACHED_REGIONS: u32 = 1 << 18;

/// What all locations of an archive share.
pub struct Archive<'a> {
    pub definitions: &'a Definitions,
    pub clock: GlobalClock,
    pub regions: &'a Regions,
    pub contexts: &'a Contexts,
    pub communicators: &'a Communicators,
}

/// What one location's events came to.
#[derive(Default)]
pub struct Decoded {
    pub calls: Track,
    pub samples: Track,
    pub repairs: Repairs,
    pub ends: MessageEnds,
    pub collectives: Vec<Collective>,
    pub metrics: MetricValues,
    pub flushes: Vec<TimeRange>,
    pub unrecorded: Vec<TimeRange>,
    pub extent: Option<TimeRange>,
    pub command_line: Option<String>,
    pub counts: Counts,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub records: u64,
    pub unknown_records: u64,
    pub times_out_of_order: u64,
    pub samples: u64,
    pub rma_transfers: u64,
    pub rma_bytes: u64,
}

pub struct Decoder<'a> {
    archive: &'a Archive<'a>,
    local: &'a LocalDefinitions,
    clock: LocalClock,
    track: &'a mut TrackBuilder,
    /// By local id: the routine and the global id. The gap marks one that is not looked up yet.
    regions: Vec<(RoutineId, u32)>,
    /// A source of metrics has no lane, and so no traffic.
    traffic: Option<Traffic<'a>>,
    sampler: Sampler<'a>,
    /// The time of the latest event.
    now: Nanos,
    /// Whether events were lost since the latest one.
    interrupted: bool,
    off_since: Option<Nanos>,
    decoded: Decoded,
}

impl<'a> Decoder<'a> {
    pub fn new(
        archive: &'a Archive<'a>,
        local: &'a LocalDefinitions,
        lane: Option<LaneId>,
        process: u32,
        track: &'a mut TrackBuilder,
    ) -> Self {
        Self {
            archive,
            local,
            clock: LocalClock::new(archive.clock, &local.clock_offsets),
            track,
            regions: Vec::new(),
            traffic: lane.map(|lane| Traffic::new(archive.communicators, local, lane, process)),
            sampler: Sampler::new(archive.contexts),
            now: -TIME_LIMIT,
            interrupted: false,
            off_since: None,
            decoded: Decoded::default(),
        }
    }

    pub fn chunk(&mut self, mut c: Cursor) -> Stop {
        let (records_before, last_before) = (self.decoded.counts.records, self.now);
        // Every chunk with events starts with a timestamp.
        let mut opening = c;
        let first_time = (opening.u8() == Some(TIMESTAMP)).then(|| opening.u64()).flatten();
        let first_time = first_time.map(|ticks| self.clock.nanos(ticks));

        let stop = loop {
            if c.order == ByteOrder::Little {
                c.rest = self.plain_calls(c.rest);
            }
            let rest = c.rest;
            if first_time.is_none() || self.event(&mut c).is_none() {
                break Stop::before(rest);
            }
            self.decoded.counts.records += 1;
        };

        if let Some(first_time) = first_time.filter(|_| self.decoded.counts.records > records_before) {
            let range = TimeRange::between(first_time, self.now);
            self.decoded.extent = Some(self.decoded.extent.map_or(range, |extent| extent.union(range)));
            if std::mem::take(&mut self.interrupted) {
                self.decoded.unrecorded.push(TimeRange::new(last_before, first_time));
            }
        }
        self.interrupted |= matches!(stop, Stop::BadRecord { .. });
        stop
    }

    /// Takes the events that are a timestamp and an enter or leave, which most are, with one bounds check for each.
    #[inline(never)]
    fn plain_calls<'c>(&mut self, mut rest: &'c [u8]) -> &'c [u8] {
        let (mut now, mut records, mut out_of_order) = (self.now, 0, 0);
        while let Some(&[TIMESTAMP, ref ticks @ .., record @ (ENTER | LEAVE), size @ 0..=4, a, b, c, d]) =
            rest.first_chunk::<15>()
        {
            let time = self.clock.advance(u64::from_le_bytes(*ticks));
            let (routine, region) = self.region(u32::from_le_bytes([a, b, c, d]) & ((1u64 << (8 * size)) - 1) as u32);
            self.track.enter_or_leave(time, routine, region, record == ENTER);
            (now, records, out_of_order) = (time, records + 1, out_of_order + u64::from(time < now));
            rest = &rest[11 + usize::from(size)..];
        }
        self.now = now;
        self.decoded.counts.records += records;
        self.decoded.counts.times_out_of_order += out_of_order;
        rest
    }

    fn event(&mut self, c: &mut Cursor) -> Option<()> {
        let Frame { ticks, attributes, record, mut payload } = Frame::take(c)?;
        let time = ticks.map_or(self.now, |ticks| self.clock.advance(ticks));
        self.decoded.counts.times_out_of_order += u64::from(time < self.now);
        if record == ENTER && attributes.and_then(|list| self.first_attribute(list)) == Some(crate::vocabulary::RESUMES)
        {
            let (routine, region) = self.region(payload.c32()?);
            self.track.resume_with_key(time, routine, region);
        } else {
            self.record(record, time, payload)?;
        }
        self.now = time;
        Some(())
    }

    fn first_attribute(&self, mut list: Cursor) -> Option<&str> {
        let (definitions, id) = (&self.archive.definitions, list.c32().and(list.c32())?);
        definitions.string(*definitions.names.get(&(IdKind::Attribute, self.local.global(IdKind::Attribute, id)))?)
    }

    #[inline(always)]
    fn region(&mut self, local_id: u32) -> (RoutineId, u32) {
        match self.regions.get(local_id as usize) {
            Some(&(routine, region)) if routine != RoutineId::GAP => (routine, region),
            _ => self.look_up_region(local_id),
        }
    }

    #[inline(never)]
    fn look_up_region(&mut self, local_id: u32) -> (RoutineId, u32) {
        let region = self.local.global(IdKind::Region, local_id);
        let found = (self.archive.regions.routine(region), region);
        if local_id < CACHED_REGIONS {
            self.regions.resize(self.regions.len().max(local_id as usize + 1), (RoutineId::GAP, 0));
            self.regions[local_id as usize] = found;
        }
        found
    }

    fn record(&mut self, record: u8, time: Nanos, mut c: Cursor) -> Option<()> {
        match record {
            ENTER | LEAVE => {
                let (routine, region) = self.region(c.c32()?);
                self.track.enter_or_leave(time, routine, region, record == ENTER);
            }
            // MpiIrecvRequest
            17 => {
                let request = c.c64()?;
                self.traffic.iter_mut().for_each(|traffic| traffic.request(time, request));
            }
            // BufferFlush
            10 => self.decoded.flushes.push(TimeRange::new(time, self.clock.nanos(c.u64()?))),
            // MeasurementOnOff
            11 if c.u8()? == 2 => _ = self.off_since.get_or_insert(time),
            11 => self.decoded.unrecorded.extend(self.off_since.take().map(|since| TimeRange::new(since, time))),
            31 => self.decoded.metrics.add(time, self.local, c)?,
            // RmaPut, RmaGet
            46 | 47 => {
                let (_window, _remote, bytes) = (c.c32()?, c.c32()?, c.c64()?);
                self.decoded.counts.rma_transfers += 1;
                self.decoded.counts.rma_bytes = self.decoded.counts.rma_bytes.saturating_add(bytes);
            }
            // CallingContextEnter, CallingContextLeave
            66 | 67 => {
                let context = self.archive.definitions.contexts.get(&self.local.global(IdKind::Context, c.c32()?));
                let region = context.map_or(UNDEFINED, |context| context.region);
                self.track.enter_or_leave(time, self.archive.regions.routine(region), region, record == 66);
                self.sampler.end_latest(time);
            }
            // CallingContextSample
            68 => {
                let (context, unwind_distance) = (self.local.global(IdKind::Context, c.c32()?), c.c32()?);
                let generator = self.local.global(IdKind::Generator, c.c32()?);
                let period_ns = self.archive.definitions.sample_periods_ns.get(&generator).copied();
                self.sampler.add(Sample { time, context, unwind_distance, period_ns });
                self.decoded.counts.samples += 1;
            }
            // ProgramBegin
            83 => {
                let (name, count) = (c.c32()?, c.c32()?);
                let words = [name].into_iter().chain(c.list(count, Cursor::c32)?);
                let words = words.filter_map(|id| self.archive.definitions.text(self.local.global(IdKind::String, id)));
                self.decoded.command_line = Some(words.collect::<Vec<_>>().join(" "));
            }
            _ if KNOWN_RECORDS.contains(&record) => {
                self.traffic.as_mut().map_or(Some(()), |traffic| traffic.add(record, time, c))?
            }
            _ => self.decoded.counts.unknown_records += 1,
        }
        Some(())
    }

    /// `is_whole` says that the file ended as it should.
    pub fn finish(self, is_whole: bool) -> Decoded {
        let mut decoded = self.decoded;
        let lost_since = (self.interrupted || !is_whole).then_some(self.now);
        decoded.unrecorded.extend(self.off_since.or(lost_since).map(|since| TimeRange::new(since, TIME_LIMIT)));
        decoded.repairs = self.track.close(self.now);
        decoded.calls = self.track.finish();
        decoded.samples = self.sampler.finish(self.now);
        if let Some(traffic) = self.traffic {
            (decoded.ends, decoded.collectives) = (traffic.ends, traffic.collectives);
        }
        decoded
    }
}
