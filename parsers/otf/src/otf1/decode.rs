//! Turns a piece of an event file into records, on any core. A line with a number alone sets the time, and `*id` the
//! process, until changed.

use raceway_core::Nanos;
use raceway_core::build::{Callee, Crossing};
use raceway_parsing::RoutineIds;

use super::definitions::Definitions;
use super::values::{Values, record};
use crate::clock::GlobalClock;

/// The records that are only counted, in both spellings.
const OTHER_RECORDS: &str = "PB PROCESSBEGIN PE PROCESSEND M MRMAEND F FILEOP FA FILEOPBEGINNEW FF FILEOPENDNEW FB \
                             FILEOPBEGIN FE FILEOPEND N NOOP";

/// The other end of a message, and what tells messages between the two apart.
#[derive(Clone, Copy)]
pub struct Envelope {
    pub peer: u32,
    pub group: u32,
    pub tag: u32,
}

#[derive(Clone, Copy)]
pub struct Share {
    pub communicator: u32,
    pub sent_bytes: u64,
    pub received_bytes: u64,
}

pub enum Event {
    Send { to: Envelope, bytes: u64 },
    Receive { from: Envelope },
    Counter { id: u32, bits: u64 },
    BeginCollective { id: u64, share: Share },
    EndCollective { id: u64 },
    Collective { duration: Nanos, share: Share },
    Transfer,
    Other,
}

pub enum Kind {
    Process(u32),
    Event(Event),
    Unknown,
    Senseless,
}

/// Anything but an enter or a leave.
pub struct Record {
    /// How many crossings of its batch come before it.
    pub place: u32,
    /// Of its line, in the text that was decoded.
    pub offset: u32,
    pub time: Nanos,
    pub kind: Kind,
}

#[derive(Default)]
pub struct Batch {
    pub crossings: Vec<Crossing>,
    pub records: Vec<Record>,
    /// The length of the lines at the start that were left, since their time is set in an earlier piece.
    pub untimed_len: usize,
    /// The time at the end.
    pub time: Option<Nanos>,
}

pub struct Decoder<'a> {
    pub clock: GlobalClock,
    pub definitions: &'a Definitions,
    pub routines: &'a RoutineIds<'a>,
}

