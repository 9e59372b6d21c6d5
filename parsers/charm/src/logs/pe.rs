//! Follows the log of one PE.
//!
//! Entry methods do not nest here: whatever begins or ends next ends the one that is open. Healthy logs need that, since
//! the writer flattens nested calls and leaves out the last end.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use raceway_core::build::{Channel, LayerBuilder, MessageEnds, TrackBuilder};
use raceway_core::{LaneId, Marker, MarkerKind, Markers, Nanos, RoutineId, TIME_LIMIT, TimeRange};
use raceway_parsing::text;
use rustc_hash::FxHashMap;

use super::brackets::Brackets;
use super::fields::Fields;
use crate::entries;
use crate::sts::Sts;

/// What all PEs share.
pub struct Program<'a> {
    pub sts: &'a Sts,
    pub entries: &'a Mutex<LayerBuilder>,
    pub idle: RoutineId,
    pub start_up: RoutineId,
}

/// Work that happens inside entry methods or between them, and is not taken off their time.
#[derive(Clone, Copy)]
pub enum Overlay {
    Pack,
    Unpack,
    Flush,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gauge {
    Memory,
    UserValue,
    UserEvent(i64),
    Statistic(i64),
    Papi(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum Open {
    StartUp,
    Entry,
    Idle,
    Nothing,
}

#[derive(Default)]
pub struct Log {
    pub track: TrackBuilder,
    /// By [`Overlay`].
    pub overlays: [Vec<TimeRange>; 3],
    pub brackets: Brackets,
    pub ends: MessageEnds,
    pub markers: Markers,
    pub gauges: BTreeMap<Gauge, Vec<(Nanos, f64)>>,
    pub unrecorded: Vec<TimeRange>,
    /// Each phase that ended, and when.
    pub phase_ends: Vec<(i64, Nanos)>,
    pub started_up: Option<Nanos>,
    pub last_time: Nanos,
    pub has_ended: bool,
    pub idle_ns: Nanos,
    /// The records of the rarer types, by type.
    pub counts: BTreeMap<i64, u64>,
    pub records: u64,
    pub bad_records: u64,
}

pub struct Pe<'a> {
    program: &'a Program<'a>,
    number: u32,
    lane: LaneId,
    routines: FxHashMap<i64, RoutineId>,
    open: Open,
    open_since: Nanos,
    overlays_since: [Option<Nanos>; 3],
    off_since: Option<Nanos>,
    log: Log,
}

impl<'a> Pe<'a> {
    pub fn new(program: &'a Program<'a>, number: u32, lane: LaneId) -> Self {
        let (routines, overlays_since, mut log) = <(_, _, Log)>::default();
        log.track.resume(0, program.start_up);
        Self {
            program,
            number,
            lane,
            routines,
            open: Open::StartUp,
            open_since: 0,
            overlays_since,
            off_since: None,
            log,
        }
    }

    #[inline]
    pub fn add(&mut self, line: &[u8]) {
        if !line.is_empty() {
            self.log.records += 1;
            self.log.bad_records += u64::from(!self.log.has_ended && self.record(Fields(line)).is_none());
        }
    }

    #[inline]
    fn record(&mut self, mut f: Fields) -> Option<()> {
        let kind = f.integer()?;
        let time = match kind {
            // A send, a broadcast, a multicast.
            1 | 20 | 21 => {
                let (time, serial, bytes) =
                    (f.skip().skip().time()?, f.integer()?, f.skip().integer().unwrap_or(0).max(0) as u64);
                let channel = Channel([self.number, serial as u32, 0, 0]);
                if kind == 1 {
                    self.log.ends.send(Some(channel), self.lane, time, bytes);
                } else {
                    self.log.ends.broadcast(channel, self.lane, time, bytes);
                    *self.log.counts.entry(kind).or_default() += 1;
                }
                time
            }
            // An entry method begins.
            2 => {
                let (entry, time, serial, sender) = (f.skip().integer()?, f.time()?, f.integer(), f.integer());
                self.begin(Open::Entry, time);
                let routine = self.routine(entry);
                self.log.track.enter(time, routine);
                if let (Some(serial @ 0..), Some(sender @ 0..)) = (serial, sender) {
                    self.log.ends.receive(Some(Channel([sender as u32, serial as u32, 0, 0])), self.lane, time, time);
                }
                self.add_papi_values(time, f);
                time
            }
            // It ends.
            3 => {
                let time = f.skip().skip().time()?;
                self.end(Open::Entry, time);
                self.add_papi_values(time, f);
                time
            }
            6 | 7 | 11 | 12 | 14..=19 => f.time().inspect(|&time| self.change_state(kind, time))?,
            _ => return self.annotation(kind, f),
        };
        self.log.last_time = self.log.last_time.max(time);
        Some(())
    }

    fn change_state(&mut self, kind: i64, time: Nanos) {
        match kind {
            // The computation ends.
            7 => {
                self.begin(Open::Nothing, time);
                self.log.has_ended = true;
            }
            // Tracing is switched on, and off.
            11 => self.log.unrecorded.extend(self.off_since.take().map(|since| TimeRange::new(since, time))),
            12 => {
                self.begin(Open::Nothing, time);
                self.off_since.get_or_insert(time);
            }
            14 => {
                self.begin(Open::Idle, time);
                self.log.track.resume(time, self.program.idle);
            }
            15 => self.end(Open::Idle, time),
            16 | 17 => self.overlay(Overlay::Pack, kind == 16, time),
            18 | 19 => self.overlay(Overlay::Unpack, kind == 18, time),
            _ => {}
        }
    }

    fn annotation(&mut self, kind: i64, mut f: Fields) -> Option<()> {
        match kind {
            8 | 9 => self.overlay(Overlay::Flush, kind == 8, f.time()?),
            13 => {
                let (id, time) = (f.integer()?, f.time()?);
                self.mark(MarkerKind::Note, time, &self.program.sts.user_event(id));
                self.add_value(Gauge::UserEvent(id), time, 1.0);
            }
            26 | 27 => {
                let (value, time) = (text::float(f.word())?, f.time()?);
                self.add_value(if kind == 26 { Gauge::UserValue } else { Gauge::Memory }, time, value);
            }
            28 => self.mark(MarkerKind::Note, f.time()?, &f.note()),
            29 => {
                let (range, id) = (TimeRange::new(f.time()?, f.time()?), f.integer()?);
                self.log.brackets.add(id, range);
                self.mark(MarkerKind::Note, range.start, &f.note());
            }
            30 => {
                let (phase, time) = (f.integer()?, f.time()?);
                self.mark(MarkerKind::Bookmark, time, &format!("end of phase {phase}"));
                self.log.phase_ends.push((phase, time));
            }
            32 => {
                let (time, value, id) = (f.time()?, text::float(f.skip().word())?, f.skip().integer()?);
                self.add_value(Gauge::Statistic(id), time, value);
            }
            98..=100 => {
                let (id, time, serial, nested_id) =
                    (f.integer()?, f.time()?, f.integer()?, f.skip().integer().unwrap_or(0));
                match kind {
                    98 => self.log.brackets.begin(id, nested_id, time),
                    99 => self.log.brackets.end(id, nested_id, time),
                    _ => self.log.brackets.begin_or_end(id, serial, time),
                }
            }
            _ => return Some(()),
        }
        *self.log.counts.entry(kind).or_default() += 1;
        Some(())
    }

    /// Ends whatever is open.
    #[inline]
    fn begin(&mut self, next: Open, time: Nanos) {
        match std::mem::replace(&mut self.open, next) {
            Open::StartUp => self.log.started_up = Some(time),
            Open::Idle => self.log.idle_ns = self.log.idle_ns.saturating_add((time - self.open_since).max(0)),
            Open::Entry | Open::Nothing => {}
        }
        self.log.track.leave_to(time, 0);
        self.open_since = time;
    }

    #[inline]
    fn end(&mut self, expected: Open, time: Nanos) {
        if self.open == expected {
            self.begin(Open::Nothing, time);
        }
    }

    fn overlay(&mut self, overlay: Overlay, begins: bool, time: Nanos) {
        let since = std::mem::replace(&mut self.overlays_since[overlay as usize], begins.then_some(time));
        self.log.overlays[overlay as usize].extend(since.filter(|_| !begins).map(|since| TimeRange::new(since, time)));
    }

    #[inline]
    fn routine(&mut self, entry: i64) -> RoutineId {
        let Program { sts, entries, .. } = self.program;
        let intern =
            || entries.lock().unwrap_or_else(PoisonError::into_inner).intern(entries::routine(sts, entry as u32));
        *self.routines.entry(entry).or_insert_with(intern)
    }

    /// They are the last fields.
    #[inline]
    fn add_papi_values(&mut self, time: Nanos, f: Fields) {
        for (index, word) in (0..self.program.sts.papi_events.len()).rev().zip(text::words(f.0).rev()) {
            text::float(word).into_iter().for_each(|value| self.add_value(Gauge::Papi(index), time, value));
        }
    }

    fn add_value(&mut self, gauge: Gauge, time: Nanos, value: f64) {
        self.log.gauges.entry(gauge).or_default().push((time, value));
    }

    fn mark(&mut self, kind: MarkerKind, time: Nanos, text: &str) {
        self.log.markers.push(Marker { kind, time, lane: Some(self.lane), text });
    }

    pub fn finish(mut self) -> Log {
        self.begin(Open::Nothing, self.log.last_time);
        self.log.unrecorded.push(TimeRange::new(self.off_since.unwrap_or(self.log.last_time), TIME_LIMIT));
        self.log
    }
}
