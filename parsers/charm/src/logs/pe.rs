//! Follows the records of one PE.
//!
//! Entry methods do not nest here: whatever begins or ends next ends the one that is open. Healthy logs need that, since
//! the writer flattens nested calls and leaves out the last end.

use raceway_core::build::{Channel, MessageEnds, Pairing, Sieve, TrackBuilder};
use raceway_core::{LaneId, Nanos, TIME_LIMIT, TimeRange};
use raceway_parsing::Rejects;
use rustc_hash::FxHashSet;

use super::annotations::Annotations;
use super::decode::{Audience, Gauge, Kind, Packing, Record};
use super::layers::OwnRoutines;
use crate::sts::Sts;

#[derive(Clone, Copy, PartialEq)]
enum Open {
    StartUp,
    Entry,
    Idle { since: Nanos },
    Nothing,
}

/// A thread keeps these from one PE to the next.
#[derive(Default)]
pub struct Tracks {
    pub entries: TrackBuilder,
    pub packing: TrackBuilder,
}

/// What it takes to keep only the messages with an end on a chosen lane. A send does not name its receiver, so the
/// chosen lanes are read first.
#[derive(Default)]
pub struct Traffic {
    /// `None` for all.
    pub chosen_pes: Option<FxHashSet<u32>>,
    /// The sender and the serial number of what they received from other lanes.
    pub awaited: FxHashSet<[u32; 2]>,
}

/// The length of intervals that follow each other. Each counts only up to the start of the next, so that one damaged
/// time adds little.
#[derive(Clone, Copy, Default)]
pub struct Total {
    pub ns: Nanos,
    latest: TimeRange,
}

impl Total {
    #[inline(always)]
    fn add(&mut self, start: Nanos, end: Nanos) {
        let earlier = std::mem::replace(&mut self.latest, TimeRange { start, end });
        self.ns = self.ns.saturating_add((earlier.end.min(start) - earlier.start).max(0));
    }
}

/// All that a log gives but for its tracks.
#[derive(Default)]
pub struct Log {
    pub annotations: Annotations,
    pub ends: MessageEnds,
    /// For [`Traffic`].
    pub awaited: Vec<[u32; 2]>,
    pub unrecorded: Vec<TimeRange>,
    pub started_up: Option<Nanos>,
    pub last_time: Nanos,
    pub has_ended: bool,
    pub idle: Total,
    /// By [`Packing`].
    pub packing: [Total; 2],
    /// By [`Audience`].
    pub sends: [u64; 3],
    pub records: u64,
    pub unknown_records: u64,
    pub senseless_lines: Rejects,
}

/// What all PEs share.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub sts: &'a Sts,
    pub routines: OwnRoutines,
    pub sieve: &'a Sieve,
    pub traffic: &'a Traffic,
}

pub struct Pe<'a> {
    program: Program<'a>,
    number: u32,
    lane: LaneId,
    is_chosen: bool,
    tracks: &'a mut Tracks,
    open: Open,
    packing_since: [Option<Nanos>; 2],
    off_since: Option<Nanos>,
    /// From a line that makes no sense until the next that says what the PE is doing.
    lost_since: Option<Nanos>,
    /// The times of the last two records that are in order. The greatest of all could be a damaged one.
    recent_times: [Nanos; 2],
    log: Log,
}

impl<'a> Pe<'a> {
    pub fn new(program: Program<'a>, number: u32, lane: LaneId, tracks: &'a mut Tracks) -> Self {
        let (packing_since, off_since, lost_since, recent_times, mut log) = <(_, _, _, _, Log)>::default();
        let sieve = program.sieve.lane(lane);
        [&mut tracks.entries, &mut tracks.packing].into_iter().for_each(|track| track.sift(&sieve));
        tracks.entries.resume(0, program.routines.start_up);
        let (open, is_chosen) = (Open::StartUp, sieve.is_chosen());
        (log.ends, log.annotations.sieve) = (MessageEnds::sifted(&sieve, Pairing::ById), sieve);
        Self { program, number, lane, is_chosen, tracks, open, packing_since, off_since, lost_since, recent_times, log }
    }

