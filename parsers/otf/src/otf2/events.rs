//! Decodes one location's events.

use std::borrow::Cow;

use raceway_core::build::{Callee, Collectives, Crossing, LaneSieve, MessageEnds, Repairs, Sieve, TrackBuilder};
use raceway_core::store::Track;
use raceway_core::{Nanos, TIME_LIMIT, TimeRange};
use rustc_hash::FxHashSet;

use super::chunks::Stop;
use super::communicators::Communicators;
use super::counters::MetricValues;
use super::cursor::{ByteOrder, Cursor, UNDEFINED};
use super::definitions::Definitions;
use super::frame::{ENTER, Frame, LEAVE, TIMESTAMP};
use super::local::{IdKind, LocalDefinitions};
use super::location::Task;
use super::regions::Regions;
use super::samples::{Contexts, Sample, Sampler};
use super::traffic::Traffic;
use crate::clock::{GlobalClock, LocalClock};

const KNOWN_RECORDS: std::ops::RangeInclusive<u8> = 10..=92;

/// What all locations of an archive share.
pub struct Archive<'a> {
    pub definitions: &'a Definitions,
    pub clock: GlobalClock,
    pub regions: &'a Regions,
    pub contexts: &'a Contexts,
    pub communicators: &'a Communicators,
    pub sieve: Sieve,
    /// Those that have a chosen lane, unless all lanes are.
    pub chosen_processes: Option<FxHashSet<u32>>,
    /// Of all the events to read.
    pub bytes: u64,
}

/// What one location's events came to.
#[derive(Default)]
pub struct Decoded {
    pub calls: Track,
    pub samples: Track,
    pub repairs: Repairs,
    pub ends: MessageEnds,
    pub collectives: Collectives,
    /// The processes that it exchanged messages with, if only some lanes are chosen.
    pub peers: FxHashSet<u32>,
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
    sieve: LaneSieve,
    /// See [`Regions::table`].
    callees: Cow<'a, [Callee]>,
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
        task: &Task,
        track: &'a mut TrackBuilder,
    ) -> Self {
        let sieve = archive.sieve.lane(task.lane);
        track.sift(&sieve);
        track.share_work(task.bytes, archive.bytes);
        Self {
            archive,
            local,
            clock: LocalClock::new(archive.clock, &local.clock_offsets),
            track,
            callees: archive.regions.table(local),
            traffic: task.lane.map(|lane| Traffic::new(archive, local, lane, task.process)),
            sampler: Sampler::new(archive.contexts, sieve.clone()),
            sieve,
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
        const MASKS: [u32; 5] = [0, 0xff, 0xffff, 0xff_ffff, u32::MAX];
        let (mut now, nanos, callees) = (self.now, self.clock.quick(), &*self.callees);
        let records = self.track.push_all(|| {
            let &[TIMESTAMP, ref ticks @ .., record @ (ENTER | LEAVE), size @ 0..=4, a, b, c, d] =
                rest.first_chunk::<15>()?
            else {
                return None;
            };
            let id = u32::from_le_bytes([a, b, c, d]) & MASKS[usize::from(size)];
            let callee = *callees.get(id as usize).filter(|&&callee| callee != Callee::default())?;
            now = nanos(u64::from_le_bytes(*ticks)).filter(|&time| time >= now)?;
            rest = &rest[11 + usize::from(size)..];
            Some(Crossing::new(now, callee, record == ENTER))
        });
        self.now = now;
        self.decoded.counts.records += records;
        rest
    }

    #[inline(always)]
    fn event(&mut self, c: &mut Cursor) -> Option<()> {
        let Frame { ticks, attributes, record, mut payload } = Frame::take(c)?;
        let time = ticks.map_or(self.now, |ticks| self.clock.advance(ticks));
        self.decoded.counts.times_out_of_order += u64::from(time < self.now);
        if record == ENTER && attributes.and_then(|list| self.first_attribute(list)) == Some(crate::vocabulary::RESUMES)
        {
            let callee = self.callee(payload.c32()?);
            self.track.push(Crossing::resuming(time, callee));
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

    #[inline]
    fn callee(&mut self, local_id: u32) -> Callee {
        let listed = self.callees.get(local_id as usize).filter(|&&callee| callee != Callee::default());
        listed.copied().unwrap_or_else(|| self.archive.regions.callee(self.local, local_id, &mut self.callees))
    }

    #[inline(always)]
    fn record(&mut self, record: u8, time: Nanos, mut c: Cursor) -> Option<()> {
        match record {
            ENTER | LEAVE => {
                let callee = self.callee(c.c32()?);
                self.track.push(Crossing::new(time, callee, record == ENTER));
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
            31 => self.decoded.metrics.add(time, self.local, &self.sieve, c)?,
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
            (decoded.ends, decoded.collectives, decoded.peers) = (traffic.ends, traffic.collectives, traffic.peers);
        }
        decoded
    }
}