impl Decoder<'_> {
    /// `time` is that at the start of the lines, if it is known.
    pub fn decode(&self, lines: &[u8], time: Option<Nanos>, batch: &mut Batch) {
        batch.crossings.clear();
        batch.records.clear();
        let mut rest = Values::new(lines);
        while time.is_none() && !rest.is_empty() && self.time_line(&mut { rest }).is_none() {
            rest.skip_line();
        }
        batch.untimed_len = lines.len() - rest.len();
        let has_time = time.is_some() || !rest.is_empty();

        let (mut time, mut process_line) = (time.unwrap_or(0), ShortLine::NONE);
        while !rest.is_empty() {
            // The writer gives each event a time, then its process again, and then the event.
            time = self.time_line(&mut rest).unwrap_or(time);
            process_line.skip_in(&mut rest);
            let line = rest;
            let kind = match self.other_line(&mut rest, &mut time, &mut batch.crossings) {
                Some(None) => continue,
                Some(Some(kind)) => kind,
                None => {
                    rest = line;
                    rest.skip_line();
                    Kind::Senseless
                }
            };
            match kind {
                Kind::Process(_) => process_line = ShortLine::between(line, rest),
                Kind::Senseless => process_line = ShortLine::NONE,
                _ => {}
            }
            let (place, offset) = (batch.crossings.len() as u32, (lines.len() - line.len()) as u32);
            batch.records.push(Record { place, offset, time, kind });
        }
        batch.time = has_time.then_some(time);
    }

    /// Takes nothing unless the next line is a time.
    #[inline(always)]
    fn time_line(&self, rest: &mut Values) -> Option<Nanos> {
        let mut line = *rest;
        let ticks = line.bare_number()?;
        line.end_line()?;
        *rest = line;
        Some(self.clock.nanos(ticks))
    }

    /// `None` for a line that makes no sense.
    #[inline(always)]
    fn other_line(&self, rest: &mut Values, time: &mut Nanos, crossings: &mut Vec<Crossing>) -> Option<Option<Kind>> {
        let (keyword, mut v) = record(rest.bytes());
        let call = |id, enters| {
            Crossing::new(*time, Callee::new(self.routines.get(id, || self.definitions.routine(id)), id), enters)
        };
        let crossing = match keyword {
            b"E" | b"ENTER" => call(v.id()?, true),
            b"L" if v.starts_with(b'\n') => Crossing::leave_innermost(*time),
            b"L" | b"LEAVE" => match v.id() {
                None | Some(0) => Crossing::leave_innermost(*time),
                Some(id) => call(id, false),
            },
            _ => {
                *rest = v;
                return self.rarer_line(keyword, rest, time);
            }
        };
        v.end_record()?;
        crossings.push(crossing);
        *rest = v;
        Some(None)
    }

    #[inline(always)]
    fn rarer_line(&self, keyword: &[u8], v: &mut Values, time: &mut Nanos) -> Option<Option<Kind>> {
        let kind = match keyword {
            b"" if v.starts_with(b'*') => Some(Kind::Process(v.id()?)),
            b"" => {
                // A blank line, or a time where none was expected.
                match self.time_line(v) {
                    Some(later) => *time = later,
                    None => v.end_line()?,
                }
                return Some(None);
            }
            _ => return self.event(keyword, v),
        };
        v.end_line().map(|()| kind)
    }

    #[inline(never)]
    fn event(&self, keyword: &[u8], v: &mut Values) -> Option<Option<Kind>> {
        let event = match keyword {
            b"S" | b"SEND" => message(v).map(|(to, bytes)| Event::Send { to, bytes })?,
            b"R" | b"RECEIVE" => Event::Receive { from: message(v)?.0 },
            b"CNT" | b"COUNTER" => Event::Counter { id: v.id()?, bits: v.number()? },
            b"COPB" | b"COLLOPBEGIN" => Event::BeginCollective { id: v.id().and(v.number())?, share: share(v)? },
            b"COPE" | b"COLLOPEND" => Event::EndCollective { id: v.number()? },
            b"COP" | b"COLLOP" => {
                let (_operation, share) = (v.id()?, share(v)?);
                Event::Collective { share, duration: self.clock.nanos(v.number()?).max(0) }
            }
            b"T" | b"TRMAPUT" | b"U" | b"URMAPUTRE" | b"G" | b"GRMAGET" => Event::Transfer,
            _ if OTHER_RECORDS.split(' ').any(|other| other.as_bytes() == keyword) => Event::Other,
            _ => {
                let kind = match keyword {
                    b"#" | b"#EVTCOMMENT" => Some(Kind::Event(Event::Other)),
                    // A value for the next record.
                    b"K" | b"KEY" => None,
                    _ => Some(Kind::Unknown),
                };
                return v.end_text().map(|()| kind);
            }
        };
        v.end_record().map(|()| Some(Kind::Event(event)))
    }
}

/// With its bytes.
#[inline(always)]
pub fn message(v: &mut Values) -> Option<(Envelope, u64)> {
    let (peer, bytes, tag, group) = (v.id()?, v.number()?, v.id()?, v.id()?);
    Some((Envelope { peer, group, tag }, bytes))
}

fn share(v: &mut Values) -> Option<Share> {
    let (communicator, _root, sent_bytes, received_bytes) = (v.id()?, v.id()?, v.number()?, v.number()?);
    Some(Share { communicator, sent_bytes, received_bytes })
}

/// A line that takes one comparison to know again.
#[derive(Clone, Copy)]
struct ShortLine {
    bytes: u64,
    mask: u64,
    len: usize,
}

impl ShortLine {
    /// Matches no text.
    const NONE: Self = Self { bytes: 1, mask: 0, len: 0 };

    #[inline(always)]
    fn between(start: Values, end: Values) -> Self {
        match (start.bytes().first_chunk(), start.len() - end.len()) {
            (Some(&bytes), len @ 1..=8) => {
                let mask = u64::MAX >> (64 - 8 * len);
                Self { bytes: u64::from_le_bytes(bytes) & mask, mask, len }
            }
            _ => Self::NONE,
        }
    }

    #[inline(always)]
    fn skip_in(self, rest: &mut Values) {
        if rest.bytes().first_chunk().is_some_and(|&bytes| u64::from_le_bytes(bytes) & self.mask == self.bytes) {
            *rest = Values::new(&rest.bytes()[self.len..]);
        }
    }
}