    pub fn follow(&mut self, records: &[Record]) {
        for &Record { time, ref kind } in records {
            if self.log.has_ended {
                return;
            }
            match *kind {
                Kind::Send { audience, serial, bytes } => self.send(time, audience, serial, bytes),
                Kind::BeginEntry { routine, message } => {
                    self.begin(Open::Entry, time);
                    self.tracks.entries.enter(time, routine);
                    if let Some(message) = message {
                        self.receive(time, message);
                    }
                }
                Kind::EndEntry => self.end(self.open == Open::Entry, time),
                Kind::BeginIdle => {
                    self.begin(Open::Idle { since: time }, time);
                    self.tracks.entries.resume(time, self.program.routines.idle);
                }
                Kind::EndIdle => self.end(matches!(self.open, Open::Idle { .. }), time),
                Kind::Packing { packing, begins } => self.pack(time, packing, begins),
                Kind::BeginComputation => {}
                Kind::EndComputation => {
                    self.begin(Open::Nothing, time);
                    self.log.has_ended = true;
                }
                Kind::Tracing { is_on: true } => {
                    self.log.unrecorded.extend(self.off_since.take().map(|since| TimeRange::new(since, time)));
                }
                Kind::Tracing { is_on: false } => {
                    self.begin(Open::Nothing, time);
                    self.off_since.get_or_insert(time);
                }
                Kind::Papi { index, value } => self.log.annotations.add_value(Gauge::Papi(index), time, value),
                Kind::Annotation(_) | Kind::Unknown | Kind::Senseless { .. } => {
                    self.aside(time, kind);
                    continue;
                }
            }
            self.recent_times = [self.recent_times[1], time];
        }
    }

    /// For the records that are not in time order.
    fn aside(&mut self, time: Nanos, kind: &Kind) {
        match *kind {
            Kind::Annotation(ref annotation) => self.log.annotations.add(time, annotation, self.lane, self.program.sts),
            Kind::Senseless { offset } => self.lose(offset),
            _ => self.log.unknown_records += 1,
        }
    }

    #[inline(always)]
    fn send(&mut self, time: Nanos, audience: Audience, serial: u32, bytes: u64) {
        let is_kept = self.is_chosen || self.program.traffic.awaited.contains(&[self.number, serial]);
        let channel = is_kept.then_some(Channel([self.number, serial, 0, 0]));
        self.log.sends[audience as usize] += 1;
        match (audience, channel) {
            (Audience::One, _) => self.log.ends.send(channel, self.lane, time, bytes),
            (_, Some(channel)) => self.log.ends.broadcast(channel, self.lane, time, bytes),
            (_, None) => {}
        }
    }

    #[inline(always)]
    fn receive(&mut self, time: Nanos, [sender, serial]: [u32; 2]) {
        let is_from_chosen = self.program.traffic.chosen_pes.as_ref().is_none_or(|pes| pes.contains(&sender));
        if self.is_chosen && !is_from_chosen {
            self.log.awaited.push([sender, serial]);
        }
        let channel = (self.is_chosen || is_from_chosen).then_some(Channel([sender, serial, 0, 0]));
        self.log.ends.receive(channel, self.lane, time, time);
    }

    /// Ends whatever is open.
    #[inline(always)]
    fn begin(&mut self, next: Open, time: Nanos) {
        let ended = std::mem::replace(&mut self.open, next);
        match ended {
            Open::StartUp => self.log.started_up = Some(time),
            Open::Idle { since } => self.log.idle.add(since, time),
            Open::Entry | Open::Nothing => {}
        }
        if ended != Open::Nothing {
            self.tracks.entries.leave_innermost(time);
        }
        if let Some(since) = self.lost_since {
            self.log.unrecorded.push(TimeRange::new(since, time));
            self.lost_since = None;
        }
    }

    #[inline(always)]
    fn end(&mut self, is_open: bool, time: Nanos) {
        if is_open || self.lost_since.is_some() {
            self.begin(Open::Nothing, time);
        }
    }

    #[inline(always)]
    fn pack(&mut self, time: Nanos, packing: Packing, begins: bool) {
        let index = packing as usize;
        if let (Some(since), false) =
            (std::mem::replace(&mut self.packing_since[index], begins.then_some(time)), begins)
        {
            self.tracks
                .packing
                .span(TimeRange { start: since, end: time.max(since) }, self.program.routines.packing[index]);
            self.log.packing[index].add(since, time);
        }
    }

    fn last_time(&self) -> Nanos {
        self.recent_times[0].max(self.recent_times[1])
    }

    #[cold]
    fn lose(&mut self, offset: u64) {
        self.log.senseless_lines.add(offset);
        if matches!(self.open, Open::Idle { .. }) {
            self.begin(Open::Nothing, self.last_time());
        }
        self.lost_since = self.lost_since.or(Some(self.last_time()));
        self.packing_since = [None; 2];
    }

    pub fn finish(mut self) -> Log {
        // A log that is cut off during start-up does not say when that ended.
        let (started_up, last_time) = (self.log.started_up, self.last_time());
        self.begin(Open::Nothing, last_time);
        self.log.unrecorded.push(TimeRange::new(self.off_since.unwrap_or(last_time), TIME_LIMIT));
        self.log.packing.iter_mut().chain([&mut self.log.idle]).for_each(|total| total.add(last_time, last_time));
        Log { started_up, last_time, ..self.log }
    }
}
