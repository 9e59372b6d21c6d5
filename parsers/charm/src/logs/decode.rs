//! Turns a piece of a log into records. No line depends on another, so pieces are decoded on all cores.

use raceway_core::{Nanos, RoutineId};
use raceway_parsing::{Piece, RoutineIds, text};

use super::fields::Fields;
use crate::entries;
use crate::sts::Sts;

/// Work that happens inside entry methods or between them, and is not taken off their time.
#[derive(Clone, Copy)]
pub enum Packing {
    Pack,
    Unpack,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Gauge {
    Memory,
    UserValue,
    UserEvent(i64),
    Statistic(i64),
    Papi(usize),
}

#[derive(Clone, Copy)]
pub enum Audience {
    One,
    All,
    Some,
}

pub struct Record {
    pub time: Nanos,
    pub kind: Kind,
}

/// The kinds up to `Papi` are in time order.
pub enum Kind {
    Send {
        audience: Audience,
        serial: u32,
        bytes: u64,
    },
    /// With the sender and the serial number of the message that caused it.
    BeginEntry {
        routine: RoutineId,
        message: Option<[u32; 2]>,
    },
    EndEntry,
    BeginIdle,
    EndIdle,
    Packing {
        packing: Packing,
        begins: bool,
    },
    BeginComputation,
    EndComputation,
    Tracing {
        is_on: bool,
    },
    /// One value of the record before it.
    Papi {
        index: usize,
        value: f64,
    },
    Annotation(Annotation),
    Unknown,
    Senseless {
        offset: u64,
    },
}

pub enum Annotation {
    Flush { begins: bool },
    UserEvent { id: i64 },
    Value { gauge: Gauge, value: f64 },
    Note(Box<str>),
    Bracket { id: i64, end: Nanos },
    BeginBracket { id: i64, nested_id: i64 },
    EndBracket { id: i64, nested_id: i64 },
    BeginOrEndBracket { id: i64, serial: i64 },
    EndPhase(i64),
}

#[derive(Default)]
pub struct Batch {
    pub records: Vec<Record>,
    pub lines: u64,
}

pub struct Decoder<'a> {
    pub sts: &'a Sts,
    pub routines: RoutineIds<'a>,
}

impl Decoder<'_> {
    pub fn decode(&self, piece: &Piece, Batch { records, lines }: &mut Batch) {
        let bytes = piece.bytes();
        // A failed write leaves zeros, which may all be in fields that are not read.
        let has_zeros = memchr::memchr(0, bytes).is_some();
        records.clear();
        *lines = 0;
        for start in text::starts(bytes, |byte| byte == b'\n').skip(piece.is_first().into()) {
            let line = || Fields(&bytes[start..]);
            if has_zeros && line().rest_of_line().contains(&0) || self.add(line(), records).is_none() {
                if line().rest_of_line().is_empty() {
                    continue;
                }
                records.push(Record { time: 0, kind: Kind::Senseless { offset: piece.offset() + start as u64 } });
            }
            *lines += 1;
        }
    }

    #[inline(always)]
    fn add(&self, mut f: Fields, records: &mut Vec<Record>) -> Option<()> {
        let number = f.small_integer()?;
        let mut push = |time, kind| records.push(Record { time, kind });
        match number {
            1 | 20 | 21 => {
                let (time, serial) = (f.skip().skip().time()?, f.integer()? as u32);
                let audience = match number {
                    1 => Audience::One,
                    20 => Audience::All,
                    _ => Audience::Some,
                };
                push(time, Kind::Send { audience, serial, bytes: f.skip().integer().unwrap_or(0).max(0) as u64 });
            }
            2 => {
                let (entry, time) = (f.skip().integer()? as u32, f.time()?);
                let message = match (f.integer(), f.integer()) {
                    (Some(serial @ 0..), Some(sender @ 0..)) => Some([sender as u32, serial as u32]),
                    _ => None,
                };
                let routine = self.routines.get(entry, || entries::routine(self.sts, entry));
                push(time, Kind::BeginEntry { routine, message });
                self.add_papi_values(time, f, records);
            }
            3 => {
                let time = f.skip().skip().time()?;
                push(time, Kind::EndEntry);
                self.add_papi_values(time, f, records);
            }
            14 => push(f.time()?, Kind::BeginIdle),
            15 => push(f.time()?, Kind::EndIdle),
            16..=19 => {
                let packing = if number < 18 { Packing::Pack } else { Packing::Unpack };
                push(f.time()?, Kind::Packing { packing, begins: number % 2 == 0 });
            }
            _ => return add_rare(number, f, records),
        }
        Some(())
    }

    /// They are the last fields.
    #[inline(always)]
    fn add_papi_values(&self, time: Nanos, f: Fields, records: &mut Vec<Record>) {
        if !self.sts.papi_events.is_empty() {
            for (index, word) in (0..self.sts.papi_events.len()).rev().zip(text::words(f.rest_of_line()).rev()) {
                records.extend(text::float(word).map(|value| Record { time, kind: Kind::Papi { index, value } }));
            }
        }
    }
}

#[inline(never)]
fn add_rare(number: i64, mut f: Fields, records: &mut Vec<Record>) -> Option<()> {
    let mut annotate = |time, annotation| records.push(Record { time, kind: Kind::Annotation(annotation) });
    match number {
        6 => records.push(Record { time: f.time()?, kind: Kind::BeginComputation }),
        7 => records.push(Record { time: f.time()?, kind: Kind::EndComputation }),
        11 | 12 => records.push(Record { time: f.time()?, kind: Kind::Tracing { is_on: number == 11 } }),
        8 | 9 => annotate(f.time()?, Annotation::Flush { begins: number == 8 }),
        13 | 30 => {
            let (id, time) = (f.integer()?, f.time()?);
            annotate(time, if number == 13 { Annotation::UserEvent { id } } else { Annotation::EndPhase(id) });
        }
        26 | 27 => {
            let (value, gauge) = (text::float(f.word())?, if number == 26 { Gauge::UserValue } else { Gauge::Memory });
            annotate(f.time()?, Annotation::Value { gauge, value });
        }
        28 => annotate(f.time()?, Annotation::Note(f.note().into())),
        29 => {
            let (time, end, id) = (f.time()?, f.time()?, f.integer()?);
            annotate(time, Annotation::Bracket { id, end });
            annotate(time, Annotation::Note(f.note().into()));
        }
        32 => {
            let (time, value, id) = (f.time()?, text::float(f.skip().word())?, f.skip().integer()?);
            annotate(time, Annotation::Value { gauge: Gauge::Statistic(id), value });
        }
        98..=100 => {
            let (id, time, serial, nested_id) =
                (f.integer()?, f.time()?, f.integer()?, f.skip().integer().unwrap_or(0));
            let bracket = match number {
                98 => Annotation::BeginBracket { id, nested_id },
                99 => Annotation::EndBracket { id, nested_id },
                _ => Annotation::BeginOrEndBracket { id, serial },
            };
            annotate(time, bracket);
        }
        // Queues, receives and AMPI's functions, which only old releases write.
        4 | 5 | 10 | 22 | 23 => {}
        _ => records.push(Record { time: 0, kind: Kind::Unknown }),
    }
    Some(())
}
