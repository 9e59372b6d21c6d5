//! Cuts a block into records, by the sizes in the header.

use std::ops::Range;

use raceway_core::TIME_LIMIT;
use raceway_parsing::records::Damage;

use crate::blocks::Block;
use crate::header::{Header, Size};
use crate::ids;
use crate::payload::Payload;

/// A block's own times need not bound its records, but a record this long after them is garbage.
pub const A_DAY_NS: u64 = 86_400_000_000_000;
pub const LATEST_NS: u64 = TIME_LIMIT as u64 / 2;
const A_SECOND_NS: u64 = 1_000_000_000;
/// An id and a time.
pub const LEAST_RECORD_LEN: u64 = 10;

#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    pub id: u16,
    /// As in [`crate::header::RecordType`].
    pub read_as: u16,
    pub time: u64,
    pub payload: Payload<'a>,
}

/// Ends at the first bytes that are no record, and leaves them in `rest`.
pub struct Frames<'a, 'h> {
    pub rest: &'a [u8],
    header: &'h Header,
    /// The earliest time that is expected, and how much later the latest is.
    expected: (u64, u64),
    lateness: &'h mut Lateness,
}

/// What becomes of records that are later than expected.
struct Lateness {
    /// Whether one may be damaged in its time alone. If not, it is garbage.
    is_mended: bool,
    /// The lengths of the bytes from each mended record on and after it, and the time that it was given.
    mended: Vec<(usize, usize, u64)>,
}

/// What follows a block's last whole record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    /// Or a part of a record, if the file is cut off.
    #[default]
    Nothing,
    /// From GHC 9.2 on, it is inside the last block.
    EndMarker,
    Garbage {
        at: u64,
    },
}

/// How far a block's bytes are records, and what is wrong with them.
#[derive(Debug, Default)]
pub struct Condition {
    pub whole_len: usize,
    pub ending: Ending,
    /// The bytes of each record with an absurd time, and the time that it gets instead.
    pub mended: Vec<(Range<u64>, u64)>,
}

impl Condition {
    pub fn garbage_at(&self) -> Option<u64> {
        if let Ending::Garbage { at } = self.ending { Some(at) } else { None }
    }

    pub fn damage(&self) -> Damage {
        let mended = self.mended.first().map(|(bytes, _)| format!("has an absurd time at byte {}", bytes.start));
        mended.or(self.garbage_at().map(|at| format!("has a damaged record at byte {at}")))
    }
}

pub enum Unreadable {
    EndsEarly,
    Garbage,
}

/// Gives a block's records to `attempt`, which takes them all and returns what is left. After garbage, it gets them
/// once more.
pub fn read<'a, T>(
    bytes: &'a [u8],
    block: &Block,
    header: &Header,
    attempt: impl Fn(Frames<'a, '_>) -> (&'a [u8], T),
) -> (T, Condition) {
    let attempt = |expected, is_mended| {
        let mut lateness = Lateness { is_mended, mended: Vec::new() };
        let (rest, result) = attempt(Frames { rest: bytes, header, expected, lateness: &mut lateness });
        let offset = |left: usize| block.bytes.end - left as u64;
        let ending = match split(rest, header) {
            _ if rest == ids::END_OF_LOG.to_be_bytes() => Ending::EndMarker,
            Err(Unreadable::EndsEarly) if block.is_cut || rest.is_empty() => Ending::Nothing,
            _ => Ending::Garbage { at: offset(rest.len()) },
        };
        let mended = lateness.mended.iter().map(|&(from, after, time)| (offset(from)..offset(after), time)).collect();
        (result, Condition { whole_len: bytes.len() - rest.len(), ending, mended })
    };
    let lifetime = block.lifetime.as_ref().map(|lifetime| (*lifetime.start(), *lifetime.end()));
    let Some((opened, written)) = lifetime.filter(|&(opened, written)| (opened.max(1)..LATEST_NS).contains(&written))
    else {
        return attempt((0, LATEST_NS), false);
    };
    let lenient = attempt((0, written), true);
    // Garbage can pass for a few records before it is noticed. Their times give them away.
    if lenient.1.garbage_at().is_some() { attempt((opened, written - opened), false) } else { lenient }
}

/// The first record, whatever its time, and what comes after it.
#[inline(always)]
pub fn split<'a>(bytes: &'a [u8], header: &Header) -> Result<(Frame<'a>, &'a [u8]), Unreadable> {
    let mut rest = Payload(bytes);
    let id = rest.u16().ok_or(Unreadable::EndsEarly)?;
    let record = header.record_type(id).filter(|record| record.read_as != ids::BLOCK_MARKER);
    let (record, time) = (record.ok_or(Unreadable::Garbage)?, rest.u64().ok_or(Unreadable::EndsEarly)?);
    // A crash can leave zeros in a file, and they would pass for threads that are created.
    if u64::from(id) | time == 0 {
        return Err(Unreadable::Garbage);
    }
    let len = match record.size {
        Size::Fixed(len) => Some(len),
        Size::Variable => rest.u16(),
    };
    let payload = len.and_then(|len| rest.take(len)).ok_or(Unreadable::EndsEarly)?;
    Ok((Frame { id, read_as: record.read_as, time, payload }, rest.0))
}

/// Of bytes that are known to be records.
pub fn all<'a>(mut rest: &'a [u8], header: &Header) -> impl Iterator<Item = Frame<'a>> {
    std::iter::from_fn(move || split(rest, header).ok().inspect(|&(_, after)| rest = after).map(|(frame, _)| frame))
}

impl Lateness {
    /// The time for the first record of `bytes`, whose own is after `latest`, and the latest to expect from then on.
    ///
    /// A lone one takes the time of the next. Several in a row show that the block's own time is wrong.
    #[cold]
    fn judge(&mut self, bytes: &[u8], latest: u64, header: &Header) -> Option<(u64, u64)> {
        let (Frame { time, .. }, after) = split(bytes, header).ok().filter(|_| self.is_mended)?;
        let mended = match split(after, header) {
            Ok((next, _)) => Some(next.time).filter(|&next| next <= latest),
            Err(_) => (after.len() < LEAST_RECORD_LEN as usize && time > 2 * latest + A_SECOND_NS).then_some(latest),
        };
        self.mended.extend(mended.map(|time| (bytes.len(), after.len(), time)));
        self.is_mended = mended.is_some();
        let a_day_later = (latest + A_DAY_NS).min(LATEST_NS);
        mended.map(|time| (time, latest)).or((time <= a_day_later).then_some((time, a_day_later)))
    }
}

impl<'a> Iterator for Frames<'a, '_> {
    type Item = Frame<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Frame<'a>> {
        let (mut frame, after) = split(self.rest, self.header).ok()?;
        let (earliest, span) = self.expected;
        if frame.time.wrapping_sub(earliest) > span {
            (frame.time, self.expected.1) = self.lateness.judge(self.rest, span, self.header)?;
        }
        self.rest = after;
        Some(frame)
    }
}
